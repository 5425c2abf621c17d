// Brings each part of the page into line with the service's replies.
import { boundChart, decisionChart, missChart } from "./charts.js";
import { aside, badge, element, howMany, moment, update, words } from "./elements.js";
import { findingParts } from "./findings.js";
import { eventRow } from "./history.js";
import { learningLines, versionRow } from "./versions.js";

// These arise only in a game that does not say which way is harder.
const RARE_STATUSES = ["too high", "too low"];

export const $ = (id) => document.getElementById(id);

export function draw({ models, model, trends, versions, findings, page, player }, view) {
  $("sign-in").hidden = true;
  $("main").hidden = $("model-choice").hidden = $("export").hidden = false;
  $("main").classList.toggle("one-player", Boolean(view.player));
  drawModel(models, model);
  drawCounts(model, view.show);
  drawTrends(trends, model, view.period);
  drawVersions(versions, view);
  update($("findings"), ...findingParts(findings, $("findings")));
  $("findings").hidden = !$("findings").childElementCount;
  drawPlayers(page, view);
  drawPlayer(player, view);
}

function drawModel(models, model) {
  update($("model"), ...models.map(({ name }) => element("option", { value: name }, name)));
  if ($("model").value !== model.name) $("model").value = model.name;
  update($("about"), `${model.kind} model, version ${model.version}`);
  $("frozen").hidden = !model.frozen;
  $("freeze-all").hidden = model.kind !== "causal";
  update($("freeze-all"), model.frozen ? "Unfreeze all" : "Freeze all");
}

function drawCounts(model, shown) {
  const card = ([name, count]) => {
    const share = name && model.players ? ` ${Math.round((100 * count) / model.players)}%` : "";
    const figure = element("strong", {}, count.toLocaleString());
    const marks = { "data-key": name || "all", "data-status": name, "aria-pressed": name === shown };
    return element("button", marks, figure, share, element("span", {}, name || "players"));
  };
  const statuses = Object.entries(model.statuses)
    .filter(([status, count]) => count || !RARE_STATUSES.includes(status));
  const held = { "at a bound": model.at_bound, frozen: model.modes.frozen, "tuning off": model.modes.off };
  const others = model.kind === "causal" ? Object.entries(held) : [];
  update($("counts"), ...[["", model.players], ...statuses, ...others].map(card));
  $("shares").replaceChildren(...statuses.map(([status, count]) => {
    const part = element("span", { "data-status": status });
    part.style.flexGrow = count;
    return part;
  }));
}

function drawTrends(trends, model, period) {
  if ($("period").value !== period) $("period").value = period;
  $("bounds-part").hidden = model.kind !== "causal";
  update($("misses"), ...missChart(trends, $("misses").clientWidth));
  update($("bounds"), ...boundChart(trends, $("bounds").clientWidth));
}

function drawVersions(versions, view) {
  update($("learning"), ...learningLines(versions));
  update($("version-rows"), ...versions.versions.map((each) => versionRow(each, versions)));
  $("unpin").hidden = !versions.pinned;
  $("version-pages").hidden = !view.older && versions.next === null;
  $("newest").disabled = !view.older;
  $("older").disabled = versions.next === null;
}

function drawPlayers({ players, next }, view) {
  update($("player-rows"), ...players.map((each) => {
    const notes = Object.entries(each.at_bound).map(([knob, end]) => `${knob} at its ${end}`);
    if (each.mode !== "on") notes.unshift(`tuning is ${each.mode}`);
    return element(
      "tr",
      { "data-key": each.player, "aria-current": each.player === view.player },
      element("td", {}, element("button", {}, each.player)),
      element("td", {}, badge(each.status), ...notes.map(aside)),
      element("td", { class: "number" }, each.observations.toLocaleString()),
      element("td", {}, moment(each.updated)),
    );
  }));
  $("nobody").hidden = players.length > 0;
  update($("nobody"), view.find ? `No player's id begins with “${view.find}”.` : "No players here.");
  $("first").disabled = !view.start;
  $("more").disabled = next === null;
}

function drawPlayer(player, view) {
  $("back").hidden = !view.player;
  $("choose").hidden = Boolean(player);
  $("chosen").hidden = !player;
  const absent = view.player ? `Nothing is held on “${view.player}”.` : "Choose a player to see their history.";
  update($("choose"), absent);
  if (!player) return;
  const { state, events, next } = player;
  const mode = state.controls?.mode;
  const facts = [howMany(state.observations, "observation")];
  if (state.settings) facts.push(words(state.settings), words({ ...state.context, ...state.traits }));
  if (mode && mode !== "on") facts.push(`tuning is ${mode}`);
  update($("name"), state.player);
  $("link").href = `#${new URLSearchParams({ model: state.model, player: state.player })}`;
  update($("summary"), badge(state.status), ` · ${facts.filter(Boolean).join(" · ")}`);
  // A player who has tuning off must not have it turned on by a freeze and a thaw.
  $("freeze-one").hidden = !mode || mode === "off";
  update($("freeze-one"), mode === "frozen" ? "Unfreeze this player" : "Freeze this player");
  const decisions = events.flatMap((event) => event.result.decision ?? event.arguments.decision ?? []).reverse();
  update($("chart"), ...decisionChart(decisions, $("chart").clientWidth));
  update($("history"), ...events.map(eventRow));
  $("latest").disabled = !view.before;
  $("earlier").disabled = next === null;
}
