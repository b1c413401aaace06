// The form that settles what a file leaves open. Open questions come first, and the rest fold away.
import { element, fill } from "./dom.js";

const QUANTITIES = ["absorbance", "reflectance", "transmittance", "other"];
const SCALES = ["fraction", "percent", "dB", "amplitude", "optical_density", "negative_fraction"];
const FIELDS = {
  quantity: { label: "Quantity to read", options: QUANTITIES },
  holds: { label: "The values are", options: QUANTITIES },
  scale: { label: "Scale", options: SCALES },
  axis_unit: { label: "Axis unit", options: ["nm", "um", "mm", "m", "Hz", "GHz", "THz", "eV"] },
  reflectance: { label: "Constant R" },
  transmittance: { label: "Constant T" },
  axis_start: { label: "Axis start" },
  axis_stop: { label: "Axis stop" },
  axis_column: { label: "Axis column" },
  port: { label: "Lit port" },
  columns: { label: "Responses (a; b)", isList: true },
  parameters: { label: "Parameters (a; b)", isList: true },
  mask_marks: { label: "A mask marks", options: ["good", "bad"] },
};

export class AnswerForm {
  #form;
  #asked;
  #others;

  constructor(form, onChange) {
    this.#form = form;
    form.onsubmit = (event) => event.preventDefault();
    form.onchange = onChange;
  }

  /** Starts afresh, for a new file. */
  reset({ without } = {}) {
    const offered = Object.entries(FIELDS).filter(([name]) => name !== without);
    const fields = offered.map(([name, { label, options }]) => {
      const choices = options?.map((each) => new Option(each.replace("_", " "), each));
      const input = choices
        ? element("select", { name }, new Option("from the file", ""), choices)
        : element("input", { name });
      return element("label", {}, element("span", {}, label), input);
    });
    this.#asked = element("div", { className: "fields" });
    this.#others = element("details", {}, element("summary", {}, "Correct the reading"));
    this.#others.append(element("div", { className: "fields" }, fields));
    fill(this.#form, this.#asked, this.#others);
    this.#form.hidden = false;
  }

  /** Each question starts with the field that answers it. An answered one stays in its place. */
  ask(questions) {
    for (const label of this.#asked.children) label.classList.replace("question", "wide");
    for (const question of questions) {
      const [, name, text] = question.match(/^(\w+): (.*)/s);
      this.#raise(name, text.replaceAll("`", ""));
      if (name === "axis_start") this.#raise("axis_stop", FIELDS.axis_stop.label);
    }
  }

  #raise(name, text) {
    const label = this.#form.elements[name].closest("label");
    label.firstChild.textContent = text;
    label.className = "question";
    if (label.control.options) label.control.options[0].text = "Choose…";
    if (label.parentNode !== this.#asked) this.#asked.append(label);
  }

  /** The body of a request: the file, the answers, and any of these fields that is not answered. */
  body(file, defaults = {}) {
    const body = new FormData();
    body.set("file", file);
    for (const [name, text] of new FormData(this.#form)) {
      const values = FIELDS[name].isList ? text.split(";") : [text];
      for (const value of values) if (value.trim()) body.append(name, value.trim());
    }
    for (const [name, value] of Object.entries(defaults)) {
      if (value && !body.has(name)) body.set(name, value);
    }
    return body;
  }
}
