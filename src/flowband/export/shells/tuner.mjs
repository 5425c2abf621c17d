{% extends "base.mjs" %}
{% block usage %}
//
//   const tuner = new Tuner(saved);     // with no save, a new player
//   tuner.observe({ factor: value });
//   const settings = tuner.adjust();
//   saved = tuner.save();
{% endblock %}
{% block names %}names: spelled(m.model.names), choices: spelled(m.model.choices){% endblock %}
{% block api %}
  /** A new player, or the one whose `save()` gave `saved`. Options: `traits`; `data`, as for `load`. */
  constructor(saved, options) {
    const link = this.#link;
    link.call(() => {
      const { traits, data } = link.options(options);
      link.resume(saved, data);
      this.#stage(traits, {{ traits }});
      k_hold_givens(link.m);
    });
  }

  /** The settings in force. */
  get settings() {
    return this.#named(this.#link.m.knob_state.values);
  }

  /** Changes that wait for their knobs' events. */
  get pending() {
    return this.#named(this.#link.m.knob_state.waiting);
  }

  /** "on", "frozen" or "off". */
  get mode() {
    return [{{ modes | map("text") | join(", ") }}][this.#link.m.knob_state.mode];
  }

  /** "easy", "normal", "hard", or a number other than 0. */
  get offset() {
    return this.#link.m.knob_state.offset || [{{ difficulties | map("text") | join(", ") }}][k_difficulty(this.#link.m)];
  }

  /**
   * Learns from any subset of the factors. Options: `settings` and `context`, where they differed
   * from those in force; `at`, `duration` and `id`. False for a repeated id, or after a problem.
   */
  observe(values, options, context) {
    const link = this.#link;
    return link.call((m) => {
      const { settings, context: where, at, duration, id, ...rest } = link.options(options);
      this.#stage(values ?? false, {{ measures }});
      for (const table of [settings, rest]) this.#stage(table, {{ settings }});
      for (const table of [where, context]) this.#stage(table, {{ context }});
      return k_learn(m, moment(at), number(duration), link.write(id));
    });
  }

  /** Chooses the next settings. Options: `context`, `progress`, `variety` and `seed`, which hold; and `at`. */
  adjust(options, more) {
    const link = this.#link;
    link.call((m) => {
      const { context, progress, at, variety, seed, ...rest } = { ...link.options(options), ...link.options(more) };
      for (const table of [context, rest]) this.#stage(table, {{ context }});
      k_adjust(m, number(progress), moment(at), number(variety), number(seed));
    });
    return this.settings;
  }

  /** What `adjust` last did, and why. As a string it is its `reason`. */
  explain() {
    const { m, model } = this.#link, status = [{{ statuses | map("text") | join(", ") }}][k_explain(m)];
    const reason = spell(m.page.text, 0, m.page.length), factor = model.names[m.model.watches.nodes[0]];
    const [target, before, expected] = [0, 1, 2].map((fact) => k_fact(m, fact)).map((x) => (x === NONE ? null : x));
    const facts = { reason, status, factor, target, before, expected, reachable: m.verdict.nearest === NONE };
    return Object.assign(Object.create({ toString: () => reason }), facts);
  }

  /** Each factor's expected value for this player, at other settings or context if given. */
  predict(settings, context) {
    return this.#link.call((m) => {
      this.#stage(settings, {{ settings + context }});
      this.#stage(context, {{ context }});
      const plays = m.model.graph.plays, previous = m.model.graph.first_previous;
      const names = k_foretell(m) ? this.#link.model.names.slice(plays + 1, previous) : [];
      return Object.fromEntries(names.map((name, i) => [name, m.glance.values[plays + 1 + i]]));
    });
  }

  /** Puts in force the changes that waited for this event. */
  event(name) {
    this.#link.call((m) => k_event(m, this.#link.write(name)));
    return this.settings;
  }

  /**
   * `mode`: "on", "frozen" or "off". `offset`: a number, "easy", "normal" or "hard".
   * `pins`: { knob: value }. `bounds`: { knob: [low, high] }. null lifts either. `traits`.
   */
  control(changes) {
    const link = this.#link;
    link.call((m) => {
      const { mode, offset, pins, bounds, traits, ...rest } = link.options(changes);
      const setting = (knob, value) => k_setting(m, knob, ...this.#value(value));
      this.#stage(traits, {{ traits }});
      if (mode !== undefined) k_switch_to(m, link.key(mode));
      if (offset !== undefined) k_shift(m, number(offset), link.key(offset));
      link.each(bounds, (name, ends) => {
        const knob = k_place(m, name, {{ settings }}), [low, high] = Array.isArray(ends) ? ends : [ends, null];
        k_bound(m, knob, setting(knob, low), setting(knob, high));
      });
      link.each(pins, (name, value) => {
        const knob = k_place(m, name, {{ settings }});
        k_pin(m, knob, setting(knob, value));
      });
      link.refuseAny(rest);
      k_obey(m);
    });
    return this.settings;
  }

  #value(value) {
    return [isMissing(value) ? NONE : number(value), this.#link.write(value)];
  }

  #stage(table, roles) {
    const m = this.#link.m;
    this.#link.each(table, (name, value) => k_give(m, k_place(m, name, roles), ...this.#value(value)));
  }

  #named(values) {
    const { m, model } = this.#link;
    const pairs = Array.from(values, (value, knob) => [model.names[knob], model.choices[k_choice(m, knob, value)] ?? value]);
    return Object.fromEntries(pairs.filter(([, value]) => value !== NONE));
  }
{% endblock %}
