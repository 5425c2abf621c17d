// One player under a skill model. `tuner.js` offers the same for a causal model.
import { clamp, mean, quantile } from "./chance.js";
import { facts, figure, mainTarget, missWords } from "./words.js";

const [outcome] = facts.nodes;
const parts = new Map(facts.pool);
const OFFSETS = { easy: -3, normal: 0, hard: 3 };
const SAMPLED = 24;
export const UNTUNED = "with challenges at random";
export const REPEATS = clamp(Math.floor(60_000 / facts.rounds / [...parts.values()].flat().length), 1, 12);

const described = ([, skill, features]) => ({ skill, features: new Map(features) });

/** A challenge with parts is their mean. */
function forecastOf(player, id, options) {
  const each = parts.get(id).map((part) => player.forecast(part[0], { ...described(part), ...options }));
  return Object.fromEntries(["mean", "low", "high", "spread"].map((key) => [key, mean(each.map((one) => one[key]))]));
}

/** It never learns. Its forecasts are the simulated players' truth. */
const oracle = new Player();
const usual = new Map([...parts.keys()].map((id) => [id, forecastOf(oracle, id)]));
const easiestFirst = [...parts.keys()].sort((a, b) => mainTarget.harder * (usual.get(a).mean - usual.get(b).mean));
const ranks = new Map(easiestFirst.map((id, rank) => [id, rank]));
const sample = Array.from({ length: SAMPLED }, (_, i) => easiestFirst[Math.floor(((i + 0.5) / SAMPLED) * parts.size)]);
const usualSpread = mean(sample.map((id) => usual.get(id).spread));
const margin = facts.tolerance || (outcome.kind === "binary" ? 0.05 : usualSpread / 4);

export const gauges = [{ name: "challenge", choices: [], ends: ["easiest", "hardest"] }];

function resultAt({ mean: expected, spread }, share) {
  const { kind, low, high, shift } = outcome;
  // Each is drawn on a scale that starts at 0, and a share's also ends at 1.
  const [origin, unit] = kind === "share" ? [low, high - low] : [-(shift ?? 0), 1];
  const centre = (expected - origin) / unit;
  const room = kind === "share" ? centre * (1 - centre) : shift === null ? 1 : centre ** 2;
  const noise = { kind: kind === "real" && shift !== null ? "positive" : kind, variance: (spread / unit) ** 2 / Math.max(room, 1e-12) };
  return clamp(origin + unit * quantile({ ...noise, low: -Infinity, high: Infinity }, centre, share), low, high);
}

export class Session {
  player = new Player();
  played = [];

  constructor(design) {
    this.design = design;
  }

  /** Null once a campaign has nothing more to give. */
  decide(round, at) {
    const wanted = this.design.target ?? facts.curve[Math.min(round, facts.curve.length - 1)];
    const target = clamp(wanted + OFFSETS[this.design.offset] * margin * mainTarget.harder, outcome.low, outcome.high);
    const id = (this.challenge = this.player.next(target, facts.campaign ? { played: this.played, at } : { at }));
    if (id === null) return null;
    const { mean: expected, low, high } = forecastOf(this.player, id, { at });
    const miss = expected - target, rank = ranks.get(id), isOff = Math.abs(miss) > margin;
    // The last challenge gives way to one that is about as near, so either of two may be the end.
    const [end, beyond] = miss * mainTarget.harder > 0 ? ["easiest", rank] : ["hardest", parts.size - 1 - rank];
    const bound = isOff && beyond < 2 ? end : null;
    const lack = facts.campaign ? "the campaign's rules allow" : "there is";
    const verdict = isOff ? `${missWords(mainTarget, miss)}, but ${lack} nothing much nearer` : "on target";
    const reason =
      `Chose ${id}, where the ${outcome.name} should be ${figure(expected)} (from ${figure(low)} to ${figure(high)}) ` +
      `against a target of ${figure(target)}: ${verdict}.`;
    const knobs = [{ value: id, position: rank / (parts.size - 1 || 1), bound }];
    return { reason, knobs, watches: [{ target, margin, low, expected, high }] };
  }

  /** Simulated players gain from practice as the model says that players do. */
  truth(ability, tuned = true) {
    k_reset(oracle.machine, ability);
    const ahead = this.player.observations;
    return [mean((tuned ? [this.challenge] : sample).map((id) => forecastOf(oracle, id, { ahead }).mean))];
  }

  play(ability, draw, at) {
    k_reset(oracle.machine, ability);
    const ahead = this.player.observations;
    return this.#observe((part) => resultAt(oracle.forecast(part[0], { ...described(part), ahead }), draw()), at);
  }

  enter(value, at) {
    return this.#observe(() => value, at);
  }

  #observe(resultOf, at) {
    const observed = parts.get(this.challenge).map((part) => {
      const result = resultOf(part);
      this.player.observe(part[0], result, { ...described(part), at });
      return [part[0], result];
    });
    this.played.push(this.challenge);
    return { results: [mean(observed.map(([, result]) => result))], observed };
  }

  usualResult(target, share) {
    return resultAt({ mean: target, spread: usualSpread }, share);
  }
}
