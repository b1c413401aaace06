// What the Structure and Design views share: from a problem and a target, all that follows.
import { solving } from "../core/jobs.js";
import { Query } from "../core/query.js";
import { mapValues, own, pick } from "../core/values.js";
import { number, symbol } from "../shared/format.js";
import { measuredOf } from "./measured.js";
import { axisOf, responsesOf } from "./responses.js";
import { curveFields, hasLimit, inUnit } from "./target.js";

/** The inputs that both views have, beside their `target`. */
export const STUDY_INPUTS = {
  file: null,
  values: {}, // The user's own design.
  chosen: 0, // The candidate that is shown in its place, or null.
  fixed: {},
  search: { top_k: 4 },
  sigmaPercent: 1,
  scale: "whole",
};

export const spectrumQuery = (options) => new Query(solving("spectra"), options);

/** `source` names the problem in a request, and `stated` is a cursor at the target. */
export function studyOf(inputs, problem, source, stated) {
  const [axis, responses] = [axisOf(problem), responsesOf(problem)];
  const target = stated.as(
    (value) => inUnit(value, axis.unit),
    (value) => value,
  );
  const measured = measuredOf(inputs.at("file"), responses, axis.unit);
  const names = problem.parameters.map(({ name }) => name);
  const study = {
    inputs,
    problem,
    axis,
    responses,
    names,
    target,
    measured,
    tool: inputs.at("tool"),
    curves: { ...target.value.curves, ...measured.curves },
    bands: target.value.bands.filter(hasLimit),
    fixed: pick(inputs.value.fixed, names),
    /** The fields that every request has. */
    common: { ...source, axis_unit: axis.unit },
  };
  return { ...study, searchBody: searchBody(study) };
}

function searchBody({ inputs, common, responses, target, curves, bands, measured, fixed }) {
  const curve = curveFields(
    curves,
    responses.map(({ name }) => name),
  );
  const { grid, ...settings } = inputs.value.search;
  const bounds = mapValues(fixed, (value) => [value, value]);
  const body = { ...common, ...settings, bounds, ...curve };
  // A made device is on no grid, and has no bands to meet.
  if (measured.isFitted) return { ...body, measurement: {} };
  const resonances = target.value.resonances.map(({ centre, least, most }) => ({
    centre,
    width: (least ?? most) && [least, most],
  }));
  const isEmpty = !curve.spectrum && !bands.length && !resonances.length;
  return isEmpty ? null : { ...body, grid: grid || undefined, bands, resonances };
}

/** Adds the design that is shown: the chosen one of these candidates, or else the user's own. */
export function withDesign(study, candidates = []) {
  const { values, chosen } = study.inputs.value;
  const index = chosen === null ? -1 : Math.min(chosen, candidates.length - 1);
  const known = { ...values, ...candidates[index]?.design, ...study.fixed };
  const entries = study.problem.parameters.map(({ name, low, high }) => [
    name,
    own(known, name) ?? (low + high) / 2,
  ]);
  const isCandidate =
    index >= 0 && entries.every(([name, value]) => candidates[index].design[name] === value);
  return { ...study, design: Object.fromEntries(entries), chosen: isCandidate ? index : null };
}

/** Says which of the design's values are not multiples of the grid. */
export function offGrid({ inputs, problem, design, measured }) {
  const { grid } = inputs.value.search;
  if (!(grid > 0) || measured.isFitted) return [];
  const isOff = ({ name }) =>
    Math.abs(design[name] / grid - Math.round(design[name] / grid)) > 1e-6;
  return problem.parameters
    .filter(isOff)
    .map(
      ({ name, unit }) =>
        `${name} = ${number(design[name], 5)} ${symbol(unit)} is off the grid of ${number(grid)}`,
    );
}
