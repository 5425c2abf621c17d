// Runs of rounds, and what they come to. A step is one round: a simulated player's `ability` in
// standard deviations, or a `value` that was played by hand, or neither if it is still to play.
import { deviationsAt, luck, mean, shareBelow } from "./chance.js";
import { gauges, Session } from "./tuner.js"; // Or player.js.
import { BETTER, capital, facts, mainTarget, missWords, STRONG, WEAK } from "./words.js";

const WEEK = 7 * 86400;
const ABILITIES = Array.from({ length: 13 }, (_, i) => (i - 6) / 2);
const TENTH = deviationsAt(0.9);
const HALF_WAY = Math.floor(facts.rounds / 2);
export const LAST_ROUNDS = Math.ceil(facts.rounds / 6);

export const steady = (ability) => Array.from({ length: facts.rounds }, () => ({ ability }));

/** A typical or a strong player, who changes half way. */
function changing(before, after, first) {
  const step = (since) => ({ ability: after(since), ...(since ? {} : first) });
  return steady(before).map((early, round) => (round < HALF_WAY ? early : step(round - HALF_WAY)));
}

export const SCENARIOS = [
  ...[[WEAK, 0.1], ["typical", 0.5], [STRONG, 0.9]].map(([kind, share]) => ({
    kind,
    title: `A ${kind} player`,
    about: `${capital(BETTER)} than ${100 * share}% of players.`,
    steps: steady(deviationsAt(share)),
  })),
  {
    title: "A handover",
    about: `A ${STRONG} player passes the controller to a ${WEAK} one.`,
    steps: changing(TENTH, () => -TENTH, { turn: "handover" }),
  },
  {
    title: "Back after a break",
    about: "A typical player comes back rusty after a week.",
    steps: changing(0, (since) => -(0.7 ** since), { turn: "break" }),
  },
];

/** A frame for each round: the decision, the truth and the result. `closely` adds the belief about skill. */
export function run(design, steps, seed, closely = false) {
  const session = new Session(design), draw = luck(seed), frames = [];
  let at = 0;
  for (const [round, { ability, value, turn }] of steps.entries()) {
    if (turn === "break") at += Math.max(WEEK, 2 * facts.breakSeconds);
    const frame = session.decide(round, at);
    if (!frame) break;
    Object.assign(frame, { round: round + 1, turn, at, ability }, closely && { skill: believedSkill(session, frame.watches[0]) });
    if (ability !== undefined) {
      Object.assign(frame, { truth: session.truth(ability), untuned: session.truth(ability, false) });
      Object.assign(frame, session.play(ability, draw, at));
    } else if (value !== undefined) Object.assign(frame, session.enter(value, at));
    frames.push(frame);
  }
  return frames;
}

/** The shares of players who could expect less than the belief's low, middle and high. Null if skill does not order them. */
function believedSkill(session, { low, expected, high }) {
  const values = ABILITIES.map((ability) => session.truth(ability)[0]);
  const way = Math.sign(values.at(-1) - values[0]);
  if (!way || values.some((value, i) => way * (value - values[i - 1]) < 0)) return null;
  const share = (value) => {
    const above = values.findIndex((each) => way * (each - value) > 0);
    if (above <= 0) return above < 0 ? 1 : 0;
    return shareBelow(ABILITIES[above] - (values[above] - value) / (values[above] - values[above - 1]) / 2);
  };
  return [low, expected, high].map(share).sort((a, b) => a - b);
}

/** A clearly good result and a clearly bad one, for the two buttons. */
export function handResults(design) {
  const { kind, name } = facts.nodes[mainTarget.measure], session = new Session(design);
  const target = session.decide(0, 0)?.watches[0].target ?? null;
  const rounded = (value) => (Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
  const values = kind === "binary" ? [1, 0] : [0.9, 0.1].map((share) => rounded(session.usualResult(target, share)));
  const labels = mainTarget.weak ? ["Win", "Lose"] : kind === "binary" ? ["Yes", "No"] : ["High", "Low"];
  return (mainTarget.weak > 0 ? values.reverse() : values).map((value, i) => ({ value, name, label: labels[i] }));
}

/** A scenario's runs: their mean, how it ends, and the knobs that run out of room. */
export function summarise(scenario, runs) {
  const rounds = Math.min(...runs.map((each) => each.length));
  const frames = runs[0].slice(0, rounds).map((frame, round) => {
    const averaged = (key) => frame[key].map((_, watch) => mean(runs.map((each) => each[round][key][watch])));
    return { ...frame, truth: averaged("truth"), untuned: averaged("untuned") };
  });
  const ends = runs.flatMap((each) => each.slice(0, rounds).slice(-LAST_ROUNDS));
  const bounds = gauges.flatMap(({ name }, knob) => {
    const held = ends.map((frame) => frame.knobs[knob].bound).filter(Boolean).sort();
    return held.length && held.length >= ends.length / 2 ? [{ name, end: held[held.length >> 1] }] : [];
  });
  const endings = rounds ? facts.targets.map((target, watch) => ending(target, watch, ends)) : [];
  const since = frames.slice(Math.max(frames.findIndex((frame) => frame.turn), 0));
  const arrival = since.findIndex(({ truth, watches: [{ target, margin }] }) => target !== null && Math.abs(truth[0] - target) <= 2 * margin);
  return { ...scenario, runs, frames, bounds, endings, arrival };
}

function ending(target, watch, frames) {
  const over = (read) => mean(frames.map(read));
  const [truth, untuned] = ["truth", "untuned"].map((key) => over((frame) => frame[key][watch]));
  if (frames[0].watches[watch].target === null) return { truth, untuned, aim: null, status: null, isNear: true };
  const [aim, margin] = ["target", "margin"].map((key) => over((frame) => frame.watches[watch][key]));
  const margins = Math.abs(truth - aim) / margin, isNear = margins <= 2;
  const miss = over((frame) => Math.abs(frame.truth[watch] - frame.watches[watch].target));
  return { truth, untuned, aim, miss, isNear, status: margins <= 1 ? "on target" : isNear ? "near the target" : missWords(target, truth - aim) };
}
