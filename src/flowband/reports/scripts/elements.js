// Making elements. Whatever came from a user goes in as a text node, never as markup.

const SVG = "http://www.w3.org/2000/svg";

export function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes, ...children) {
  return filled(document.createElementNS(SVG, tag), attributes, children);
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/**
 * Give `parent` these children, changing the nodes that it has in place of replacing them. The
 * focus and any selected text then stay. Nodes are matched by `data-key`, or else in order.
 */
export function update(parent, ...children) {
  const present = [...parent.childNodes];
  const keyed = new Map(present.map((node) => [node.dataset?.key, node]));
  const unkeyed = present.filter((node) => !node.dataset?.key);
  const nodes = children.map((child) => {
    const wanted = typeof child === "string" ? new Text(child) : child;
    const old = wanted.dataset?.key ? keyed.get(wanted.dataset.key) : unkeyed.shift();
    return old?.nodeName === wanted.nodeName ? madeLike(old, wanted) : wanted;
  });
  for (const node of present) if (!nodes.includes(node)) node.remove();
  nodes.forEach((node, place) => {
    const there = parent.childNodes[place] ?? null;
    if (there !== node) parent.insertBefore(node, there);
  });
}

function madeLike(old, wanted) {
  if (old.isEqualNode(wanted)) return old;
  if (old instanceof Text) {
    old.data = wanted.data;
    return old;
  }
  for (const name of old.getAttributeNames()) if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of wanted.attributes) old.setAttribute(name, value);
  update(old, ...wanted.childNodes);
  return old;
}

export function badge(status) {
  return element("span", { class: "status", "data-status": status }, status);
}

export function aside(text) {
  return element("p", { class: "quiet" }, text);
}

export function moment(seconds) {
  const date = new Date(1000 * seconds);
  const today = date.toDateString() === new Date().toDateString();
  const text = today ? date.toLocaleTimeString() : date.toLocaleDateString();
  return element("time", { title: date.toLocaleString() }, text);
}

export function howMany(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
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
