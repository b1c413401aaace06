// The lists of datasets and of problems.
import { h } from "../core/dom.js";
import { button } from "../shared/fields.js";
import { count, date } from "../shared/format.js";
import { row } from "../shared/parts.js";
import { actions, datasets, named, problems } from "./lists.js";

export function datasetsCard(offer) {
  const rowOf = (dataset) => {
    const { id, origin, problem, extends: earlier } = dataset;
    const path = `/v1/datasets/${id}/download`;
    return row({ key: id }, [
      named(dataset),
      [
        origin,
        h(
          "small",
          earlier ? `added to ${datasets.nameOf(earlier)}` : `for ${problems.nameOf(problem)}`,
        ),
      ],
      count(dataset.samples),
      date(dataset.created_at),
      actions(
        button("Train", () => offer({ kind: "train", dataset: id }), { class: "link" }),
        datasets.action("CSV", { verb: "download", path: `${path}?format=csv` }),
        datasets.action("NPZ", { verb: "download", path }),
        datasets.housekeeping(dataset),
      ),
    ]);
  };
  const headings = ["Dataset", "From", "Rows", "Made", ""];
  return datasets.card({
    title: "Datasets",
    headings,
    rowOf,
    ifEmpty: "None yet. Upload a sweep, or simulate one.",
  });
}

export function problemsCard(offer) {
  const rowOf = (problem) => {
    const { id, family, simulator, parameters, created_at: made } = problem;
    return row({ key: id, title: problem.description }, [
      named(problem),
      made ? (simulator ? "defined" : "a sweep") : "built in",
      parameters.map(({ name }) => name).join(", "),
      date(made),
      actions(
        simulator && family === "spectral" && h("a", { href: `#/structure?problem=${id}` }, "Open"),
        simulator &&
          button("Simulate", () => offer({ kind: "generate", problem: id }), { class: "link" }),
        made && problems.housekeeping(problem),
      ),
    ]);
  };
  return problems.card({
    title: "Problems",
    headings: ["Problem", "From", "Parameters", "Made", ""],
    rowOf,
  });
}
