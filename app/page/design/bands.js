// The bands as fields, how the shown design does in each, and the share of devices that would pass.
import { h } from "../core/dom.js";
import { solving } from "../core/jobs.js";
import { Query } from "../core/query.js";
import { extent, mapValues } from "../core/values.js";
import { card, fading } from "../shared/cards.js";
import { button, menu, numberField, runButton } from "../shared/fields.js";
import { isPhase, number, percent, rounded, withUnit } from "../shared/format.js";
import { badge, hint, tile, tiles } from "../shared/parts.js";

export const yields = new Query(solving("yield"));

export function yieldBody({ inputs, common, design, bands, names }) {
  const relative = (inputs.value.sigmaPercent ?? 0) / 100;
  const errors = mapValues(design, () => ({ relative }));
  return bands.length && names.length ? { ...common, design, bands, errors } : null;
}

export function bandsCard(study) {
  const { inputs, problem, axis, responses, target, spread, measured } = study;
  const [low, high] = extent(axis.points);
  const at = (share) => rounded(low + share * (high - low), 3);
  const limits = isPhase(responses[0].quantity)
    ? { min: -10, max: 10 }
    : { min: rounded(study.scaling?.mean ?? 0.5, 1) };
  const band = {
    start: at(0.4),
    end: at(0.6),
    ...limits,
    response: responses[0].name || undefined,
  };
  const tools = [
    button("Add a band", () => target.at("bands").push(band)),
    problem.simulator &&
      axis.unit !== "deg" &&
      button("Add a resonance", () => target.at("resonances").push({ centre: at(0.5) })),
  ];
  const sigma = inputs.at("sigmaPercent");
  return card(
    { id: "bands", title: "Bands and yield", tools, results: [spread] },
    target.at("bands").map((each) => bandFields(study, each)),
    target.at("resonances").map((each, index) => resonanceFields(study, each, index)),
    measured.isFitted &&
      study.bands.length > 0 &&
      hint("A fit does not try to meet the bands. They only judge its result."),
    h(
      "div.row",
      numberField("σ of each parameter (%)", sigma, {
        field: "errors",
        id: "sigma",
        min: 0,
        max: 99,
      }),
      runButton("Yield", yields, yieldBody(study), { class: "primary" }),
      !spread.current && h("span.hint", "The share of made devices that would meet every band."),
    ),
    spread.current && yieldTiles(spread.current),
  );
}

function bandFields({ axis, responses, bands, verdict }, band) {
  const index = bands.indexOf(band.value); // In requests, which leave out a band with no limit.
  const path = `bands[${index}]`;
  const field = (label, name) =>
    numberField(label, band.at(name), { name, field: `${path}.${name}` });
  const names = responses.map(({ name }) => [name || undefined, name || "the only response"]);
  const judged = verdict.value?.bands?.[index];
  return h(
    "div.row.band",
    { "data-field": path },
    (responses.length > 1 || band.value.response !== names[0][0]) &&
      menu("", band.at("response"), names, { "aria-label": "Response" }),
    field(withUnit("From", axis.unit), "start"),
    field("to", "end"),
    field("min", "min"),
    field("max", "max"),
    removeButton(band),
    judged && h("span.verdict", fading(verdict), verdictBadge(judged)),
  );
}

const removeButton = ({ remove }) =>
  button("✕", remove, { class: "link danger", "aria-label": "Remove" });

function verdictBadge({ met, margin }) {
  const size = number(Math.abs(margin), 2);
  if (met) return badge(`met by ${size}`, "met");
  return badge(margin < 0 ? `missed by ${size}` : `too close to call: ${size}`, "missed");
}

function resonanceFields({ axis, verdict }, resonance, index) {
  const gap = ({ centre }) => Math.abs(centre - resonance.value.centre);
  const [nearest] = (verdict.value?.resonances ?? [])
    .filter(Boolean)
    .sort((a, b) => gap(a) - gap(b));
  const found =
    nearest && `The nearest is at ${number(nearest.centre, 6)}, and ${number(nearest.width)} wide.`;
  const field = (label, name, props) => numberField(label, resonance.at(name), { name, ...props });
  return h(
    "div.row.band",
    { "data-field": `resonances[${index}]` },
    field(withUnit("A resonance at", axis.unit), "centre"),
    field("with a width from", "least", { placeholder: "any" }),
    field("to", "most", { placeholder: "any" }),
    removeButton(resonance),
    h("span.hint", fading(verdict), found),
  );
}

const yieldTiles = ({ share, interval, importance, most_important: culprit }) =>
  tiles(
    tile(percent(share), "of devices meet every band"),
    tile(interval.map((end) => percent(end)).join(" to "), "at 95 % confidence"),
    culprit && tile(culprit, `matters most: ${percent(importance[culprit], 2)} of the variance`),
  );
