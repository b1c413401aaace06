// A user's own sweep: its preview, its questions, and saving it as a dataset.
import { post } from "../core/api.js";
import { h } from "../core/dom.js";
import { asValue, formOf } from "../core/files.js";
import { Query } from "../core/query.js";
import { extent } from "../core/values.js";
import { chart } from "../plots/chart.js";
import { colour } from "../plots/colours.js";
import { roomy } from "../plots/scales.js";
import { answerFields, membership } from "../shared/answers.js";
import { card, from, withRefusalsPlaced } from "../shared/cards.js";
import {
  button,
  checkbox,
  dropping,
  fileButton,
  menu,
  runButton,
  textField,
} from "../shared/fields.js";
import {
  axisTitle,
  count,
  number,
  option,
  quantityTitle,
  symbol,
  withUnit,
} from "../shared/format.js";
import { facts } from "../shared/parts.js";
import { readable } from "../shared/units.js";
import { exampleSweep } from "./example-sweep.js";
import { datasets } from "./lists.js";

const EXAMPLE = { files: [exampleSweep()], answers: { quantity: "absorbance" } };
const MOST_NAMED = 3;

/** The curves are put into a readable unit once, since there may be many long ones. */
const previews = new Query(
  async (body, context) => {
    const preview = await post("/v1/files/preview", formOf(body), context);
    const [first] = preview.curves;
    const { unit, factor } = readable(first?.axis_unit, extent(first?.axis ?? [])[1]);
    const curves = preview.curves.map((curve) => ({
      ...curve,
      axis: curve.axis.map((x) => x * factor),
    }));
    return { ...preview, curves, unit };
  },
  { calmMs: 200 },
);
const saves = new Query(async (body) => {
  const dataset = await post("/v1/datasets", formOf(body));
  datasets.renew();
  return dataset;
});

export const sweepOf = (inputs) => inputs.at("sweep").or(EXAMPLE);
export const sweepBody = ({ answers, ...fields }) => ({ ...fields, ...answers });

export function uploadCard(sweep, offer) {
  const { files } = sweep.value;
  const body = sweepBody(sweep.value);
  const preview = previews.of({ ...body, name: undefined });
  const saved = saves.read(body);
  // Nothing that was said of the last files holds for the next.
  const take = async (chosen) =>
    sweep.set({ files: await Promise.all(chosen.map(asValue)), answers: {} });
  const canSave = preview.current?.prompts.length === 0 && !saved.current;
  // A dataset that has been added to lacks that addition, so only the later one is offered.
  const latest = datasets.all.filter(({ id }) => !datasets.all.some((each) => each.extends === id));
  const isOfFiles = preview.request?.files === files;
  return withRefusalsPlaced(
    card(
      { id: "upload", title: "Your own sweep", results: [preview, saved], ...dropping(take) },
      fileButton("Drop a solver's export here, or choose its files", take, {
        id: "sweep-file",
        kind: "drop",
        field: "file",
        multiple: true,
      }),
      h(
        "strong",
        files
          .slice(0, MOST_NAMED)
          .map(({ name }) => name)
          .join(", "),
        files.length > MOST_NAMED && ` and ${count(files.length - MOST_NAMED)} more`,
      ),
      isOfFiles &&
        from(preview, (found) => [summary(found), found.curves.length > 0 && curves(found)]),
      answerFields(sweep.at("answers"), preview.current?.prompts ?? [], { file: files }),
      links(sweep.at("answers").at("free"), isOfFiles ? preview.value.links : []),
      h(
        "div.fields",
        textField("Name", sweep.at("name"), {
          field: "name",
          name: "name",
          placeholder: files[0].name,
          wide: true,
        }),
        menu("Add to", sweep.at("extends"), [[undefined, "a new dataset"], ...latest.map(option)], {
          field: "extends",
          name: "extends",
          wide: true,
        }),
        runButton(saved.current ? "Saved" : "Save dataset", saves, canSave ? body : null, {
          class: "primary",
        }),
      ),
      saved.current && outcome(saved.current, offer),
    ),
  );
}

function valuesText(values, units) {
  const texts = Object.entries(values).map(([name, value]) => {
    const { unit, factor } = readable(units[name] ?? "", value);
    return `${name} = ${number(value * factor, 4)} ${symbol(unit)}`.trim();
  });
  return texts.join(", ");
}

const summary = ({ count: runs, parameters, fixed, units, layout, columns, dropped }) =>
  facts([
    ["Runs", count(runs)],
    ["Parameters", parameters.map((name) => withUnit(name, units[name])).join(", ")],
    ["Fixed", valuesText(fixed, units)],
    ["Layout", layout?.join(" × ")],
    ["Responses", columns.length > 1 && columns.join("; ")],
    ...dropped.map(droppedFact),
  ]);

function droppedFact({ count: lost, runs, reason }) {
  const which = `${runs.map((run) => run + 1).join(", ")}${runs.length < lost ? ", …" : ""}`;
  return ["Dropped", `${count(lost)}${runs.length ? ` (run ${which})` : ""}: ${reason}`];
}

function curves({ curves, unit, units }) {
  const marks = curves.map(({ name, parameters, axis, values }, index) => ({
    name: `${name} ${valuesText(parameters, units)}`,
    isUnlisted: true,
    x: axis,
    y: values,
    colour: colour(index),
    width: axis.length > 1 ? 1.25 : 6,
  }));
  const quantities = new Set(curves.map(({ quantity }) => quantityTitle(quantity)));
  return chart({
    id: "preview",
    x: { title: axisTitle(unit), range: extent(curves.flatMap(({ axis }) => extent(axis))) },
    y: { title: [...quantities].join(" or "), range: roomy(curves.map(({ values }) => values)) },
    marks,
  });
}

/** The columns that follow others. The user may know that one only seems to. */
function links(free, found) {
  const freed = (free.value ?? []).filter((name) => !found.some((link) => link.name === name));
  return [...found, ...freed.map((name) => ({ name }))].map(({ name, text }) =>
    h(
      "div.hint",
      { key: name },
      text && h("p", text),
      checkbox(`Keep ${name} as a free parameter`, membership(free, name), { field: "free" }),
    ),
  );
}

const outcome = ({ id, name, samples, dropped }, offer) =>
  h(
    "div.inset",
    { id: "saved" },
    facts([["Saved", `${name}, with ${count(samples)} runs`], ...dropped.map(droppedFact)]),
    h(
      "div.row",
      button("Train on it", () => offer({ kind: "train", dataset: id })),
    ),
  );
