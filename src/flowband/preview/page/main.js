// The page's state and its controls. Any change plays the run again from its first round.
import { clamp, deviationsAt, shareBelow } from "./chance.js";
import { element, update } from "./elements.js";
import { handResults, LAST_ROUNDS, run, SCENARIOS, steady, summarise } from "./runs.js";
import { REPEATS } from "./tuner.js"; // Or player.js.
import { beliefWords, card, finding, knobRows, lastRound, legend, roundItem, runChart } from "./views.js";
import { BETTER, counted, facts, figure, listing, mainTarget, titleOf, visible } from "./words.js";

const NARROWEST = 200;
const find = (id) => document.getElementById(id);
const say = (id, words) => update(find(id), visible(words));
const measure = facts.nodes[mainTarget.measure];

/** The browser's console has it as `preview`. `title` is null for a run that is played by hand. */
const state = (globalThis.preview = { design: null, title: null, steps: [], seed: 0, frames: [], round: 1, summaries: [] });

function givenField({ name, choices, number, min, max, first }, place) {
  const ends = Object.fromEntries(Object.entries({ min, max }).filter(([, end]) => end !== null));
  const options = choices.map((choice, at) => element("option", { value: at, ...(choice === first && { selected: "" }) }, visible(choice)));
  const field = number
    ? element("input", { id: `given-${place}`, type: "number", step: "any", placeholder: "typical", ...ends })
    : element("select", { id: `given-${place}` }, ...(first === null ? [element("option", { value: "" }, "typical")] : []), ...options);
  return element("label", number || choices.length ? {} : { hidden: "" }, element("span", {}, visible(name)), field);
}

function limit(input, { low, high }) {
  if (low > -1e100) input.min = low;
  if (high < 1e100) input.max = high;
}

function readDesign() {
  const givens = facts.givens.map(({ number, choices }, place) => {
    const { value } = find(`given-${place}`);
    return value === "" ? null : number ? Number(value) : choices[value];
  });
  const target = find("target").value === "" ? mainTarget.value : clamp(find("target").valueAsNumber, -1e100, 1e100);
  return { target: target === mainTarget.value ? null : target, offset: new FormData(find("design")).get("offset"), givens };
}

function redesign() {
  const bad = find("design").querySelector("input:invalid");
  find("refusal").hidden = !bad;
  if (bad) return say("refusal", `${bad.labels[0].textContent}: ${bad.validationMessage} The page still shows the last good value.`);
  state.design = readDesign();
  state.hand = handResults(state.design);
  state.hand.forEach(({ label, name, value }, place) => {
    const detail = measure.kind === "binary" && mainTarget.weak ? [] : [element("small", {}, visible(`${name} ${figure(value)}`))];
    update(find(place ? "lose" : "win"), label, ...detail);
  });
  replay(state.title, state.steps);
  playScenarios(state.design);
}

/** It gives way often, so that the controls answer however large the model is. */
async function playScenarios(design) {
  find("cards").ariaBusy = true;
  const summaries = [];
  let since = -Infinity;
  for (const scenario of SCENARIOS) {
    const runs = [];
    while (runs.length < REPEATS) {
      if (performance.now() - since > 40) since = await new Promise((resume) => setTimeout(() => resume(performance.now())));
      if (design !== state.design) return;
      runs.push(run(design, scenario.steps, runs.length));
    }
    summaries.push(summarise(scenario, runs));
  }
  state.summaries = summaries;
  say("finding", summaries[0].frames.length ? finding(summaries) : "The campaign's rules allow no first challenge.");
  drawCards();
  find("cards").ariaBusy = false;
}

function replay(title, steps) {
  const frames = run(state.design, steps, state.seed, true);
  Object.assign(state, { title, steps, frames, round: frames.length });
  update(find("rounds"), ...frames.map(roundItem));
  find("bench").hidden = !frames.length;
  drawRun();
}

function drawRun() {
  const { title, steps, frames, round } = state, frame = frames[round - 1];
  if (!frame) return;
  const isOver = frames.length < steps.length, played = frames.filter((each) => each.results).length;
  const byHand = played ? `You, after ${counted(played, "round")}` : "You, a new player";
  say("who", `${title ?? byHand}${isOver ? ". The campaign ends here" : ""}`);
  const width = Math.max(find("charts").clientWidth, NARROWEST), height = width < 500 || facts.targets.length > 1 ? 170 : 290;
  update(find("charts"), ...facts.targets.flatMap((_, watch) => runChart(frames, watch, frame, width, height)));
  update(find("legend"), ...legend(frame));
  update(find("knobs"), ...knobRows(frames.slice(0, round)));
  say("when", `Why, for round ${round}${frame.turn ? `, after the ${frame.turn}` : ""}`);
  say("reason", frame.reason);
  Object.assign(find("round"), { max: frames.length, value: round });
  find("round").style.setProperty("--played", (frames.length - 1) / (lastRound(frames) - 1));
  drawSkill(frame);
  find("undo").ariaDisabled = title !== null || (steps.length === 1 && !steps[0].turn);
  find("reroll").ariaDisabled = title === null;
}

