// Written by `flowband export`. Do not edit it: export the model again.
// It needs nothing else. No call throws: after a bad value, `problem` says what was wrong.
{% block usage %}{% endblock %}

const NONE = {{ absent }};
const PROBLEMS = [{{ problems | map("text") | join(", ") }}];
{% block names %}{% endblock %}

const isMissing = (value) => value == null || value === "" || Number.isNaN(value);
const isTable = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const encoder = new TextEncoder();

/** What the kernels take for a value: NONE if it is missing, and NaN if it is no number. */
function number(value) {
  if (value == null) return NONE;
  if (value instanceof Date) return value.getTime() / 1000;
  const plain = ["number", "boolean", "bigint"].includes(typeof value) ? Number(value) : NaN;
  return plain === NONE ? NaN : plain;
}

const moment = (at) => (typeof at === "string" ? Date.parse(at) / 1000 : number(at));

/** One player's kernels, with the checks that every call shares. */
class Link {
  kernels = machine();
  #culprit = "";
  #warned = new Set();

  resume(saved) {
    this.kernels.reset();
    const fits = typeof saved === "string" && saved.length <= {{ largest_save }};
    if (saved != null && saved !== "") this.kernels.resume(this.load(fits ? saved : ""));
  }

  get problem() {
    return PROBLEMS[this.kernels.problem()] + this.#culprit || null;
  }

  /** Runs one call of the game's, and warns the first time that it meets each problem. */
  call(work) {
    this.kernels.begin();
    this.#culprit = "";
    const result = work();
    const problem = this.problem;
    if (problem && this.#warned.size < 20 && !this.#warned.has(problem)) {
      this.#warned.add(problem);
      globalThis.console?.warn(`Flowband: ${problem}.`);
    }
    return result;
  }

  /** Calls `use(key, value)` for each entry of a table, which may be left out. */
  each(table, use) {
    if (table == null) return;
    if (!isTable(table)) this.kernels.reject({{ bad_value }});
    else {
      for (const [name, value] of table instanceof Map ? table : Object.entries(table)) {
        const earlier = this.kernels.problem();
        use(this.key(name), value);
        if (!earlier && this.kernels.problem()) this.#culprit = ` (${String(name).slice(0, 60)})`;
      }
    }
  }

  /** A call's options, which are none if they are not a table. */
  options(given) {
    if (given != null && !isTable(given)) this.kernels.reject({{ bad_value }});
    return given instanceof Map ? Object.fromEntries(given) : isTable(given) ? given : {};
  }

  refuseAny(options) {
    this.each(options, () => this.kernels.reject({{ unknown_name }}));
  }

  load(text) {
    return this.kernels.lend(encoder.encode(text));
  }

  /** The key of a name, id or choice. 7 and "7" have the same. */
  key(value) {
    const named = ["string", "number", "boolean", "bigint"].includes(typeof value);
    return named && !isMissing(value) ? this.kernels.key(this.load(String(value))) : NONE;
  }

  save() {
    const bytes = new Uint8Array(this.kernels.save(0));
    this.kernels.save(this.kernels.lend(bytes));
    return new TextDecoder().decode(bytes);
  }
}

{% block api %}{% endblock %}

// What follows is translated from Flowband's Python.

{{ tables }}

function machine() {
let source, sink;
const lend = (bytes) => (source = sink = bytes).length;
{{ buffers }}
{{ functions }}
return { lend, {{ entries | join(", ") }} };
}
