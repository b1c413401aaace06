// Shows refusals beside their fields, warnings at the foot of their card, and what is out of date.
import { Refusal } from "./api.js";
import { element } from "./dom.js";
import { oneAtATime } from "./pacing.js";

const FADE_MS = 300; // Quick answers do not flicker.
const fadeTimers = new Map();
const undoOfCard = new WeakMap();

/** The service puts the names of fields between backticks. */
const withCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

/** Runs the work with the card marked busy, and shows its refusal in place of the last one. */
export async function attempt(card, work, fieldsWithin = card, again = null) {
  card.ariaBusy = "true";
  try {
    await work();
    clearError(card);
  } catch (error) {
    if (error.name === "AbortError") return; // A newer request has taken its place.
    if (!(error instanceof Refusal)) throw error;
    const button = element("button", { type: "button", className: "link" }, "Try again");
    button.onclick = () => {
      clearError(card);
      return again ? again() : attempt(card, work, fieldsWithin);
    };
    showError(card, error.message, fieldsWithin, error.mayPass && button);
  } finally {
    card.ariaBusy = "false";
  }
}

/** Returns a function that attempts the work, one run at a time. */
export function renewer(card, work, fieldsWithin = card) {
  const renew = oneAtATime((signal) => attempt(card, () => work(signal), fieldsWithin, renew));
  return renew;
}

/** style.css fades each kind of picture while it is not of the inputs that are on the page. */
export function setStale(kind, isStale) {
  const show = () => document.body.classList.toggle(`stale-${kind}`, isStale);
  if (!isStale) {
    clearTimeout(fadeTimers.get(kind));
    fadeTimers.delete(kind);
    show();
  } else if (!fadeTimers.has(kind)) {
    fadeTimers.set(kind, setTimeout(show, FADE_MS));
  }
}

export function clearError(card) {
  undoOfCard.get(card)?.();
  undoOfCard.delete(card);
}

function showError(card, detail, fieldsWithin, button) {
  clearError(card);
  const message = element(
    "p",
    { className: "error", role: "alert" },
    withCode(detail.replace(/^body: /, "")),
    button,
  );
  const field = fieldOf(detail, fieldsWithin);
  const input = field?.matches("label") ? field.control : field;
  const anchor = field?.closest("header") ?? field?.closest("label") ?? field;
  if (anchor) anchor.after(message);
  else if (card.matches(":has(> header)")) card.querySelector("header").after(message);
  else card.prepend(message);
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
