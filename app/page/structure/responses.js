// The editor of what is observed.
import { h } from "../core/dom.js";
import { look } from "../core/looks.js";
import { button, menu, numberField } from "../shared/fields.js";
import { words } from "../shared/format.js";
import { POLARIZATIONS } from "./light.js";
import { responseNames } from "./problem.js";
import { pairOf } from "./sizes.js";

const PURE = ["TM", "TE", "left", "right"];
const QUANTITIES = [
  "reflectance",
  "transmittance",
  "absorbance",
  "reflection_phase",
  "transmission_phase",
];

export function responseFields(editor) {
  const { inputs } = editor.study;
  const responses = inputs.as(
    ({ structure }) => structure.responses,
    (list) => withResponses(inputs.value, list),
  );
  const unused = QUANTITIES.find(
    (quantity) => !responses.value.some((each) => each.quantity === quantity),
  );
  const names = responseNames(responses.value);
  return h(
    "div.stack",
    responses.map((response, index) =>
      oneResponse(editor, response, { name: names[index], index, isOnly: names.length === 1 }),
    ),
    h(
      "div.row",
      button("+ Response", () => responses.push({ quantity: unused ?? "reflectance" }), {
        class: "link",
      }),
    ),
  );
}

/** A response's name follows from what it is, so its bands and its curve follow that name. */
function withResponses(inputs, responses) {
  const before = inputs.structure.responses;
  const [oldNames, names] = [before, responses].map(responseNames);
  const placeOf = (index) =>
    before.length > responses.length ? responses.indexOf(before[index]) : index;
  const renamed = (name) => names[placeOf(oldNames.indexOf(name))];
  const { bands, curves } = inputs.target;
  const target = {
    ...inputs.target,
    bands: bands
      .map((band) => ({ ...band, response: renamed(band.response) }))
      .filter(({ response }) => response),
    curves: Object.fromEntries(
      Object.entries(curves)
        .map(([name, curve]) => [renamed(name), curve])
        .filter(([name]) => name),
    ),
  };
  return { ...inputs, target, structure: { ...inputs.structure, responses } };
}

function oneResponse(editor, response, { name, index, isOnly }) {
  const isOpen = look(`response ${index}`);
  // An order and an analyzer are of light that leaves, and a layer is of light that does not.
  const quantity = response.as(
    (value) => value.quantity,
    (chosen) => ({
      ...response.value,
      quantity: chosen,
      ...(chosen === "absorbance"
        ? { order: undefined, analyzer: undefined }
        : { layer: undefined }),
    }),
  );
  return h(
    "div.layer",
    { "data-field": `observe.${name}` },
    h(
      "div.row",
      menu(
        "",
        quantity,
        QUANTITIES.map((each) => [each, words(each)]),
        { "aria-label": "Quantity" },
      ),
      h("strong", name),
      button(isOpen.value ? "Less" : "More", () => isOpen.set(!isOpen.value), { class: "link" }),
      h(
        "span.ordering",
        button("✕", response.remove, {
          "aria-label": "Remove response",
          class: "danger",
          disabled: isOnly,
        }),
      ),
    ),
    isOpen.value && overrides(editor, response, `observe.${name}`),
  );
}

function overrides({ structure, size }, response, path) {
  const [m, n] = pairOf(response.at("order"), 0);
  const choose = (label, name, unset, choices) =>
    menu(label, response.at(name), [[undefined, unset], ...choices], {
      field: `${path}.${name}`,
      name,
    });
  const angle = (label, name, stem) =>
    size(label, response.at(name), { field: `${path}.${name}`, stem, placeholder: "the light's" });
  const whole = { step: 1, placeholder: response.value.quantity.endsWith("phase") ? 0 : "all" };
  return h(
    "div.fields.three",
    response.value.quantity === "absorbance"
      ? numberField("In layer (top is 0)", response.at("layer"), {
          ...whole,
          min: 0,
          name: "layer",
        })
      : [
          numberField("Order m", m, { ...whole, name: "order" }),
          numberField("Order n", n, { step: 1 }),
          choose("Analyzer", "analyzer", "none", PURE),
        ],
    choose("Polarization", "polarization", "the light's", POLARIZATIONS),
    structure.value.axisUnit !== "deg" && angle("Angle (°)", "angle_deg", "angle"),
    angle("Azimuth (°)", "phi_deg", "phi"),
    choose("Lit from", "lit_from", "the light's", ["above", "below"]),
  );
}
