// Building elements. A string always becomes a text node, never markup.

/** `tags.p({ class: "muted" }, "text", child)`. The attributes may be left out. */
export const tags = new Proxy(
  {},
  {
    get:
      (_, name) =>
      (...parts) =>
        element(name, parts),
  },
);

/** Replace a node's children. Arrays are flattened; null, undefined and false are left out. */
export function fill(node, ...children) {
  const shown = children.flat(Infinity).filter((child) => child != null && child !== false);
  node.replaceChildren();
  for (const child of shown) node.append(child);
  return node;
}

function element(name, parts) {
  const node = document.createElement(name);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) node.style.setProperty(key, value);
    else if (value != null && value !== false) node.setAttribute(key, value === true ? "" : value);
  }
  return fill(node, parts);
}

/** `show(work)` fills `node` with what `work` returns or throws, unless a later call came. */
export function showLatest(node) {
  let latest;
  return async (work) => {
    const turn = (latest = Symbol());
    node.classList.add("stale");
    const content = await work().catch(problem);
    if (turn !== latest) return;
    fill(node, content).classList.remove("stale");
  };
}

export function problem(error) {
  if (error.name === "AbortError") return null;
  if (error.name !== "ApiError") reportError(error);
  return tags.p({ class: "notice error", role: "alert" }, error.message);
}
