// Turns replies into elements. Whatever came from a user goes in as a text node, never as markup.

const SVG = "http://www.w3.org/2000/svg";

export function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function shape(tag, attributes, ...children) {
  return filled(document.createElementNS(SVG, tag), attributes, children);
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export function badge(status) {
  return element("span", { class: "status", "data-status": status }, status);
}

export function moment(seconds) {
  const date = new Date(1000 * seconds);
  const today = date.toDateString() === new Date().toDateString();
  const text = today ? date.toLocaleTimeString() : date.toLocaleDateString();
  return element("time", { title: date.toLocaleString() }, text);
}

/** Any JSON value, in few words. */
export function words(value) {
  if (typeof value === "number") {
    return String(Number.isInteger(value) ? value : Number(value.toPrecision(3)));
  }
  if (Array.isArray(value)) return value.map(words).join(", ");
  if (value === null || typeof value !== "object") return String(value ?? "none");
  return Object.entries(value).map(([name, each]) => `${name} ${words(each)}`).join(", ");
}

export function eventRow(event) {
  const cells = [[moment(event.received)], [event.call], story(event)];
  return element("tr", {}, ...cells.map((parts) => element("td", {}, ...parts)));
}

function story({ call, arguments: given, result }) {
  const line = (...parts) => element("p", {}, ...parts);
  const aside = (text) => element("p", { class: "quiet" }, text);
  if (result.decision) {
    const { status, reason } = result.decision;
    return [line(badge(status), " · ", words(result.settings ?? result.challenge)), aside(reason)];
  }
  if (call === "observe" && given.values) {
    const settings = words({ ...result.settings, ...given.settings });
    return [line(words(given.values), element("span", { class: "quiet" }, ` under ${settings}`))];
  }
  if (call === "observe") return [line(`${given.challenge}: ${words(given.outcome)}`)];
  if (call === "event") return [line(`${given.name} · ${words(result.settings)}`)];
  if (call === "group") return [line(`${result.study}: ${result.group}`)];
  return [line(words(given))];
}

/** What was expected at each decision, beside its target. Oldest first. */
export function chart(decisions) {
  const points = decisions.filter((each) => Number.isFinite(each.expected));
  if (points.length < 2) return [];
  const [width, height, left, top] = [640, 170, 48, 26];
  const values = points.flatMap((each) => [each.expected, each.target]).filter(Number.isFinite);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const margin = (most - least) / 10 || Math.abs(most) / 10 || 1;
  const x = (i) => left + (i * (width - left - 8)) / (points.length - 1);
  const y = (value) => top + ((most + margin - value) * (height - top)) / (most - least + 2 * margin);
  const path = (name) => {
    const corners = points.flatMap((each, i) => (each[name] === null ? [] : [x(i), y(each[name])]));
    return shape("polyline", { class: name, points: corners.join(" ") });
  };
  const grid = [...new Set([least, (least + most) / 2, most])].flatMap((value) => [
    shape("line", { class: "grid", x1: left, x2: width, y1: y(value), y2: y(value) }),
    shape("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, words(value)),
  ]);
  const dots = points.map((each, i) => {
    const place = { cx: x(i), cy: y(each.expected), r: 4, "data-status": each.status };
    return shape("circle", place, shape("title", {}, each.reason));
  });
  const title = `Expected ${points.at(-1).factor} at each decision, and the target (dashed)`;
  const frame = { viewBox: `0 0 ${width} ${height + 8}`, role: "img", "aria-label": title };
  const heading = shape("text", { x: 0, y: 12 }, title);
  return [shape("svg", frame, heading, ...grid, path("target"), path("expected"), ...dots)];
}
