// A field for a length, an angle or an index: a number, a parameter, or arithmetic of those.
import { h } from "../core/dom.js";
import { evaluate } from "../drawing/expressions.js";
import { button, textField } from "../shared/fields.js";
import { rounded } from "../shared/format.js";

const parsed = (text) =>
  text?.trim() ? ([Number(text)].find(Number.isFinite) ?? text.trim()) : undefined;

/** Returns the function that makes a study's fields. `stem` starts a new parameter's name. */
export const sizeFields =
  (study) =>
  (label, cursor, { field, stem, placeholder }) => {
    const { inputs, design, names } = study;
    const isVaried = typeof cursor.value === "string";
    function vary() {
      const value = cursor.value ?? placeholder;
      const name = ["", ...names.keys(), names.length]
        .map((n) => stem + (n === "" ? "" : n + 2))
        .find((each) => !names.includes(each));
      inputs.at("structure").at("ranges").at(name).set(rangeAround(value, field));
      inputs.merge({ values: { ...design, [name]: value }, chosen: null });
      cursor.set(name);
    }
    const freeze = () =>
      cursor.set(
        [evaluate(cursor.value, design)].filter(Number.isFinite).map((x) => rounded(x, 5))[0],
      );
    const title = isVaried ? "Make it a number again" : "Make it a parameter, with a range";
    const disabled = !isVaried && typeof (cursor.value ?? placeholder) !== "number";
    return h(
      "div.size",
      { "data-field": field },
      textField(
        label,
        cursor.as((value) => value, parsed),
        { placeholder, name: field.split(".").at(-1) },
      ),
      button("↔", isVaried ? freeze : vary, {
        title,
        disabled,
        "aria-label": `Vary ${label}`,
        "aria-pressed": `${isVaried}`,
      }),
    );
  };

function rangeAround(value, field) {
  const reach = field.endsWith("_deg")
    ? 10
    : field.endsWith(".n")
      ? 0.2
      : Math.abs(value) / 2 || 50;
  const low = field.endsWith(".k") ? 0 : value - reach;
  return {
    low: rounded(low, 3),
    high: rounded(field.endsWith(".k") && !value ? 0.1 : value + reach, 3),
  };
}

/** Cursors at both parts of a value that is one number, or [x, y]. */
export function pairOf(cursor, firstByDefault) {
  const pair = cursor.as(
    (value) => ({ x: [value].flat()[0], y: [value].flat()[1] }),
    ({ x, y }) => (y === undefined ? x : [x ?? firstByDefault, y]),
  );
  return [pair.at("x"), pair.at("y")];
}
