{% extends "base.mjs" %}
{% block usage %}
//
//   const tuner = new Tuner(saved);     // with no save, a new player
//   tuner.observe({ factor: value });
//   const settings = tuner.adjust();
//   saved = tuner.save();
{% endblock %}
{% block names %}
const KNOBS = [
{% for name, knob in knobs.items() %}
  [{{ name | text }}, [{{ knob.choices | map("text") | join(", ") }}]],
{% endfor %}
];
const NODES = [{{ nodes | map("text") | join(", ") }}];
const MODES = [{{ modes | map("text") | join(", ") }}];
{% endblock %}
{% block api %}
export class Tuner {
  #link;

  /** A new player, or the one whose `save()` gave `saved`. Options: `traits`. */
  constructor(saved, options) {
    const link = (this.#link = new Link());
    link.call(() => {
      link.resume(saved);
      this.#stage(link.options(options).traits);
      link.kernels.hold();
    });
  }

  /** What was wrong with the last call, or null. */
  get problem() {
    return this.#link.problem;
  }

  /** The settings in force. */
  get settings() {
    return this.#named(this.#link.kernels.setting);
  }

  /** Changes that wait for their knobs' events. */
  get pending() {
    return this.#named(this.#link.kernels.pending);
  }

  get observations() {
    return this.#link.kernels.status({{ places.observations }});
  }

  /** "on", "frozen" or "off". */
  get mode() {
    return MODES[this.#link.kernels.status({{ places.mode }})];
  }

  /** "easy", "normal", "hard", or a number other than 0. */
  get offset() {
    const { status } = this.#link.kernels;
    return status({{ places.offset }}) || ["easy", "normal", "hard"][Math.sign(status({{ places.named_offset }})) + 1];
  }

  /**
   * Learns from any subset of the factors. Options: `settings` and `context`, where they differed
   * from those in force; `at`, `duration` and `id`. False for a repeated id, or after a problem.
   */
  observe(values, options, context) {
    const link = this.#link;
    return link.call(() => {
      const { settings, context: where, at, duration, id, ...rest } = link.options(options);
      this.#stage(values ?? false, settings, where, context, rest);
      return link.kernels.observe(moment(at), number(duration), link.key(id));
    });
  }

  /** Chooses the next settings. Options: `context` and `progress`, which hold; and `at`. */
  adjust(options, more) {
    const link = this.#link;
    link.call(() => {
      const { context, progress, at, ...rest } = { ...link.options(options), ...link.options(more) };
      this.#stage(context, rest);
      link.kernels.adjust(number(progress), moment(at));
    });
    return this.settings;
  }

  /** Each factor's expected value for this player, at other settings or context if given. */
  predict(settings, context) {
    const link = this.#link;
    return link.call(() => {
      this.#stage(settings, context);
      const pairs = NODES.map((name) => [name, link.kernels.predict(link.key(name))]);
      return Object.fromEntries(pairs.filter(([, value]) => value !== NONE));
    });
  }

  /** Puts in force the changes that waited for this event. */
  event(name) {
    this.#link.call(() => this.#link.kernels.fire(this.#link.key(name)));
    return this.settings;
  }

  /**
   * `mode`: "on", "frozen" or "off". `offset`: a number, "easy", "normal" or "hard".
   * `pins`: { knob: value }. `bounds`: { knob: [low, high] }. null lifts either. `traits`.
   */
  control(changes) {
    const link = this.#link, kernels = link.kernels;
    link.call(() => {
      const { mode, offset, pins, bounds, traits, ...rest } = link.options(changes);
      this.#stage(traits);
      kernels.hold();
      if (mode !== undefined) kernels.set_mode(link.key(mode));
      if (offset !== undefined) kernels.set_offset(...this.#value(offset));
      link.each(bounds, (knob, ends) => {
        const [low, high] = Array.isArray(ends) ? ends : [ends, null];
        kernels.set_bounds(knob, ...this.#value(low), ...this.#value(high));
      });
      link.each(pins, (knob, value) => kernels.set_pin(knob, ...this.#value(value)));
      link.refuseAny(rest);
      kernels.obey_controls();
    });
    return this.settings;
  }

  /** Text for the game's own save file. */
  save() {
    return this.#link.save();
  }

  #value(value) {
    return isMissing(value) ? [NONE, NONE] : [number(value), this.#link.key(value)];
  }

  #stage(...tables) {
    const link = this.#link;
    for (const table of tables) {
      link.each(table, (name, value) => link.kernels.stage(name, ...this.#value(value)));
    }
  }

  #named(read) {
    const held = KNOBS.map(([name, choices], knob) => [name, choices[read(knob)] ?? read(knob)]);
    return Object.fromEntries(held.filter(([, value]) => value !== NONE));
  }
}
{% endblock %}
