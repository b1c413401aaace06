// The fields in a plane through the structure, at the point of the spectrum that was clicked.
import { extent } from "../core/values.js";
import { spectrumQuery } from "../design/study.js";
import { chart } from "../plots/chart.js";
import { colour } from "../plots/colours.js";
import { image } from "../plots/image.js";
import { card, from } from "../shared/cards.js";
import { button, numberField, segments } from "../shared/fields.js";
import { number, withUnit } from "../shared/format.js";

const QUANTITIES = { electric: "|E|²", magnetic: "|H|²", absorbed_per_nm: "Absorbed" };
const TITLES = {
  electric: "|E|² / incident",
  magnetic: "|H|² / incident",
  absorbed_per_nm: "Absorbed share per nm",
};
const BRIGHTEST = 0.998; // The share of the picture on the colour scale. Corners are singular.
const maps = spectrumQuery({ calmMs: 150 });

export function fieldsCard({ inputs, common, design, axis, responses, problem, verdict }) {
  const probe = inputs.at("probe");
  const { at, plane = "xz", response: clicked, quantity = "electric" } = probe.value ?? {};
  const response = responses.find(({ name }) => name === clicked)?.name;
  const isFilms = problem.simulator.period_nm == null;
  const body = {
    ...common,
    design,
    accuracy: inputs.value.accuracy,
    axis: [at],
    fields: { at, plane: isFilms ? "xz" : plane, response, points: isFilms ? 401 : 161 },
  };
  const result = maps.of(at == null ? null : body, !verdict.isBusy);
  if (!probe.value) return null;
  const tools = [
    numberField(withUnit("At", axis.unit), probe.at("at"), { field: "fields", name: "at" }),
    segments("Field", probe.at("quantity").or(quantity), QUANTITIES),
    !isFilms && segments("Plane", probe.at("plane").or(plane), { xz: "xz", yz: "yz", xy: "xy" }),
    button("Close", probe.remove),
  ];
  return card(
    { id: "fields", title: "Fields", tools, results: [result] },
    from(result, ({ fields }) => (isFilms ? profile : picture)(fields, quantity)),
  );
}

const ranges = new WeakMap();

function rangeOf(grid) {
  if (!ranges.has(grid)) {
    const sorted = Float64Array.from(grid.flat()).sort();
    ranges.set(grid, [0, sorted[Math.floor(BRIGHTEST * sorted.length)] || sorted.at(-1) || 1]);
  }
  return ranges.get(grid);
}

function picture(fields, quantity) {
  const { plane, response, position_nm } = fields;
  const third = [..."xyz"].find((name) => !plane.includes(name));
  return image({
    id: "field-map",
    title: TITLES[quantity],
    x: { name: plane[0], unit: "nm", places: fields.horizontal_nm },
    y: { name: plane[1], unit: "nm", places: fields.vertical_nm },
    values: fields[quantity],
    range: rangeOf(fields[quantity]),
    lines: fields.outline,
    note: `The light of ${response}, at ${third} = ${number(position_nm)} nm, with `,
  });
}

/** In films, the fields vary only with depth. */
function profile({ vertical_nm: x, outline, ...grids }, quantity) {
  const y = grids[quantity].map(([value]) => value);
  const range = [0, 1.05 * extent(y)[1] || 1];
  const faces = outline.map(([[, z]]) => ({ x: [z, z], y: range, colour: "#aab5cb", width: 1 }));
  return chart({
    id: "field-profile",
    x: { title: "Height above the substrate (nm)", range: extent(x) },
    y: { title: TITLES[quantity], range },
    marks: [...faces, { name: QUANTITIES[quantity], x, y, colour: colour(1), width: 2 }],
  });
}
