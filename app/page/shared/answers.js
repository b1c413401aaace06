// The fields that settle what a file leaves open. The service's questions come first.
import { h } from "../core/dom.js";
import { look } from "../core/looks.js";
import { checkbox, menu, numberField, textField } from "./fields.js";
import { words } from "./format.js";

const QUANTITIES = [
  "absorbance",
  "reflectance",
  "transmittance",
  "reflection_phase",
  "transmission_phase",
  "other",
];
const SCALES = ["fraction", "percent", "dB", "amplitude", "optical_density", "negative_fraction"];
const choice = (field, text, choices) => ({ field, text, kind: "choice", choices });
const plain = (field, text, kind) => ({ field, text, kind, choices: [] });
/** What a user may correct without being asked. They are in the form of the service's prompts. */
const CORRECTIONS = [
  choice("quantity", "Quantity to read", [...QUANTITIES, "all"]),
  choice("holds", "The values are", QUANTITIES),
  choice("scale", "Scale", SCALES),
  plain("axis_unit", "Axis unit", "text"),
  plain("reflectance", "Constant R", "number"),
  plain("transmittance", "Constant T", "number"),
  plain("axis_start", "Axis start", "number"),
  plain("axis_stop", "Axis stop", "number"),
  plain("axis_column", "Axis column", "text"),
  plain("port", "Lit port", "text"),
  plain("columns", "Responses (a; b)", "choices"),
  plain("parameters", "Parameters (a; b)", "choices"),
  plain("conditions", "Conditions (a; b)", "choices"),
  choice("runs_in", "Runs are in", ["rows", "columns"]),
  choice("phase_unit", "Phase unit", ["deg", "rad"]),
  choice("time_convention", "Time convention", ["exp(-iwt)", "exp(+jwt)"]),
  choice("mask_marks", "A mask marks", ["good", "bad"]),
  plain("encoding", "Text encoding", "text"),
];
const askedOf = new WeakMap();

/** An answered question stays in its place for as long as `file` is the same value. */
export function answerFields(answers, prompts, { file, without = [] }) {
  const asked = askedOf.get(file) ?? new Map();
  askedOf.set(file, asked);
  for (const prompt of prompts) asked.set(prompt.field, prompt);
  if (asked.has("axis_start"))
    asked.set("axis_stop", asked.get("axis_stop") ?? plain("axis_stop", "Axis stop", "number"));
  const questions = [...asked.values()].map((prompt) => {
    const isOpen = prompts.some(({ field }) => field === prompt.field);
    return h(
      "div.wide",
      { key: prompt.field, class: isOpen && "question" },
      fieldFor(prompt, answers, "Choose…"),
    );
  });
  const others = CORRECTIONS.filter(({ field }) => !asked.has(field) && !without.includes(field));
  const isOpen = look("corrections");
  const ontoggle = ({ target }) => isOpen.set(target.open);
  return [
    questions.length > 0 && h("div.fields", questions),
    h(
      "details",
      { ontoggle },
      h("summary", "Correct the reading"),
      isOpen.value &&
        h(
          "div.fields",
          others.map((prompt) => fieldFor(prompt, answers, "from the file")),
        ),
    ),
  ];
}

function fieldFor({ field, text, kind, choices }, answers, unanswered) {
  const [cursor, label, props] = [
    answers.at(field),
    text.replaceAll("`", ""),
    { field, name: field },
  ];
  if (kind === "number") return numberField(label, cursor, props);
  if (kind === "choice")
    return menu(
      label,
      cursor,
      [[undefined, unanswered], ...choices.map((x) => [x, words(x)])],
      props,
    );
  if (kind !== "choices") return textField(label, cursor, props);
  if (choices.length)
    return h(
      "div.row",
      { "data-field": field },
      label,
      choices.map((name) => checkbox(name, membership(cursor, name))),
    );
  const names = (typed) =>
    typed
      ?.split(";")
      .map((name) => name.trim())
      .filter(Boolean);
  return textField(
    label,
    cursor.as((list) => list?.join("; "), names),
    props,
  );
}

/** A cursor at whether a list holds an item. */
export const membership = (list, item) =>
  list.as(
    (items) => Boolean(items?.includes(item)),
    (isIn) => [...(list.value ?? []).filter((each) => each !== item), ...(isIn ? [item] : [])],
  );
