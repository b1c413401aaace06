// The shown design: its pictures, a slider for each parameter, the rules it breaks, and its mask.
import { h } from "../core/dom.js";
import { download } from "../core/files.js";
import { Query } from "../core/query.js";
import { Cursor, clamp } from "../core/values.js";
import { pictures } from "../drawing/pictures.js";
import { roundStep } from "../plots/scales.js";
import { card, fading, warnings } from "../shared/cards.js";
import { checkbox, numberInput, runButton } from "../shared/fields.js";
import { number, rounded, withUnit } from "../shared/format.js";
import { hint } from "../shared/parts.js";
import { readable } from "../shared/units.js";
import { densityCurves } from "./densities.js";
import { offGrid } from "./study.js";

const STEPS = 400;
const masks = new Query(download);

/** `rangeOf(parameter)` gives a cursor at its {low, high}, if those can be edited. */
export function geometryCard(study, { results = [], rangeOf } = {}) {
  const { problem, design, chosen, spectrum, common } = study;
  const hasMask = problem.simulator?.period_nm != null;
  const mask = {
    path: "/v1/layouts",
    body: { model: common.model, problem: common.problem, design },
  };
  const broken = [...(spectrum.current?.violations ?? []), ...offGrid(study)];
  const tools = [
    h(
      "span.hint",
      { id: "design-source" },
      chosen === null ? "Your design" : `Candidate ${chosen + 1}`,
    ),
    hasMask && runButton("GDS", masks, mask),
  ];
  return card(
    { id: "geometry", title: "Geometry", tools, results: [...results, masks.read(mask)] },
    pictures(problem, design),
    problem.parameters.map((parameter, index) =>
      slider(study, parameter, index, rangeOf?.(parameter)),
    ),
    hasDensities(study) &&
      hint("Above each slider: the densities Π · N(μ, σ), and the candidates' ticks."),
    broken.length > 0 && warnings([`This design breaks your rules: ${broken.join("; ")}.`]),
  );
}

const hasDensities = ({ proposal }) => proposal.value?.candidates.some(({ pi }) => pi != null);

function slider(study, parameter, index, range) {
  const { inputs, design, fixed, proposal } = study;
  const { name, low, high } = parameter;
  const { unit, factor } = readable(parameter.unit, Math.max(Math.abs(low), Math.abs(high)));
  const [label, isFixed] = [withUnit(name, unit), Object.hasOwn(fixed, name)];
  // Moving one value makes the whole design the user's own, so that no answer replaces any of it.
  function set(value) {
    if (isFixed) inputs.at("fixed").at(name).set(value);
    else
      inputs.merge({ values: { ...inputs.value.values, ...design, [name]: value }, chosen: null });
  }
  const typed = new Cursor(rounded(design[name] * factor, 5), (change) => {
    if (change() !== undefined) set(rounded(change() / factor, 14));
  });
  const fix = inputs
    .at("fixed")
    .at(name)
    .as(
      () => isFixed,
      (is) => (is ? design[name] : undefined),
    );
  const step = high > low ? roundStep((high - low) / STEPS) : 1;
  const [min, max] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)].map((n) =>
    rounded(n * step, 12),
  );
  const oninput = ({ target }) => set(clamp(target.valueAsNumber, low, high));
  const end = (side) =>
    range
      ? numberInput(range.at(side), { "aria-label": `${side} end of ${label}` })
      : h("span", number(parameter[side] * factor, 4));
  return h(
    "div.slider",
    {
      key: name,
      class: hasDensities(study) && "tall",
      "data-field": [`design.${name}`, `bounds.${name}`, `parameters[${index}]`],
    },
    h("span", label),
    checkbox("fix", fix, { "aria-label": `Fix ${name}`, title: "Search with this value fixed" }),
    h(
      "div",
      h(
        "svg",
        { viewBox: "0 0 1 1", preserveAspectRatio: "none", ...fading(proposal) },
        densityCurves(parameter, proposal.value?.candidates ?? []),
      ),
      h("input", {
        type: "range",
        "aria-label": label,
        min,
        max,
        step,
        value: design[name],
        oninput,
      }),
      h("div.ends", end("low"), end("high")),
    ),
    numberInput(typed, { "aria-label": `Value of ${label}` }),
  );
}
