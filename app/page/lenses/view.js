// The Lenses view: from a cell or a table of elements to a lens, its focus and its mask.
import { listAll } from "../core/api.js";
import { h } from "../core/dom.js";
import { Orders, orderOf } from "../core/jobs.js";
import { Query } from "../core/query.js";
import { pick } from "../core/values.js";
import { Work } from "../core/work.js";
import { pictures } from "../drawing/pictures.js";
import { card, withRefusalsPlaced } from "../shared/cards.js";
import { button, checkbox, menu, numberField, segments } from "../shared/fields.js";
import { number, option, symbol } from "../shared/format.js";
import { following, hint } from "../shared/parts.js";
import { snippetCard } from "../shared/snippets.js";
import { inputsOfExample, problemOf } from "../structure/problem.js";
import { resultCards } from "./results.js";

const TABLE_FIELDS = ["dataset", "pitch_nm", "lattice", "size_means", "medium_index"];
const PILLARS = problemOf(inputsOfExample("Pillars for a lens").structure).definition;

export const work = new Work("lenses", {
  source: "cell",
  cell: PILLARS, // A problem, or its id.
  table: {},
  lens: { wavelength_nm: 532, diameter_um: 30, focal_um: 40, check: true },
  order: null,
});
const lenses = new Orders();
const datasets = new Query((_, context) => listAll("/v1/datasets", context), {
  renewMs: () => 5000,
});

export async function follow({ job }) {
  const found = await orderOf(job);
  const { kind, problem, ...fields } = found.body;
  const lens = pick(
    fields,
    Object.keys(fields).filter((name) => !TABLE_FIELDS.includes(name)),
  );
  const source = problem
    ? { source: "cell", cell: problem }
    : { source: "table", table: pick(fields, TABLE_FIELDS) };
  work.inputs.merge({ ...source, lens, order: found });
}

export const toSave = () => ({ ...work.inputs.value, order: null });

export function describe() {
  const { inputs } = work;
  const { source, cell, table, lens } = inputs.value;
  const body = { kind: "metalens", ...(source === "cell" ? { problem: cell } : table), ...lens };
  const result = lenses.of(inputs.at("order"), body);
  const sources = segments("Elements", inputs.at("source"), {
    cell: "A cell",
    table: "Your table",
  });
  const elements =
    source === "cell" ? cellFields(inputs.at("cell")) : tableFields(inputs.at("table"));
  const start = button("Make the lens", () => result.place(), {
    class: "primary",
    disabled: !result.canPlace,
  });
  const settings = [lensFields(inputs.at("lens")), h("div.row", start), following(result.job)];
  return withRefusalsPlaced(
    h(
      "div.columns.side-first",
      h(
        "div.column",
        card({ id: "elements", title: "Elements", tools: sources }, elements),
        card({ id: "lens", title: "Lens" }, settings),
      ),
      h("div.column", resultCards(result), snippetCard({ "The lens": { path: "/v1/jobs", body } })),
    ),
  );
}

function cellFields(cell) {
  async function take() {
    const { work: structure } = await import("../structure/view.js");
    cell.set(problemOf(structure.inputs.value.structure).definition);
  }
  const { parameters } = cell.value;
  const middle = parameters?.map(({ name, low, high }) => [name, (low + high) / 2]);
  const ranges = parameters?.map(
    ({ name, unit = "", low, high }) =>
      `${name} from ${number(low)} to ${number(high)} ${symbol(unit)}`,
  );
  return [
    parameters && pictures(cell.value, Object.fromEntries(middle)),
    h(
      "p.hint",
      { "data-field": "problem" },
      parameters
        ? `The elements vary in ${ranges.join(", and ") || "nothing"}.`
        : `The stored problem ${cell.value}.`,
    ),
    h("div.row", button("Take the Structure view's cell", take)),
  ];
}

function tableFields(table) {
  const field = (name, props) => [table.at(name), { field: name, name, ...props }];
  const choose = (label, name, options, props) =>
    menu(label, table.at(name), options, field(name, props)[1]);
  const all = datasets.of({});
  return [
    hint("A dataset of size, transmittance and phase. Upload it in the Data view."),
    h(
      "div.fields",
      choose("Dataset", "dataset", (all.value ?? []).map(option), { wide: true }),
      numberField("Pitch (nm)", ...field("pitch_nm")),
      choose("Lattice", "lattice", [[undefined, "square"], "hexagonal"]),
      choose("The size is", "size_means", [
        [undefined, "as its name says"],
        "diameter",
        "radius",
        "side",
      ]),
      numberField("Index at the focus", ...field("medium_index", { placeholder: 1 })),
    ),
  ];
}

function lensFields(lens) {
  const field = (label, name, placeholder) =>
    numberField(label, lens.at(name), { field: name, name, placeholder });
  const check = lens.at("check").as((value) => value ?? true, Boolean);
  return [
    h(
      "div.fields",
      field("Wavelength (nm)", "wavelength_nm"),
      field("Focal length (µm)", "focal_um", "none"),
      field("Diameter or side (µm)", "diameter_um"),
      menu("Aperture", lens.at("aperture"), [[undefined, "round"], "square"]),
      field("Deflect by (°)", "deflect_deg", 0),
      field("Vortex charge", "charge", 0),
      field("Least size (nm)", "min_size_nm", 0),
      field("Least gap (nm)", "min_gap_nm", 0),
    ),
    checkbox("Check stretches of it with the solver", check),
  ];
}
