// Targets to start from. An example with a design asks for that design's spectrum.
import { post } from "../core/api.js";
import { Query } from "../core/query.js";
import { extent } from "../core/values.js";
import { isPhase, rounded } from "../shared/format.js";
import { axisOf, responsesOf, valuesOf } from "./responses.js";
import { curveOf, emptyTarget } from "./target.js";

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
  const [[low, high], [{ name, quantity }]] = [
    extent(axisOf(problem).points),
    responsesOf(problem),
  ];
  const [start, end] = [0.45, 0.55].map((share) =>
    low < high ? rounded(low + share * (high - low)) : low,
  );
  const level = scaling.mean + scaling.spread;
  const min = rounded(quantity === "other" ? level : Math.min(level, 0.95), 2);
  const midRange = problem.parameters.map((each) => [each.name, (each.low + each.high) / 2]);
  return [
    ...(problem.id === "absorber" ? ABSORBER : []),
    { name: "The mid-range design", design: Object.fromEntries(midRange) },
    ...(isPhase(quantity)
      ? []
      : [
          { name: "High in the middle", bands: [{ start, end, min, response: name || undefined }] },
        ]),
  ];
}

export const exampleTargets = new Query(async ({ card: { id, problem }, example }, context) => {
  const target = { ...emptyTarget(axisOf(problem).unit), bands: example.bands ?? [] };
  if (!example.design) return target;
  const body = { model: id, design: example.design, axis_unit: target.unit };
  const { axis, spectrum } = await post("/v1/spectra", body, context);
  const curves = responsesOf(problem).map(({ name }) => [
    name,
    curveOf(axis, valuesOf(spectrum, name)),
  ]);
  return { ...target, curves: Object.fromEntries(curves) };
});
