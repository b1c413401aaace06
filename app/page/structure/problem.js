// Between the Structure view's inputs and a problem as the API takes it.
import { extent, mapValues, own, range } from "../core/values.js";
import { emptyTarget } from "../design/target.js";
import { namesIn } from "../drawing/expressions.js";
import { rounded } from "../shared/format.js";
import { GALLERY } from "./gallery.js";

const SYMBOLS = {
  absorbance: "A",
  reflectance: "R",
  transmittance: "T",
  reflection_phase: "φr",
  transmission_phase: "φt",
};
const USUAL_RANGES = {
  nm: { low: 50, high: 200 },
  deg: { low: 0, high: 60 },
  "": { low: 1.3, high: 2.5 },
};
const MOST_POINTS = 10_001;

/** The inputs for an entry of the gallery. */
export function inputsOfExample(example) {
  const {
    simulator,
    parameters = {},
    axis,
    axisUnit = "nm",
    responses,
    bands = [],
    resonances = [],
    scale = "whole",
  } = GALLERY[example];
  return {
    example,
    structure: {
      simulator,
      axis,
      axisUnit,
      responses,
      ranges: mapValues(parameters, ([low, , high]) => ({ low, high })),
    },
    values: mapValues(parameters, ([, value]) => value),
    target: { ...emptyTarget(axisUnit), bands, resonances },
    scale,
  };
}

/** The inputs for a stored problem. Its axis becomes evenly spaced. */
export function inputsOfProblem({
  simulator: { observe, ...simulator },
  axis,
  axis_unit,
  quantity,
  parameters,
  constraints,
}) {
  const [start, stop] = extent(axis);
  const structure = {
    simulator,
    axis: { start, stop, points: axis.length },
    axisUnit: axis_unit,
    responses: observe ? Object.values(observe) : [{ quantity }],
    ranges: Object.fromEntries(parameters.map(({ name, low, high }) => [name, { low, high }])),
    constraints,
  };
  const withoutNulls = JSON.parse(JSON.stringify(structure, (_, value) => value ?? undefined));
  return {
    example: null,
    structure: withoutNulls,
    values: {},
    target: emptyTarget(axis_unit),
    scale: "whole",
  };
}

/** A response is named by what it is, as in `T(-1) TE 30°`. */
export function responseNames(responses) {
  const names = responses.map(
    ({ quantity, order, layer, polarization, analyzer, angle_deg, phi_deg, lit_from }) => {
      const parts = [
        SYMBOLS[quantity] + (order == null ? "" : `(${order})`),
        layer != null && `in layer ${layer}`,
        polarization,
        analyzer && `to ${analyzer}`,
        angle_deg != null && `${angle_deg}°`,
        phi_deg != null && `φ ${phi_deg}°`,
        lit_from && `from ${lit_from}`,
      ];
      return parts.filter(Boolean).join(" ");
    },
  );
  return names.map((name, index) => (names.indexOf(name) < index ? `${name} #${index + 1}` : name));
}

/** A field holds expressions if its name ends in a unit, or if it is an index. */
function* expressionsIn(part, unit = null) {
  if (typeof part === "string" && unit !== null) yield { expression: part, unit };
  if (typeof part !== "object" || part === null) return;
  for (const [key, value] of Object.entries(part)) {
    const ownUnit = ["n", "k"].includes(key) ? "" : (key.match(/_(nm|deg)$/)?.[1] ?? null);
    yield* expressionsIn(value, Array.isArray(part) ? unit : ownUnit);
  }
}

/** Every name that the structure uses is a parameter. Until it has a range, it has a usual one. */
export function parametersOf({ simulator, responses, ranges }) {
  const units = new Map();
  for (const { expression, unit } of expressionsIn([simulator, responses])) {
    const names = own(ranges, expression) ? [expression] : namesIn(expression);
    // Only a field that is the name itself tells its unit.
    for (const name of names)
      units.set(name, units.get(name) ?? (name === expression ? unit : null));
  }
  return [...units].map(([name, unit]) => ({
    name,
    unit: unit ?? "",
    ...USUAL_RANGES[unit ?? "nm"],
    ...own(ranges, name),
  }));
}

/** Returns the `definition` to send, and the `problem` as the service would describe it. */
export function problemOf(structure) {
  const { axis, axisUnit, responses, constraints = [] } = structure;
  const [names, parameters] = [responseNames(responses), parametersOf(structure)];
  const observe = Object.fromEntries(names.map((name, index) => [name, responses[index]]));
  const wavelength_nm = axisUnit === "deg" ? structure.simulator.wavelength_nm : undefined;
  const simulator = { ...structure.simulator, wavelength_nm, observe };
  const isKnown = (name) => parameters.some((parameter) => parameter.name === name);
  const rules = constraints.filter(({ weights }) => Object.keys(weights).every(isKnown));
  const definition = {
    parameters,
    constraints: rules.length ? rules : undefined,
    axis,
    axis_unit: axisUnit,
    simulator,
  };
  const quantities = responses.map(({ quantity }) => quantity);
  return {
    definition,
    problem: { ...definition, axis: pointsOf(axis), links: [], responses: names, quantities },
  };
}

function pointsOf({ start = 0, stop = start, points = 101 }) {
  const count = Math.min(Math.max(Math.round(points), 2), MOST_POINTS);
  return range(count, (index) => rounded(start + ((stop - start) * index) / (count - 1), 12));
}
