// Describes elements as plain values, and brings the document into line with a description.
// Strings only ever become text nodes or attributes, so users' text is never read as markup.

const SVG = "http://www.w3.org/2000/svg";
const isProps = (value) => value?.constructor === Object && !("tag" in value);

/**
 * Describes an element, as in `h("p.hint", {id}, "text")`. The properties are optional.
 * Children may be nested lists, and those that are null, false or empty are left out.
 *
 * Properties are attributes, except for `on…` handlers, `value`, `checked` and these:
 * - `key` identifies an element among its siblings. By default its place does.
 * - `paint(element)` fills an element by other means, whenever an item of `from` changes.
 * - `measure(width)` is told the element's width.
 */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const { key, ...props } = isProps(rest[0]) ? rest.shift() : {};
  props.class = [...classes, props.class].filter(Boolean).join(" ") || undefined;
  return { tag, key, props, children: keyed(rest) };
}

/** An absent child keeps its place, so that its siblings stay the same elements. */
function keyed(children, prefix = "") {
  return children.flatMap((child, index) => {
    const place = `${prefix}/${index}`;
    if (Array.isArray(child)) return keyed(child, place);
    if (child == null || child === false || child === "") return [];
    const node = typeof child === "object" ? child : { tag: "#text", text: `${child}` };
    return [{ ...node, id: `${node.tag} ${node.key ?? place}` }];
  });
}

const shown = new WeakMap(); // Each element's description.
const measuring = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (contentRect.width) shown.get(target).props.measure?.(contentRect.width);
  }
});

/** Changes only what differs, so focus, selections and scrolling survive. */
export function render(parent, ...children) {
  patchChildren(parent, keyed(children));
}

function patchChildren(parent, children) {
  const wanted = new Set(children.map(({ id }) => id));
  const kept = new Map();
  for (const old of [...parent.childNodes]) {
    const id = shown.get(old)?.id;
    if (wanted.has(id)) kept.set(id, old);
    else old.remove();
  }
  let next = parent.firstChild;
  for (const child of children) {
    const node = kept.get(child.id) ?? create(child.tag, parent);
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
    patch(node, child);
  }
}

function create(tag, parent) {
  if (tag === "#text") return document.createTextNode("");
  const isSvg = tag === "svg" || parent.namespaceURI === SVG;
  return isSvg ? document.createElementNS(SVG, tag) : document.createElement(tag);
}

function patch(node, description) {
  const before = shown.get(node)?.props ?? {};
  shown.set(node, description);
  if (description.tag === "#text") {
    if (node.data !== description.text) node.data = description.text;
    return;
  }
  const { value, checked, paint, from, measure, ...plain } = description.props;
  for (const name of Object.keys({ ...before, ...plain })) {
    if (SPECIAL.has(name) || plain[name] === before[name]) continue;
    if (name.startsWith("on")) node[name] = plain[name] ?? null;
    else setAttribute(node, name, plain[name]);
  }
  if (measure && !before.measure) measuring.observe(node);
  if (!paint) patchChildren(node, description.children);
  else if (!before.from || from.some((each, index) => each !== before.from[index])) paint(node);
  if (checked !== undefined) node.checked = checked;
  if ("value" in description.props) setValue(node, `${value ?? ""}`);
}

const SPECIAL = new Set(["value", "checked", "paint", "from", "measure"]);

function setAttribute(node, name, value) {
  if (value == null || value === false) node.removeAttribute(name);
  else if (name === "style")
    node.style.cssText = value; // The page's policy refuses the attribute.
  else node.setAttribute(name, value);
}

let typedIn = null;
addEventListener("input", ({ target }) => (typedIn = isTextField(target) ? target : null), true);
addEventListener("focusout", () => (typedIn = null), true);

const isTextField = (node) => ["text", "number", "search", "textarea"].includes(node.type);

/** What is being typed is left alone. In a field about to be typed in, typing replaces it all. */
function setValue(node, text) {
  if (node === typedIn || `${node.value}` === text) return;
  node.value = text;
  if (node === document.activeElement && isTextField(node)) node.select();
}

let draw = () => {};
let isDue = false;

/** Draws the page again, once the present event has been handled. */
export function redraw() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    draw();
  });
}

/** Makes this function's description the content of an element, now and at every `redraw`. */
export function mount(root, describe) {
  draw = () => render(root, describe());
  redraw();
}
