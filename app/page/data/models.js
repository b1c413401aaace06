// The list of models, and the card of the chosen one.
import { byId, element, facts, fill, row, table } from "../shared/dom.js";
import { count, extent, number, symbol } from "../shared/format.js";
import { warningLines } from "../shared/messages.js";
import { actions, deleteAction, downloadAction } from "./actions.js";
import { scoreTable } from "./scores.js";

let selectedId = null;

export function showModels(cards, datasets, onDeleted) {
  const selected = cards.find(({ id }) => id === selectedId) ?? cards[0];
  const datasetName = (card) =>
    datasets.find(({ id }) => id === card.dataset)?.name || card.dataset;
  const rows = cards.map((card) => {
    const { id, problem } = card;
    const choice = element("input", { type: "radio", name: "card", checked: card === selected });
    choice.onchange = () => {
      selectedId = id;
      showCard(card, datasetName(card));
    };
    const view = problem.family === "array" ? "far-field" : "design";
    const isShipped = id === problem.id;
    return row([
      element("label", {}, choice, id),
      problem.family,
      isShipped ? "shipped" : datasetName(card),
      count(card.samples),
      actions(
        element("a", { href: `#/${view}/${id}` }, "Use"),
        downloadAction("Download", `/v1/models/${id}/download`),
        !isShipped && deleteAction(id, `/v1/models/${id}`, onDeleted),
      ),
    ]);
  });
  fill(byId("model-list"), table(["Model", "Family", "Data", "Rows", ""], rows));
  showCard(selected, datasetName(selected));
}

function showCard({ id, problem, architecture, parent, samples, scores, warnings }, dataset) {
  const span = (low, high, unit) => `${number(low, 4)}–${number(high, 4)} ${symbol(unit)}`.trim();
  const ranges = problem.parameters.map(
    ({ name, low, high, unit }) => `${name} ${span(low, high, unit)}`,
  );
  const { axis, axis_unit, quantity, responses } = problem;
  const response = axis
    ? [quantity, ...responses, span(...extent(axis), axis_unit)].join(", ")
    : "the far field's amplitude";
  const about = facts([
    ["Problem", problem.description || problem.id],
    ["Parameters", ranges.map((text) => element("div", {}, text))],
    ["Not free", problem.links?.map(({ name }) => name).join(", ")],
    ["Response", response],
    ["Solver", problem.simulator ? "yes" : "none, so the surrogate checks designs"],
    [
      "Network",
      architecture.name + (architecture.components ? `, K = ${architecture.components}` : ""),
    ],
    ["Trained on", `${count(samples)} rows of ${dataset}`],
    ["Fine-tuned from", parent],
  ]);
  fill(
    byId("model-card"),
    element("h3", {}, id),
    element("div", { className: "pair" }, about, scoreTable({ Score: scores })),
    warningLines(warnings),
  );
}
