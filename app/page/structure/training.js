// Simulates samples of a structure and trains a model on them, as two jobs.
import { h } from "../core/dom.js";
import { Orders, runJob } from "../core/jobs.js";
import { card } from "../shared/cards.js";
import { button, numberField } from "../shared/fields.js";
import { following, hint } from "../shared/parts.js";

const STEPS = { generate: "Step 1 of 2: simulating the samples.", train: "Step 2 of 2: training." };

const trainings = new Orders(async (order, context) => {
  const generated = await runJob(order, context);
  if (!generated.result) return generated;
  const body = { kind: "train", dataset: generated.result.dataset };
  return runJob({ ...order, body, key: `${order.key}-train` }, context);
});

export function trainingCard({ inputs, common, names, target }) {
  const samples = inputs.at("samples");
  const body = { kind: "generate", problem: common.problem, samples: samples.value };
  const training = trainings.of(inputs.at("training"), names.length ? body : null);
  const model = training.value?.model;
  const link = new URLSearchParams({ model, target: JSON.stringify(target.value) });
  const start = () => training.place(inputs.value.example ?? "");
  return card(
    { id: "training", title: "Make it instant", results: [training] },
    hint(
      "A model of this structure finds designs as you draw the target. ",
      "The solver still confirms them.",
    ),
    h(
      "div.row",
      numberField("Samples", samples, { field: "samples", name: "samples" }),
      button("Train a model", start, { disabled: !training.canPlace }),
      model && h("a.button.primary", { href: `#/design?${link}` }, "Design with it"),
    ),
    training.isBusy && hint(STEPS[training.job?.kind]),
    following(training.job),
    model && training.isStale && hint("That model is of the structure as it was then."),
  );
}
