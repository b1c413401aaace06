// A view's inputs: one plain value, with its history. Only the user's actions change it.
import { Refusal } from "./api.js";
import { redraw } from "./dom.js";
import { Cursor, isEqual } from "./values.js";

const FORMAT = "lightloom page 1";
const MOST_STEPS = 200;
const KEEP_AFTER_MS = 400;

// All edits from one of these events to the next are one step: a drag, or a typed number.
let gesture = 0;
for (const name of ["pointerdown", "click", "focusin", "change", "drop"]) {
  addEventListener(name, () => gesture++, true);
}

export class Work {
  #name;
  #initial;
  #inputs;
  #past = [];
  #future = [];
  #gesture = null;
  #timer;
  /** False while the inputs are too large for the browser to keep. */
  isKept = true;

  constructor(name, initial) {
    this.#name = name;
    this.#initial = initial;
    this.#inputs = { ...initial, ...JSON.parse(sessionStorage.getItem(`lightloom-${name}`)) };
    addEventListener("pagehide", () => this.#keep());
  }

  get inputs() {
    return new Cursor(this.#inputs, (change) => this.#edit(change(this.#inputs)));
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  undo = () => this.#move(this.#past, this.#future);
  redo = () => this.#move(this.#future, this.#past);
  reset = () => this.#edit(this.#initial);

  toFile(inputs = this.#inputs) {
    const text = JSON.stringify({ format: FORMAT, view: this.#name, inputs }, null, 1);
    return new File([text], `lightloom-${this.#name}.json`, { type: "application/json" });
  }

  /** Takes the inputs of a saved file, as a step that can be undone. */
  open(inputs) {
    this.#gesture = null;
    this.#edit({ ...this.#initial, ...inputs });
  }

  #edit(inputs) {
    if (isEqual(inputs, this.#inputs)) return redraw();
    if (this.#gesture !== gesture) this.#past = [...this.#past.slice(1 - MOST_STEPS), this.#inputs];
    this.#gesture = gesture;
    this.#future = [];
    this.#show(inputs);
  }

  #move(from, to) {
    if (!from.length) return;
    to.push(this.#inputs);
    this.#gesture = null;
    this.#show(from.pop());
  }

  #show(inputs) {
    this.#inputs = inputs;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#keep(), KEEP_AFTER_MS);
    redraw();
  }

  /** Each tab has its own store, which outlasts a reload. */
  #keep() {
    const wasKept = this.isKept;
    try {
      sessionStorage.setItem(`lightloom-${this.#name}`, JSON.stringify(this.#inputs));
      this.isKept = true;
    } catch {
      this.isKept = false;
    }
    if (wasKept !== this.isKept) redraw();
  }
}

/** Returns the `view` that a saved file is for, and its `inputs`. */
export async function readSaved(file) {
  const saved = await new Response(file).json().catch(() => null);
  if (saved?.format === FORMAT) return saved;
  throw new Refusal(`${file.name} is not a file of this page. Choose one that Save wrote.`);
}
