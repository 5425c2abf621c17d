// Polls the service's own API, and keeps the page in step with it.
import { badge, chart, element, eventRow, moment, words } from "./view.js";

const REFRESH_MS = 2000;
const PLAYERS_A_PAGE = 25;
const EVENTS_A_PAGE = 60;
// These arise only in a game that does not say which way is harder.
const RARE_STATUSES = ["too high", "too low"];

const $ = (id) => document.getElementById(id);
const chosen = { model: null, status: null, start: "", player: null, before: null };
const drawn = new Map();
let key = sessionStorage.getItem("flowband key");
let turn = 0;
let timer;

async function request(path, body) {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const sent = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(`v1/models${path}`, { headers, ...sent });
  if (response.ok) return response;
  throw Object.assign(new Error((await response.json()).detail), { status: response.status });
}

async function get(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value);
  return (await request(`${path}?${new URLSearchParams(given)}`)).json();
}

const modelPath = () => `/${encodeURIComponent(chosen.model)}`;
const playerPath = () => `${modelPath()}/players/${encodeURIComponent(chosen.player)}`;

function choose(changes) {
  Object.assign(chosen, changes);
  refresh();
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  try {
    const data = document.hidden ? null : await gather();
    if (mine !== turn) return;
    if (data) draw(data);
  } catch (error) {
    if (mine !== turn) return;
    if (error.status === 401 || error.status === 403) return askForKey();
    complain(error.status ? error.message : "The service is not answering. Still trying.");
  }
  timer = setTimeout(refresh, REFRESH_MS);
}

async function gather() {
  const { models } = await get("");
  if (!models.some((each) => each.name === chosen.model)) chosen.model = models[0].name;
  const { status, start } = chosen;
  const [model, page, player] = await Promise.all([
    get(modelPath()),
    get(`${modelPath()}/players`, { status, start, limit: PLAYERS_A_PAGE }),
    chosen.player === null ? null : gatherPlayer(),
  ]);
  return { models, model, page, player };
}

async function gatherPlayer() {
  const query = { before: chosen.before, limit: EVENTS_A_PAGE };
  try {
    const asked = [get(playerPath()), get(`${playerPath()}/history`, query)];
    const [state, { events }] = await Promise.all(asked);
    return { state, events };
  } catch (error) {
    if (error.status === 404) return null; // Erased since they were chosen.
    throw error;
  }
}

function draw({ models, model, page, player }) {
  complain("");
  $("sign-in").hidden = true;
  document.querySelector("main").hidden = $("model-choice").hidden = $("export").hidden = false;
  redraw(drawModels, models, model.name);
  redraw(drawModel, model, chosen.status);
  redraw(drawPlayers, page, chosen.player, chosen.start);
  redraw(drawPlayer, player, chosen.before);
}

/** Drawing only what changed keeps the focus, and any selected text, in place. */
function redraw(drawPart, ...data) {
  const text = JSON.stringify(data);
  if (drawn.get(drawPart) !== text) drawPart(...data);
  drawn.set(drawPart, text);
}

function drawModels(models, current) {
  $("model").replaceChildren(...models.map(({ name }) => element("option", { value: name }, name)));
  $("model").value = current;
}

function drawModel(model, filter) {
  $("about").textContent = `${model.kind} model ${model.fingerprint}`;
  $("frozen").hidden = !model.frozen;
  $("freeze-all").hidden = model.kind !== "causal";
  $("freeze-all").textContent = model.frozen ? "Unfreeze all" : "Freeze all";
  $("freeze-all").onclick = () => change(`${modelPath()}/freeze`, { frozen: !model.frozen });
  const card = (status, count, label) => {
    const marks = { "data-status": status ?? "", "aria-pressed": status === filter };
    const button = element("button", marks, element("strong", {}, count.toLocaleString()), label);
    button.onclick = () => choose({ status, start: "" });
    return button;
  };
  const counts = Object.entries(model.statuses)
    .filter(([status, count]) => count || !RARE_STATUSES.includes(status));
  const cards = counts.map(([status, count]) => {
    const share = model.players ? ` · ${Math.round((100 * count) / model.players)}%` : "";
    return card(status, count, status + share);
  });
  $("counts").replaceChildren(card(null, model.players, "players"), ...cards);
  $("shares").replaceChildren(...counts.map(([status, count]) => {
    const part = element("span", { "data-status": status });
    part.style.flexGrow = count;
    return part;
  }));
}

