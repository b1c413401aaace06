// Targets to start from. An example with a design asks for that design's spectrum.
import { post } from "../shared/api.js";
import { extent, rounded } from "../shared/format.js";
import { Target, responsesOf, valuesOf } from "./target.js";

// Quite different designs give this spectrum, so the mixture shows several components.
const BLUE_PEAK = { p: 340, w: 80, h1: 255, h2: 110, h3: 95 };
const ABSORBER = [
  {
    name: "A blue peak, with bands",
    design: BLUE_PEAK,
    bands: [
      { start: 474, end: 490, min: 0.65 },
      { start: 590, end: 700, max: 0.25 },
    ],
  },
  { name: "The peak alone", design: BLUE_PEAK },
  { name: "Three peaks", design: { p: 395, w: 130, h1: 220, h2: 70, h3: 85 } },
  {
    name: "Absorb green, reflect red",
    bands: [
      { start: 530, end: 550, min: 0.7 },
      { start: 640, end: 700, max: 0.25 },
    ],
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
