// One player under a causal model. `player.js` offers the same for a skill model.
import { clamp, quantile } from "./chance.js";
import { facts, figure, mainTarget } from "./words.js";

const Z90 = 1.645;
export const UNTUNED = "at the initial settings";
export const REPEATS = 12;

function positionOf({ min, max, choices, scale }, value) {
  if (choices.length) return choices.indexOf(value) / (choices.length - 1);
  return scale === "log" ? Math.log(value / min) / Math.log(max / min) : (value - min) / (max - min || 1);
}

export const gauges = facts.knobs.map(({ name, min, max, choices }) => ({
  name,
  choices,
  ends: choices.length ? [choices[0], choices.at(-1)] : [figure(min), figure(max)],
}));

export class Session {
  constructor({ target, offset, givens }) {
    const given = (trait) => new Map(facts.givens.flatMap((each, i) => (each.trait === trait ? [[each.name, givens[i]]] : [])));
    this.context = given(false);
    this.tuner = new Tuner(null, { traits: given(true) });
    if (target !== null) this.tuner.deal("anyone", [target], "preview");
    if (offset !== "normal") this.tuner.control({ offset });
  }

  /** Every event is taken to come between rounds. */
  decide(round, at) {
    const { tuner } = this, m = tuner.machine;
    tuner.adjust({ context: this.context, progress: Math.min(round / (facts.rounds - 1), 1), at });
    const { reason } = tuner.explain();
    for (const event of facts.events) tuner.event(event);
    const { settings } = tuner;
    k_survey_belief(m);
    const watches = facts.targets.map(({ node }, watch) => {
      const [low, expected, high] = [-Z90, 0, Z90].map((z) => clamp(k_believed(m, watch, z), facts.nodes[node].low, facts.nodes[node].high));
      const target = k_aimed_at(m, watch);
      return { target: target === NONE ? null : target, margin: k_margin_at(m, watch), low, expected, high };
    });
    const knobs = facts.knobs.map((knob) => {
      const value = settings[knob.name], position = positionOf(knob, value);
      const isBound = knob.ordered && (position < 1e-9 || position > 1 - 1e-9);
      return { value, position, bound: isBound ? (position < 0.5 ? "lowest" : "highest") : null };
    });
    return { reason, watches, knobs };
  }

  /** Each node's value for a player of this ability, where `played(node, mean)` gives a factor's. */
  #nodes(ability, tuned, played) {
    const m = this.tuner.machine;
    k_pose(m, facts.stronger, facts.units, ability, tuned);
    return facts.nodes.map((node) => {
      const expected = k_posed_mean(m, node.place), value = node.kind ? played(node, expected) : expected;
      k_set_posed(m, node.place, value);
      return clamp(value, node.low, node.high);
    });
  }

  /** What such a player can expect of each target. */
  truth(ability, tuned = true) {
    const values = this.#nodes(ability, tuned, (_, expected) => expected);
    return facts.targets.map(({ node }) => values[node]);
  }

  /** Plays a round, and gives each target's result. */
  play(ability, draw, at) {
    const seen = [];
    const values = this.#nodes(ability, true, (node, expected) => {
      seen.push([node, quantile(node, expected * node.length, draw())]);
      return seen.at(-1)[1] / node.length;
    });
    return { results: facts.targets.map(({ node }) => values[node]), observed: this.#observe(seen, at) };
  }

  /** Learns one result of the first target's factor. */
  enter(value, at) {
    const measure = facts.nodes[mainTarget.measure];
    const results = facts.targets.map(({ node }) => (node === mainTarget.measure ? value / measure.length : null));
    return { results, observed: this.#observe([[measure, value]], at) };
  }

  #observe(seen, at) {
    const observed = seen.flatMap(([{ name, exposure, length }, value]) => [[name, value], ...(exposure ? [[exposure, length]] : [])]);
    this.tuner.observe(new Map(observed), { at });
    return observed;
  }

  /** A result of a player who is on target, with this share of their results below it. */
  usualResult(target, share) {
    const measure = facts.nodes[mainTarget.measure];
    const typical = this.#nodes(0, false, (_, expected) => expected)[mainTarget.measure];
    const isAimed = target !== null && mainTarget.node === mainTarget.measure;
    return quantile(measure, (isAimed ? target : typical) * measure.length, share);
  }
}
