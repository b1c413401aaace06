// Targets to start from. An example with a design asks for that design's spectrum.
import { post } from "../shared/api.js";
import { extent, rounded } from "../shared/format.js";
import { Target, responsesOf, valuesOf } from "./target.js";

const ABSORBER = [
  {
    name: "Two absorption peaks",
    design: { p: 360, w: 108, h1: 220, h2: 90, h3: 120 },
    bands: [{ start: 518, end: 532, min: 0.8 }, { start: 610, end: 700, max: 0.2 }],
  },
  { name: "A narrow ridge", design: { p: 390, w: 70, h1: 260, h2: 50, h3: 100 } },
  {
    name: "Absorb green, reflect red",
    bands: [{ start: 530, end: 550, min: 0.7 }, { start: 640, end: 700, max: 0.25 }],
  },
];

export function examplesFor({ problem, scaling }) {
  const [low, high] = extent(problem.axis);
  const middle = {
    start: rounded(low + 0.45 * (high - low)),
    end: rounded(low + 0.55 * (high - low)),
    response: problem.responses[0],
  };
  const midRange = problem.parameters.map((each) => [each.name, (each.low + each.high) / 2]);
  const level = scaling.mean + scaling.spread;
  const min = rounded(problem.quantity === "other" ? level : Math.min(level, 0.95), 2);
  return [
    ...(problem.id === "absorber" ? ABSORBER : []),
    { name: "High in the middle", bands: [{ ...middle, min }] },
    { name: "The mid-range design", design: Object.fromEntries(midRange) },
  ];
}

export async function targetOf({ design, bands = [] }, { id, problem }) {
  const target = new Target(problem.axis, problem.axis_unit);
  target.bands = structuredClone(bands);
  if (design) {
    const { spectrum } = await post("/v1/spectra", { model: id, design });
    for (const name of responsesOf(problem)) target.curves.set(name, valuesOf(spectrum, name));
  }
  return target;
}
