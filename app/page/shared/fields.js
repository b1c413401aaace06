// Controls that show a cursor's value and edit it. `field` is the path that its refusals have.
import { h } from "../core/dom.js";

const labelled = (label, { field, wide }, control) =>
  h("label", { "data-field": field, class: wide && "wide" }, h("span", label), control);

export const button = (text, onclick, props = {}) =>
  h("button", { type: "button", onclick, ...props }, text);

/** An empty field is undefined, which JSON leaves out, so the service's default applies. */
export function numberInput(cursor, props) {
  const oninput = ({ target }) => cursor.set(target.value ? target.valueAsNumber : undefined);
  return h("input", { type: "number", step: "any", value: cursor.value, oninput, ...props });
}

export const numberField = (label, cursor, { field, wide, ...props } = {}) =>
  labelled(label, { field, wide }, numberInput(cursor, props));

export function textField(label, cursor, { field, wide, tag = "input", ...props } = {}) {
  const oninput = ({ target }) => cursor.set(target.value || undefined);
  const settings = { value: cursor.value, oninput, spellcheck: "false", autocapitalize: "off" };
  return labelled(label, { field, wide }, h(tag, { ...settings, ...props }));
}

/** An option is a text, or [value, text]. A value that is not among them is still shown. */
export function menu(label, cursor, options, { field, wide, ...props } = {}) {
  const pairs = options.map((each) => (Array.isArray(each) ? each : [each, each]));
  if (!pairs.some(([value]) => value === cursor.value)) {
    pairs.unshift([cursor.value, cursor.value ?? "Choose…"]);
  }
  const onchange = ({ target }) => cursor.set(pairs[target.selectedIndex][0]);
  const choices = pairs.map(([value, text]) => h("option", { value }, text));
  const select = h("select", { value: cursor.value, onchange, ...props }, choices);
  return labelled(label, { field, wide }, select);
}

export function checkbox(label, cursor, { field, ...props } = {}) {
  const onchange = ({ target }) => cursor.set(target.checked || undefined);
  const box = h("input", { type: "checkbox", checked: Boolean(cursor.value), onchange, ...props });
  return h("label.check", { "data-field": field }, box, label);
}

/** Radio buttons in one strip, for {value: text}. */
export function segments(name, cursor, options) {
  const choices = Object.entries(options).map(([value, text]) => {
    const [checked, onchange] = [value === cursor.value, () => cursor.set(value)];
    return h("label", h("input", { type: "radio", name, value, checked, onchange }), text);
  });
  return h("fieldset.segments", { "aria-label": name }, choices);
}

/** Calls back with the list of the files that are chosen. */
export function fileButton(text, take, { kind = "button", field, ...props } = {}) {
  function onchange({ target }) {
    if (target.files.length) take([...target.files]);
    target.value = ""; // Lets the same file be chosen again.
  }
  const input = h("input", { type: "file", onchange, ...props });
  return h("label", { class: kind, "data-field": field }, text, input);
}

/** The properties that let files be dropped on an element. */
export const dropping = (take) => ({
  ondragover(event) {
    event.preventDefault();
    event.currentTarget.toggleAttribute("data-dropping", true);
  },
  ondragleave: (event) => event.currentTarget.removeAttribute("data-dropping"),
  ondrop(event) {
    event.preventDefault();
    event.currentTarget.removeAttribute("data-dropping");
    if (event.dataTransfer.files.length) take([...event.dataTransfer.files]);
  },
});

/** A button that runs a query. It is disabled with no request, and while that one runs. */
export function runButton(text, query, request, props = {}) {
  const disabled = !request || query.read(request).isBusy;
  return button(text, () => query.run(request), { disabled, ...props });
}
