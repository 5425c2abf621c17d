{% extends "base.mjs" %}
{% block usage %}
//
//   const player = new Player(saved);   // with no save, a new player
//   const challenge = player.next(0.7);
//   player.observe(challenge, outcome);
//   saved = player.save();
{% endblock %}
{% block names %}

/** The ids of the challenges that the model knows. */
export const challenges = Object.freeze([
  {{ challenges | map("text") | listed }}
]);
{% endblock %}
{% block api %}
export class Player {
  #link = new Link();

  /** A new player, or the one whose `save()` gave `saved`. */
  constructor(saved) {
    this.#link.call(() => this.#link.resume(saved));
  }

  /** What was wrong with the last call, or null. */
  get problem() {
    return this.#link.problem;
  }

  get observations() {
    return this.#link.kernels.status({{ places.observations }});
  }

  /** How a challenge would go if played next. Options: `skill`, `features` and `at`. */
  forecast(challenge, options) {
    const link = this.#link;
    link.call(() => {
      const { at, ...rest } = this.#describe(options);
      link.refuseAny(rest);
      link.kernels.forecast(link.key(challenge), moment(at));
    });
    const [mean, low, high, spread] = [0, 1, 2, 3].map((place) => link.kernels.answer(place));
    return { mean, low, high, spread };
  }

  /**
   * Learns from a result. Options: `skill`, `features`, `attempts`, `duration`, `at` and `id`.
   * False for a repeated id, or after a problem.
   */
  observe(challenge, outcome, options) {
    const link = this.#link;
    return link.call(() => {
      const { attempts, duration, at, id, ...rest } = this.#describe(options);
      link.refuseAny(rest);
      const numbers = [outcome, attempts, duration].map(number);
      return link.kernels.observe(link.key(challenge), ...numbers, moment(at), link.key(id));
    });
  }

  /** The challenge whose forecast is nearest the target. Options: `among`, `variety`, `seed`, `at`. */
  next(target, options, more) {
    const link = this.#link;
    const isList = (value) => Array.isArray(value) || value instanceof Set;
    return link.call(() => {
      const given = isList(options) ? { among: options } : link.options(options);
      const { among, variety = 0, seed = 0, at, ...rest } = { ...given, ...link.options(more) };
      link.refuseAny(rest);
      const offered = isList(among) ? [...among] : [];
      if (among != null && !offered.length) link.kernels.reject({{ bad_value }});
      for (const challenge of offered) link.kernels.offer(link.key(challenge));
      return challenges[link.kernels.choose(...[target, variety, seed].map(number), moment(at))];
    });
  }

  /** Text for the game's own save file. */
  save() {
    return this.#link.save();
  }

  /** Takes up a play's skills and features, and gives the other options. */
  #describe(options) {
    const link = this.#link;
    const isSkill = typeof options === "string" || Array.isArray(options);
    const { skill, features, ...rest } = isSkill ? { skill: options } : link.options(options);
    for (const each of [skill ?? ""].flat()) {
      if (each !== "" && link.key(each) === NONE) link.kernels.reject({{ bad_value }});
      else link.kernels.name_skills(link.load(String(each)));
    }
    link.each(features, (name, value) => link.kernels.set_feature(name, number(value)));
    return rest;
  }
}
{% endblock %}