function drawSkill(frame) {
  const { skill, ability } = frame, slider = find("skill"), isIdle = ability === undefined;
  slider.value = Math.round(100 * (isIdle ? (skill?.[1] ?? 0.5) : shareBelow(ability)));
  slider.classList.toggle("idle", isIdle);
  slider.ariaValueText = `${BETTER} than ${slider.value}% of players`;
  say("skill-words", isIdle ? "" : `${BETTER} than ${slider.value}%`);
  find("belief").hidden = find("belief-words").hidden = !skill;
  if (!skill) return;
  find("belief").style.cssText = `--from: ${skill[0]}; --to: ${skill[2]}`;
  say("belief-words", beliefWords(frame));
}

function drawCards() {
  const summaries = state.summaries.filter((each) => each.frames.length);
  const alike = (one) => (one.kind ? summaries.filter((each) => each.kind) : [one]);
  const width = Math.max(parseFloat(getComputedStyle(find("cards")).gridTemplateColumns) - 28, NARROWEST);
  update(find("cards"), ...summaries.map((each, place) => card(each, place, alike(each), width)));
}

function simulate() {
  const { value } = find("skill");
  replay(`A player who is ${BETTER} than ${value}% of others`, steady(deviationsAt(value / 100)));
}

/** Changes the round that is still to play. After a simulated run, it starts with a new player. */
function byHand(change, ...further) {
  const steps = state.title === null ? state.steps : [{}];
  if (state.title === null && state.frames.length < steps.length) return;
  replay(null, [...steps.slice(0, -1), { ...steps.at(-1), ...change }, ...further]);
}

function undo() {
  const { title, steps } = state;
  if (title !== null) return;
  replay(null, steps.at(-1).turn ? [...steps.slice(0, -1), {}] : [...steps.slice(0, -2), { turn: steps.at(-2)?.turn }]);
}

function lookAt(round) {
  state.round = clamp(Math.round(round), 1, state.frames.length);
  drawRun();
}

document.title = visible(`${facts.name}: preview`);
say("title", `${facts.name}: preview`);
const guesses = facts.guessed ? ", which only guesses how much each knob does until you fit it to a playtest" : "";
const unknown = facts.unsigned?.length ? ` It has no sign for ${listing(facts.unsigned)}, and assumes no effect.` : "";
say("caveat", `These players are simulated from the model itself${guesses}.${unknown}`);
say(
  "method",
  `The dark line is what the player can truly expect${REPEATS > 1 ? `, on average over ${REPEATS} tries (the faint lines)` : ""}. ` +
    `The figures are for the last ${counted(LAST_ROUNDS, "round")}.`,
);
say("target-name", facts.targets.length > 1 ? `Target for ${titleOf(mainTarget)}` : "Target");
say("own-name", `Your own ${measure.name}${measure.exposure ? ` in ${figure(measure.length)} ${measure.exposure}` : ""}`);
Object.assign(find("target"), { value: mainTarget.value ?? "", placeholder: "varies" });
limit(find("target"), facts.nodes[mainTarget.node]);
limit(find("result"), measure);
find("target-field").hidden = mainTarget.maximize;
find("offset").hidden = mainTarget.maximize || !mainTarget.harder;
find("own").hidden = measure.kind === "binary";
find("givens").append(...facts.givens.map(givenField));

find("design").onchange = redesign;
find("design").onsubmit = () => false;
find("skill").oninput = simulate;
find("round").oninput = (event) => lookAt(event.target.valueAsNumber);
find("charts").onclick = ({ clientX }) => {
  const { left, width } = find("charts").querySelector(".grid").getBoundingClientRect();
  lookAt(1 + ((clientX - left) / width) * (lastRound(state.frames) - 1));
};
["win", "lose"].forEach((id, place) => (find(id).onclick = () => byHand({ value: state.hand[place].value }, {})));
find("own").onsubmit = (event) => {
  event.preventDefault();
  byHand({ value: clamp(find("result").valueAsNumber, -1e100, 1e100) }, {});
};
find("pause").onclick = () => byHand({ turn: "break" });
find("undo").onclick = undo;
find("restart").onclick = () => replay(null, [{}]);
find("reroll").onclick = () => {
  state.seed += 1;
  replay(state.title, state.steps);
};
find("cards").onclick = ({ target }) => {
  const scenario = SCENARIOS[target.dataset.scenario];
  if (!scenario) return;
  replay(scenario.title, scenario.steps);
  find("who").focus({ preventScroll: true });
  find("bench").scrollIntoView();
};
onresize = () => (drawRun(), drawCards());

redesign();
simulate();
