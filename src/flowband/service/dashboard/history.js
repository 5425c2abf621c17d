// One player's events, as the rows of a table.
import { aside, badge, element, howMany, moment, words } from "./elements.js";

export function eventRow(event) {
  const lines = [...story(event), ...circumstances(event).map(aside)];
  const cells = [[moment(event.received)], [event.call], lines];
  const key = { "data-key": event.seq };
  return element("tr", key, ...cells.map((parts) => element("td", {}, ...parts)));
}

function story({ call, arguments: given, result }) {
  const line = (...parts) => element("p", {}, ...parts);
  if (result.decision) {
    const { status, reason } = result.decision;
    return [line(badge(status), " · ", words(result.settings ?? result.challenge)), aside(reason)];
  }
  if (call === "observe" && given.values) {
    const settings = words({ ...result.settings, ...given.settings });
    const why = given.decision ? [aside(`Decided on the device. ${given.decision.reason}`)] : [];
    return [line(words(given.values), element("span", { class: "quiet" }, ` under ${settings}`)), ...why];
  }
  if (call === "observe") {
    const attempts = given.attempts ? ` in ${howMany(given.attempts, "attempt")}` : "";
    return [line(`${given.challenge}: ${words(given.outcome)}${attempts}`)];
  }
  if (call === "event") return [line(`${given.name} · ${words(result.settings)}`)];
  if (call === "group") return [line(`${result.study}: ${result.group}`)];
  if (call === "deal") return [line(`${result.study}: ${result.target === null ? "no target" : `target ${words(result.target)}`}`)];
  return [line(words(given))];
}

/** What else a round was played, or a decision made, under. */
function circumstances({ arguments: given, result }) {
  const { progress, skill, features, duration, ignored } = given;
  const context = { ...result.context, ...given.context };
  const facts = words({ ...context, ...features });
  const others = Object.entries({ progress, skill, duration }).filter(([, value]) => value !== undefined);
  const usual = [facts, words(Object.fromEntries(others))].filter(Boolean).join(", ");
  return [usual, ignored && `The model could not take: ${words(ignored)}`].filter(Boolean);
}
