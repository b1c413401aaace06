// A slider for each free parameter, with its densities, its exact value and a box that fixes it.
import { byId, element, fill, svg } from "../shared/dom.js";
import { number, rounded, withUnit } from "../shared/format.js";
import { densityCurves } from "./densities.js";

const STEPS = 400;

export class Sliders {
  #rows;

  constructor(parameters, { onMove, onFix }) {
    this.#rows = parameters.map((parameter) => makeRow(parameter, onMove, onFix));
    fill(
      byId("sliders"),
      this.#rows.map((row) => row.whole),
    );
  }

  get design() {
    return Object.fromEntries(this.#rows.map((row) => [row.parameter.name, row.value]));
  }

  /** Keeps every digit, so that a mask or a yield is of the candidate exactly as returned. */
  set design(design) {
    for (const row of this.#rows) row.set(design[row.parameter.name]);
  }

  get bounds() {
    const fixed = this.#rows.filter((row) => row.fix.checked);
    return Object.fromEntries(
      fixed.map(({ parameter, value }) => [parameter.name, [value, value]]),
    );
  }

  showDensities(candidates) {
    for (const row of this.#rows) fill(row.densities, densityCurves(row.parameter, candidates));
  }
}

function makeRow(parameter, onMove, onFix) {
  const { name, unit, low, high } = parameter;
  const label = withUnit(name, unit);
  const range = { min: low, max: high, step: (high - low) / STEPS };
  const slider = element("input", { type: "range", ariaLabel: label, ...range });
  const exact = element("input", { type: "number", step: "any", ariaLabel: `Value of ${label}` });
  const fix = element("input", { type: "checkbox", ariaLabel: `Fix ${name}`, onchange: onFix });
  const densities = svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" });
  const ends = [low, high].map((end) => element("span", {}, number(end, 4)));
  const whole = element(
    "div",
    { className: "slider", dataset: { field: `design.${name} bounds.${name}` } },
    element("span", {}, label),
    element("label", { title: "Search with this value fixed" }, fix, "fix"),
    element("div", {}, densities, slider, element("div", { className: "ends" }, ends)),
    exact,
  );
  const row = { parameter, whole, fix, densities };
  row.set = (value) => {
    row.value = slider.value = value;
    exact.value = rounded(value, 5);
  };
  slider.oninput = () => {
    row.set(Math.min(Math.max(slider.valueAsNumber, low), high));
    onMove();
  };
  exact.onchange = () => {
    row.set(exact.value === "" ? row.value : exact.valueAsNumber);
    onMove();
  };
  row.set((low + high) / 2);
  return row;
}
