// The list of models, and the card of the chosen one.
import { post } from "../core/api.js";
import { h } from "../core/dom.js";
import { asValue, formOf } from "../core/files.js";
import { look } from "../core/looks.js";
import { Query } from "../core/query.js";
import { extent } from "../core/values.js";
import { warnings } from "../shared/cards.js";
import { fileButton } from "../shared/fields.js";
import { count, date, nameOf, number, symbol, words } from "../shared/format.js";
import { facts, row } from "../shared/parts.js";
import { readable } from "../shared/units.js";
import { actions, choice, datasets, models } from "./lists.js";
import { scoreTable } from "./scores.js";

const uploads = new Query(async (body) => {
  look("model").set((await post("/v1/models", formOf(body))).id);
  models.renew();
});

export function useLink({ id, problem }, text, kind) {
  const view = problem.family === "array" ? "far-field" : "design";
  return h("a", { class: kind, href: `#/${view}?model=${id}` }, text);
}

export function modelsCard() {
  const selected = look("model");
  const shown = models.all.find(({ id }) => id === selected.value) ?? models.page.value?.items[0];
  const rowOf = (card) =>
    row({ key: card.id }, [
      choice(selected, card, card.id === shown?.id),
      card.problem.family,
      card.created_at ? datasets.nameOf(card.dataset) : "shipped",
      date(card.created_at),
      actions(
        useLink(card, "Use"),
        models.action("Download", { verb: "download", path: `/v1/models/${card.id}/download` }),
        card.created_at && models.housekeeping(card),
      ),
    ]);
  const upload = async ([file]) => uploads.run({ files: [await asValue(file)] });
  const tools = fileButton("Upload a model…", upload, { id: "model-file", field: "file" });
  const headings = ["Model", "Family", "From", "Made", ""];
  return models.card(
    { title: "Models", tools, headings, rowOf, results: [uploads.read()] },
    shown && details(shown),
  );
}

function spanText(low, high, stated) {
  const { unit, factor } = readable(stated, high);
  return `${number(low * factor, 4)} to ${number(high * factor, 4)} ${symbol(unit)}`.trim();
}

function details(card) {
  const { problem, architecture, parent, samples, dataset, scores } = card;
  const { axis, axis_unit, quantity, responses } = problem;
  const response = axis
    ? [responses.join(", ") || words(quantity), spanText(...extent(axis), axis_unit)].join(
        ", from ",
      )
    : "the far field's amplitude";
  const about = facts([
    ["Problem", problem.description || problem.id],
    [
      "Parameters",
      problem.parameters.map(({ name, low, high, unit }) =>
        h("div", `${name}: ${spanText(low, high, unit)}`),
      ),
    ],
    ["Not free", problem.links?.map(({ name }) => name).join(", ")],
    ["Response", response],
    ["Solver", problem.simulator ? "yes" : "none, so the surrogate checks designs"],
    [
      "Network",
      architecture.name + (architecture.components ? `, K = ${architecture.components}` : ""),
    ],
    ["Trained on", `${count(samples)} rows of ${datasets.nameOf(dataset)}`],
    ["Fine-tuned from", models.nameOf(parent)],
  ]);
  return h(
    "div.inset",
    { id: "model-card" },
    h("h3", nameOf(card)),
    h("div.pair", about, scoreTable({ Score: scores })),
    warnings(card.warnings),
  );
}
