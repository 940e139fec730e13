// Builds elements. Strings always become text nodes, so nothing that a job says can become markup.

export type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | (() => void)>;

function nodesOf(child: Child): Node[] {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (!child) return [];
  return [typeof child === "string" ? document.createTextNode(child) : child];
}

function setAttribute(element: HTMLElement | SVGElement, name: string, value: string): void {
  // The content security policy allows a style only through the object model.
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}

function build<T extends HTMLElement | SVGElement>(element: T, attributes: Attributes, children: Child[]): T {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.onclick = value;
    else if (value !== undefined && value !== false) setAttribute(element, name, value === true ? "" : String(value));
  }
  element.append(...nodesOf(children));
  return element;
}

/** A string for `attributes` is the class. The only handler is `onclick`. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes | string = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const named = typeof attributes === "string" ? { class: attributes || undefined } : attributes;
  return build(document.createElement(tag), named, children);
}

export function svg(tag: keyof SVGElementTagNameMap, attributes: Attributes, ...children: Child[]): SVGElement {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function isElement(node: Node): node is HTMLElement | SVGElement {
  return node instanceof HTMLElement || node instanceof SVGElement;
}

function patch(old: Node, wanted: Node): void {
  if (!isElement(old) || !isElement(wanted)) {
    if (old.nodeValue !== wanted.nodeValue) old.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (old.getAttribute(name) !== value) setAttribute(old, name, value);
  }
  old.onclick = wanted.onclick;
  fill(old, [...wanted.childNodes]);
}

/**
 * Makes `parent` show `children`, changing only what differs, so that focus, selection and a click under way
 * survive an update. The children are models: keep no reference to them.
 */
export function fill(parent: Element, ...children: Child[]): void {
  const wanted = nodesOf(children);
  const present = [...parent.childNodes];
  for (const [index, node] of wanted.entries()) {
    const old = present[index];
    if (!old) parent.append(node);
    else if (old.nodeName === node.nodeName) patch(old, node);
    else old.replaceWith(node);
  }
  for (const surplus of present.slice(wanted.length)) surplus.remove();
}
