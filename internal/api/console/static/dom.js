// Builds and updates elements. Strings only ever become text nodes or attribute values.

/** @typedef {Node | string | false | null | undefined | Child[]} Child */

/** @param {Child[]} children */
const present = (children) => children.flat(Infinity).filter(Boolean);

/**
 * Makes an element from "tag.class.class". An attribute that is a function is a
 * handler, such as onclick, and one that is false or missing is left out.
 * @param {string} spec
 * @param {Record<string, unknown>} [attributes]
 * @param {...Child} children
 */
export function h(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = tag === "svg" || tag === "polyline"
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

/**
 * Replaces an element's children.
 * @param {Element} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...present(children));
}

/**
 * Makes an element's children equal to those given, but keeps the nodes that are
 * there, so that focus, selection and animation outlive a refresh. A node with a
 * data-key is reused only for that key: a focused button never changes its sink.
 * Of the handlers, only onclick is carried over.
 * @param {Element} parent
 * @param {...Child} children
 */
export function patch(parent, ...children) {
  const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;
  const unused = Map.groupBy(parent.childNodes, identity);
  const nodes = present(children).map((child) => {
    const next = typeof child === "string" ? new Text(child) : child;
    const old = unused.get(identity(next))?.shift();
    if (old) become(old, next);
    return old ?? next;
  });
  for (const node of [...unused.values()].flat()) node.remove();
  nodes.forEach((node, i) => {
    if (parent.childNodes[i] !== node) parent.insertBefore(node, parent.childNodes[i] ?? null);
  });
}

function become(old, next) {
  if (old instanceof Text) {
    if (old.data !== next.data) old.data = next.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!next.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  old.onclick = next.onclick;
  patch(old, ...next.childNodes);
}
