// A model's versions, each with its score, and how learning stands.
import { aside, element, moment, words } from "./elements.js";

const OUTCOMES = {
  better: "found a better model",
  "no better": "found no better model",
  "too few": "had too few players",
  overtaken: "was not used",
  failed: "failed",
};

export function learningLines({ version, pinned, waiting, learning, last_refit: refit }) {
  let state = ["This process does not refit. Start it with ", element("code", {}, "--learn"), "."];
  if (learning) state = ["The model is refitted as players play."];
  if (pinned) state = [`Version ${version} is pinned, so nothing replaces it.`];
  if (waiting) state.push(` A new file waits, as version ${waiting}.`);
  const lines = [element("p", {}, ...state)];
  if (refit) {
    const what = `, ${OUTCOMES[refit.outcome]}. ${refit.reason} ${setAside(refit)}`;
    lines.push(element("p", { class: "quiet" }, "The last refit, at ", moment(refit.at), what));
  }
  return lines;
}

export function versionRow({ number, made, refit }, { version, pinned }) {
  const inService = number === version;
  const name = element("p", {}, element("strong", {}, String(number)), inService ? " in service" : "");
  const label = inService ? "Pin" : number < version ? "Go back" : "Use";
  const action = inService && pinned ? "Pinned" : element("button", { "aria-label": `${label}: version ${number}` }, label);
  return element(
    "tr",
    { "data-key": number, "aria-current": inService },
    element("td", {}, name, moment(made)),
    element("td", {}, ...(refit ? score(refit) : [aside("From the model's file.")])),
    element("td", {}, action),
  );
}

function score(refit) {
  const { gain, against, factor, error, error_before: before, judges, players } = refit;
  return [
    element("p", {}, `Forecasts ${(100 * gain).toFixed(1)}% better than version ${against}.`),
    aside(
      `Error in ${factor} ${words(error)}, from ${words(before)}. Judged on ${judges.toLocaleString()} ` +
        `of ${players.toLocaleString()} players, who are in no fit. ${setAside(refit)}`,
    ),
  ];
}

function setAside({ set_aside: count }) {
  return count ? `${count.toLocaleString()} ${count === 1 ? "player was" : "players were"} set aside.` : "";
}
