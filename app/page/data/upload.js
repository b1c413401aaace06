// A user's own sweep: its preview, its questions, and saving it as a dataset.
import { AnswerForm } from "../shared/answers.js";
import { post } from "../shared/api.js";
import { colour } from "../shared/colours.js";
import { byId, facts, fill, onFile } from "../shared/dom.js";
import { axisTitle, count, number, quantityTitle, withUnit } from "../shared/format.js";
import { attempt, renewer, setStale, showWarnings } from "../shared/messages.js";
import { axis, draw, line } from "../shared/plots.js";
import { exampleSweep } from "./example-sweep.js";

const card = byId("upload");
const saving = byId("save-dataset");
let file;

const preview = renewer(card, async (superseded) => {
  saving.querySelector("button").disabled = true;
  setStale("preview", true);
  const found = await post("/v1/files/preview", answers.body(file), superseded);
  setStale("preview", false);
  answers.ask(found.questions);
  saving.hidden = false;
  saving.querySelector("button").disabled = found.questions.length > 0;
  await showPreview(found);
});
const answers = new AnswerForm(byId("sweep-answers"), preview);

function take(chosenFile) {
  clear();
  file = chosenFile;
  saving.elements.name.value = file.name;
  answers.reset();
  return preview();
}

function clear() {
  fill(byId("preview"));
  showWarnings(card, []);
  for (const id of ["preview-plot", "sweep-answers", "save-dataset"]) byId(id).hidden = true;
}

function showPreview(found) {
  const { count: runs, parameters, fixed, units, layout, columns, curves, dropped } = found;
  const named = (name) => withUnit(name, units[name]);
  const valuesText = (values) =>
    Object.entries(values)
      .map(([name, value]) => `${named(name)} = ${number(value, 4)}`)
      .join(", ");
  fill(
    byId("preview"),
    facts([
      ["File", file.name],
      ["Runs", count(runs)],
      ["Parameters", parameters.map(named).join(", ")],
      ["Fixed", valuesText(fixed)],
      ["Layout", layout?.join(" × ")],
      ["Responses", columns.length > 1 && columns.join("; ")],
      ...dropped.map((each) => ["Dropped", droppedText(each)]),
    ]),
  );
  showWarnings(card, found.warnings);
  const traces = curves.map((curve, index) => {
    const name = `${curve.name} ${valuesText(curve.parameters)}`;
    return line(name, curve.axis, curve.values, { color: colour(index), width: 1.25 });
  });
  const quantities = new Set(curves.map((each) => quantityTitle(each.quantity)));
  byId("preview-plot").hidden = false;
  return draw(byId("preview-plot"), "The file's first curves", traces, {
    xaxis: axis(axisTitle(curves[0].axis_unit)),
    yaxis: axis([...quantities].join(" or ")),
    margin: { l: 52, r: 8, t: 8, b: 42 },
    showlegend: false,
    uirevision: undefined, // Another file or answer may have other units.
  });
}

function droppedText({ count: lost, runs, reason }) {
  const which = `${runs.join(", ")}${runs.length < lost ? ", …" : ""}, counted from 0`;
  return `${lost}${runs.length ? ` (${which})` : ""}: ${reason}`;
}

export function watchUploads(onSaved) {
  onFile(byId("sweep-file"), card, take);
  take(exampleSweep());
  saving.onsubmit = (event) => {
    event.preventDefault();
    attempt(card, async () => {
      const fields = Object.fromEntries(new FormData(saving));
      saving.querySelector("button").disabled = true;
      const sent = file;
      const dataset = await post("/v1/datasets", answers.body(sent, fields)).finally(
        () => (saving.querySelector("button").disabled = false),
      );
      if (file !== sent) return onSaved(dataset); // The preview is already of the next file.
      clear();
      fill(
        byId("preview"),
        facts([["Saved", `${dataset.name}, with ${count(dataset.samples)} runs`]]),
      );
      showWarnings(card, dataset.warnings);
      await onSaved(dataset);
    });
  };
}
