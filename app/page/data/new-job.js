// The form that starts a job.
import { Refusal } from "../core/api.js";
import { h } from "../core/dom.js";
import { order, submit } from "../core/jobs.js";
import { look } from "../core/looks.js";
import { Query } from "../core/query.js";
import { isEqual, pick } from "../core/values.js";
import { card, withRefusalsPlaced } from "../shared/cards.js";
import { button, menu, numberField, runButton, textField } from "../shared/fields.js";
import { nameOf, option } from "../shared/format.js";
import { datasets, jobs, models, problems } from "./lists.js";

const KINDS = {
  train: { title: "Train a model", fields: ["dataset"] },
  finetune: { title: "Fine-tune a model, and compare with scratch", fields: ["dataset", "model"] },
  generate: { title: "Simulate a dataset", fields: ["problem", "samples"] },
  "component-study": { title: "Study: mixture components", fields: ["problem", "samples"] },
  "transfer-study": { title: "Study: transfer learning", fields: [] },
  "similarity-study": { title: "Study: similarity of problems", fields: ["samples"] },
};
const SETTINGS_EXAMPLE = '{"recipe": {"seconds": 60}}';

let unanswered = null; // Sending this again cannot start a second job.
const starts = new Query(async (form) => {
  const body = jobBody(form);
  if (!body)
    throw new Refusal(`This is not a JSON object. Give one such as ${SETTINGS_EXAMPLE}.`, {
      field: "settings",
    });
  if (!isEqual(body, unanswered?.body)) unanswered = order(body);
  const job = await submit({ ...unanswered, name: form.name });
  unanswered = null;
  look("job").set(job.id);
  jobs.renew();
  return job;
});

/** Null if the further settings cannot be read. */
export function jobBody({ kind, settings, ...form }) {
  try {
    const more = JSON.parse(settings?.trim() || "{}");
    return more?.constructor === Object
      ? { kind, ...pick(form, KINDS[kind].fields), ...more }
      : null;
  } catch {
    return null;
  }
}

/** Fills the form in for the next step, and leads the user to its button. */
export function offerJob(form, fields) {
  form.merge(fields);
  requestAnimationFrame(() => document.getElementById("start")?.focus());
}

export function newJobCard(form) {
  const started = starts.read(form.value);
  const props = (field) => ({ field, name: field, wide: true });
  const choose = (label, field, items) =>
    menu(label, form.at(field), items.map(option), props(field));
  const controls = {
    dataset: () => choose("Dataset", "dataset", datasets.all),
    model: () => choose("Start from", "model", models.all),
    problem: () =>
      choose(
        "Problem",
        "problem",
        problems.all.filter((each) => each.simulator),
      ),
    samples: () => numberField("Samples", form.at("samples"), props("samples")),
  };
  const kinds = Object.entries(KINDS).map(([kind, { title }]) => [kind, title]);
  const settings = {
    ...props("settings"),
    field: ["settings", "recipe", "recipes", "network"],
    tag: "textarea",
    rows: 2,
    placeholder: SETTINGS_EXAMPLE,
  };
  return withRefusalsPlaced(
    card(
      { id: "new-job", title: "Start a job", results: [started] },
      h(
        "div.fields",
        menu("Job", form.at("kind"), kinds, props("kind")),
        KINDS[form.value.kind].fields.map((field) => ({ ...controls[field](), key: field })),
        textField("Name", form.at("name"), {
          ...props("name"),
          placeholder: "for the job and what it makes",
        }),
        textField("More settings (JSON)", form.at("settings"), settings),
      ),
      h(
        "div.row",
        runButton("Start", starts, started.current ? null : form.value, {
          id: "start",
          class: "primary",
        }),
        started.current && [
          h("span.hint", { role: "status" }, `Started ${nameOf(started.current)}.`),
          button("Start another", started.retry, { class: "link" }),
        ],
      ),
    ),
  );
}
