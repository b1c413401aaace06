// Builds elements. Strings only ever become text nodes, so users' text is never read as markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat().filter((child) => child != null && child !== false);

/** Makes an element with these properties. Children that are null or false are left out. */
export function element(tag, { dataset, ...properties } = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  Object.assign(made.dataset, dataset);
  made.append(...present(children));
  return made;
}

export function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  made.append(...present(children));
  return setAttributes(made, attributes);
}

export function setAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, value);
  return target;
}

export const fill = (parent, ...children) => parent.replaceChildren(...present(children));
export const hint = (text) => element("p", { className: "hint" }, text);
export const badge = (text, kind) => element("span", { className: `badge ${kind}` }, text);
const cells = (tag, contents, properties) =>
  contents.filter((each) => each !== false).map((each) => element(tag, properties, each));
/** A cell that is false is left out, as is such a heading of a table. */
export const row = (contents) => element("tr", {}, cells("td", contents));
export const swatch = (colour, opacity = 1) =>
  element("span", { className: "swatch", style: `background: ${colour}; opacity: ${opacity}` });
export const chosen = (group) => group.querySelector(":checked").value;

/** An empty field gives undefined, which JSON leaves out, so the service's default applies. */
export const numberIn = (input) => (input.value === "" ? undefined : input.valueAsNumber);

export function table(headings, rows) {
  const head = element("tr", {}, cells("th", headings, { scope: "col" }));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, rows));
}

/** Lists [term, text] pairs, without those whose text is empty. */
export function facts(pairs) {
  const entries = pairs
    .filter(([, text]) => text)
    .flatMap(([term, text]) => [element("dt", {}, term), element("dd", {}, text)]);
  return element("dl", { className: "facts" }, entries);
}

export const tile = (value, caption) => element("div", {}, element("strong", {}, value), caption);

/** Sets a menu's [value, text] options, and keeps its choice if that is still among them. */
export function setOptions(select, options, wanted = select.value) {
  fill(
    select,
    options.map(([value, text]) => new Option(text, value)),
  );
  if (options.some(([value]) => value === wanted)) select.value = wanted;
}

/** Calls back with a file that is chosen in the input, or dropped on the area. */
export function onFile(input, area, take) {
  input.onchange = () => {
    if (input.files.length) take(input.files[0]);
    input.value = ""; // Lets the same file be chosen again.
  };
  area.ondragover = (event) => {
    event.preventDefault();
    area.classList.add("is-dropping");
  };
  area.ondragleave = () => area.classList.remove("is-dropping");
  area.ondrop = (event) => {
    event.preventDefault();
    area.classList.remove("is-dropping");
    if (event.dataTransfer.files.length) take(event.dataTransfer.files[0]);
  };
}
