// The form that starts a job. Each field says which kinds of job take it.
import { Refusal, post } from "../shared/api.js";
import { byId, numberIn, setOptions } from "../shared/dom.js";
import { datasetOption } from "../shared/format.js";
import { attempt, clearError } from "../shared/messages.js";

const form = byId("new-job");
const { kind, dataset, model, problem, settings } = form.elements;
const fields = [...form.querySelectorAll("[data-kinds]")];

function showFields() {
  for (const field of fields) field.hidden = !field.dataset.kinds.split(" ").includes(kind.value);
  clearError(form);
}

function moreSettings() {
  try {
    const parsed = JSON.parse(settings.value.trim() || "{}");
    if (parsed?.constructor === Object) return parsed;
  } catch {
    // Refused below, like any other text that is not an object.
  }
  throw new Refusal(
    `settings: This is not a JSON object. Give one such as ${settings.placeholder}.`,
  );
}

function request() {
  const inputs = fields.filter((field) => !field.hidden).map((field) => field.control);
  const valueOf = (input) => (input.type === "number" ? numberIn(input) : input.value || undefined);
  const values = Object.fromEntries(inputs.map((input) => [input.name, valueOf(input)]));
  return { kind: kind.value, ...values, ...moreSettings() };
}

export function offerChoices({ datasets, models, problems }) {
  const ids = (items) => items.map(({ id }) => [id, id]);
  setOptions(dataset, datasets.map(datasetOption));
  setOptions(model, ids(models));
  setOptions(problem, ids(problems.filter((each) => each.simulator)));
}

export function offerTraining(datasetId) {
  if (kind.value !== "finetune") kind.value = "train";
  dataset.value = datasetId;
  showFields();
  form.querySelector(".primary").focus();
}

export function watchJobForm(onStarted) {
  kind.onchange = showFields;
  showFields();
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(form, async () => onStarted(await post("/v1/jobs", request())));
  };
}