function drawPlayers({ players, next }, current, start) {
  $("player-rows").replaceChildren(...players.map((each) => {
    const name = element("button", {}, each.player);
    name.onclick = () => choose({ player: each.player, before: null });
    return element(
      "tr",
      { "aria-current": each.player === current },
      element("td", {}, name),
      element("td", {}, badge(each.status)),
      element("td", { class: "number" }, each.observations.toLocaleString()),
      element("td", {}, moment(each.updated)),
    );
  }));
  $("nobody").hidden = players.length > 0;
  $("first").disabled = !start;
  $("more").disabled = next === null;
  $("more").onclick = () => choose({ start: next });
}

function drawPlayer(player, before) {
  $("choose").hidden = Boolean(player);
  $("chosen").hidden = !player;
  if (!player) return;
  const { state, events } = player;
  const mode = state.controls?.mode;
  const facts = [`${state.observations.toLocaleString()} observations`];
  if (state.settings) facts.push(words(state.settings));
  if (mode && mode !== "on") facts.push(`tuning is ${mode}`);
  $("name").textContent = state.player;
  $("summary").replaceChildren(badge(state.status), ` · ${facts.join(" · ")}`);
  // A player who has tuning off must not have it turned on by a freeze and a thaw.
  $("freeze-one").hidden = !mode || mode === "off";
  $("freeze-one").textContent = mode === "frozen" ? "Unfreeze this player" : "Freeze this player";
  const path = `${playerPath()}/control`;
  $("freeze-one").onclick = () => change(path, { mode: mode === "frozen" ? "on" : "frozen" });
  const decisions = events.flatMap((event) => event.result.decision ?? []).reverse();
  $("chart").replaceChildren(...chart(decisions));
  $("history").replaceChildren(...events.map(eventRow));
  $("latest").disabled = before === null;
  $("earlier").disabled = !(events.at(-1)?.seq > 1);
  $("earlier").onclick = () => choose({ before: events.at(-1).seq });
}

async function change(path, body) {
  try {
    await request(path, body);
    refresh();
  } catch (error) {
    complain(error.message);
  }
}

async function download() {
  try {
    const log = await (await request(`${modelPath()}/events.csv`)).blob();
    const link = element("a", { href: URL.createObjectURL(log), download: `${chosen.model}.csv` });
    link.click();
    URL.revokeObjectURL(link.href);
  } catch (error) {
    complain(error.message);
  }
}

function complain(message) {
  $("trouble").textContent = message;
  $("trouble").hidden = !message;
}

function askForKey() {
  complain(key ? "That key was refused." : "");
  sessionStorage.removeItem("flowband key");
  document.querySelector("main").hidden = true;
  $("sign-in").hidden = false;
  $("key").focus();
}

$("sign-in").onsubmit = (event) => {
  event.preventDefault();
  key = $("key").value.replace(/[^!-~]/g, "");
  sessionStorage.setItem("flowband key", key);
  $("key").value = "";
  refresh();
};
$("model").onchange = () => choose({ model: $("model").value, status: null, start: "", player: null });
$("find").oninput = () => choose({ start: $("find").value });
$("first").onclick = () => choose({ start: ($("find").value = "") });
$("latest").onclick = () => choose({ before: null });
$("export").onclick = download;
document.onvisibilitychange = refresh;
refresh();
