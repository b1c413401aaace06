// The list of datasets.
import { byId, element, fill, hint, row, table } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { action, actions, deleteAction, downloadAction } from "./actions.js";
import { offerTraining } from "./new-job.js";

export function showDatasets(datasets, onDeleted) {
  const rows = datasets.map(({ id, name, problem, samples, origin }) => {
    const path = `/v1/datasets/${id}`;
    return row([
      name ? [name, element("small", {}, id)] : id,
      problem,
      count(samples),
      origin,
      actions(
        action("Train", () => offerTraining(id)),
        downloadAction("CSV", `${path}/download?format=csv`),
        downloadAction("NPZ", `${path}/download`),
        deleteAction(name || id, path, onDeleted),
      ),
    ]);
  });
  const list = table(["Name", "Problem", "Rows", "Origin", ""], rows);
  fill(
    byId("dataset-list"),
    rows.length ? list : hint("None yet. Upload a sweep, or simulate one."),
  );
}
