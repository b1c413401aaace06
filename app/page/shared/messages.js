// Shows refusals beside their fields, and warnings at the foot of their card.
import { Refusal } from "./api.js";
import { element } from "./dom.js";

const undoOfCard = new WeakMap();

/** The service puts the names of fields between backticks. */
const withCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

/** Runs the work with the card marked busy, and shows its refusal in place of the last one. */
export async function attempt(card, work, fieldsWithin = card) {
  card.ariaBusy = "true";
  try {
    await work();
    clearError(card);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    showError(card, error.message, fieldsWithin);
  } finally {
    card.ariaBusy = "false";
  }
}

export function clearError(card) {
  undoOfCard.get(card)?.();
  undoOfCard.delete(card);
}

function showError(card, detail, fieldsWithin = card) {
  clearError(card);
  const message = element(
    "p",
    { className: "error", role: "alert" },
    withCode(detail.replace(/^body: /, "")),
  );
  const field = fieldOf(detail, fieldsWithin);
  const input = field?.matches("label") ? field.control : field;
  const anchor = field?.closest("header") ?? field?.closest("label") ?? field;
  if (anchor) anchor.after(message);
  else card.append(message);
  if (input?.form !== undefined) input.ariaInvalid = "true";
  undoOfCard.set(card, () => {
    message.remove();
    if (input) input.ariaInvalid = null;
  });
}

/** Finds the visible field that matches most of a path such as `bands[1].min: …`. */
function fieldOf(detail, within) {
  // A file's request, and each kind of job, put their own name in front.
  const path = detail.replace(/^(request|generate|train|finetune|array-design|\w+-study)\./, "");
  let best = { field: null, length: 0 };
  for (const field of within.querySelectorAll("[data-field], [name]")) {
    const { field: paths = field.name } = field.dataset;
    for (const start of paths.split(" ")) {
      const matches = path.startsWith(start) && /^[:.[]/.test(path.slice(start.length));
      if (matches && start.length > best.length && field.checkVisibility()) {
        best = { field, length: start.length };
      }
    }
  }
  return best.field;
}

export const warningLines = (warnings) =>
  [...new Set(warnings)].map((text) =>
    element("p", { className: "warning", role: "status" }, withCode(text)),
  );

export function showWarnings(card, warnings) {
  for (const old of card.querySelectorAll(":scope > .warning")) old.remove();
  card.append(...warningLines(warnings));
}
