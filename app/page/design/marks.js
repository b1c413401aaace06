// What one response's chart shows: the target, its bands, the candidates and the shown design.
import { extent, own } from "../core/values.js";
import { INK, colour } from "../plots/colours.js";
import { roomy } from "../plots/scales.js";
import { isPhase, number } from "../shared/format.js";
import { valuesOf } from "./responses.js";

const [TARGET_COLOUR, BAND_COLOUR, RESONANCE_COLOUR] = ["#b4bdd0", "#0b7a4b", "#a1419a"];
const [MOST_IN_LEGEND, MOST_LABELLED] = [7, 5];
const LEAST_ON_LOG = 1e-6;

/** Returns the `marks`, and the `y` axis that holds them. */
export function marksOf(study, response) {
  const curves = curveMarks(study, response);
  const bands = study.bands.filter((band) => (band.response ?? "") === response.name);
  const y = scaleOf(study, response, [
    ...curves.map((mark) => mark.y),
    bands.flatMap(({ min, max }) => [min, max]),
  ]);
  const marks = [
    ...bands.flatMap((band) => bandMarks(band, y.range)),
    ...resonanceMarks(study, y.range),
    ...curves,
  ];
  return { y, marks };
}

function curveMarks({ axis, curves, proposal, spectrum, spread, chosen }, { name, quantity }) {
  const wrap = isPhase(quantity) ? 360 : undefined;
  /** An answer for other inputs fades. One on another kind of axis has no place here at all. */
  function mark({ value, isStale }, values, style) {
    const y = valuesOf(values, name);
    return value.axis_unit === axis.unit && y && { x: value.axis, y, wrap, isStale, ...style };
  }
  function ribbon(result, low, high, style) {
    const [below, above] = [low, high].map((values) => mark(result, values, {}));
    return (
      below && {
        ...between(below.x, below.y, above.y),
        isStale: result.isStale,
        opacity: 0.17,
        ...style,
      }
    );
  }

  const target = own(curves, name);
  const candidates = (proposal.value?.candidates ?? []).map((candidate, index) =>
    mark(proposal, candidate.fit?.spectrum ?? candidate.spectrum, {
      name: `${index + 1}`,
      isUnlisted: index >= MOST_IN_LEGEND,
      colour: colour(index),
      ...(index === chosen ? { width: 2.5 } : { width: 1.25, opacity: 0.65 }),
    }),
  );
  const isOwn = chosen === null && spectrum.value;
  const [result, shown] = isOwn
    ? [spectrum, spectrum.value]
    : [proposal, proposal.value?.candidates[chosen]];
  const shifted = (sign) => {
    const [values, sigmas] = [shown.spectrum, shown.uncertainty].map((each) =>
      valuesOf(each, name),
    );
    const ends = values?.map((value, index) => value + sign * sigmas[index]);
    return name ? { [name]: ends } : ends;
  };
  return [
    target && { name: "Target", ...target, wrap, colour: TARGET_COLOUR, width: 7 },
    ...candidates,
    isOwn && mark(spectrum, shown.spectrum, { name: "Your design", colour: INK, width: 2.5 }),
    shown?.uncertainty && ribbon(result, shifted(-1), shifted(1), { name: "± σ", colour: INK }),
    spread.current &&
      ribbon(spread, spread.value.spread.p5, spread.value.spread.p95, {
        name: "90 % of devices",
        colour: colour(chosen ?? 0),
      }),
  ].filter(Boolean);
}

const between = (x, low, high) => ({
  x: x.concat(x.toReversed()),
  y: high.concat(low.toReversed()),
});

/** Shades where the spectrum must stay, and marks each limit. An arc of phase may wrap round. */
function bandMarks({ start, end, min, max }, [bottom, top]) {
  if (start == null || end == null) return [];
  const x = [start, end];
  const upTo = (high) => [min ?? bottom, high ?? top];
  const spans = min > max ? [upTo(top), [bottom, max]] : [upTo(max)];
  return [
    ...spans.map(([low, high]) => ({
      ...between(x, [low, low], [high, high]),
      colour: BAND_COLOUR,
      opacity: 0.1,
    })),
    ...[min, max]
      .filter((y) => y != null)
      .map((y) => ({ x, y: [y, y], colour: BAND_COLOUR, width: 3 })),
  ];
}

/** Those that were found are dashed, and the sharpest few say their Q. Wanted ones are solid. */
function resonanceMarks({ verdict, target, axis, probe }, y) {
  const found = (verdict.value?.axis_unit === axis.unit && verdict.value.resonances) || [];
  const line = (at, style) => ({ x: [at, at], y, width: 1, ...style });
  return [
    ...found
      .toSorted((a, b) => b.q - a.q)
      .map(({ centre, q }, index) =>
        line(centre, {
          colour: RESONANCE_COLOUR,
          dashes: "3 4",
          isStale: verdict.isStale,
          label: index < MOST_LABELLED && `Q ${number(q, 2)}`,
        }),
      ),
    ...target.value.resonances
      .filter(({ centre }) => centre)
      .map(({ centre }) => line(centre, { colour: BAND_COLOUR, width: 2 })),
    ...(probe == null ? [] : [line(probe, { colour: INK })]),
  ];
}

function scaleOf({ inputs, scaling }, { quantity }, lists) {
  const { scale } = inputs.value;
  if (isPhase(quantity) && scale !== "fit") return { range: [-185, 185] };
  if (quantity === "other")
    return {
      range: roomy([...lists, [-1, 1].map((sign) => scaling.mean + sign * scaling.spread)]),
    };
  if (scale === "fit") return { range: roomy(lists) };
  if (scale === "whole") return { range: [0, 1.03] };
  const least = Math.max(Math.min(extent(lists.flat())[0], 0.1), LEAST_ON_LOG);
  return { range: [10 ** Math.floor(Math.log10(least)), 1.3], isLog: true };
}
