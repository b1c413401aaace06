// A measured file as the target. The service reads it, and asks about what it leaves open.
import { AnswerForm } from "../shared/answers.js";
import { post } from "../shared/api.js";
import { byId, setOptions } from "../shared/dom.js";
import { extent } from "../shared/format.js";
import { Target } from "./target.js";

export class MeasuredFile {
  #file;
  #answers;

  constructor(file, onChange) {
    this.#file = file;
    this.#answers = new AnswerForm(byId("measured-answers"), onChange);
    this.#answers.reset({ without: "quantity" }); // The model decides what to read.
    setOptions(byId("measured-curve"), []);
    setOptions(byId("measured-response"), []);
    for (const id of ["measured-curve", "measured-response", "as-measurement"]) {
      byId(id).onchange = onChange;
    }
    byId("measured-name").textContent = file.name;
    byId("measured").hidden = false;
  }

  static close() {
    byId("measured").hidden = true;
    byId("as-measurement").checked = false;
  }

  /** Returns the file's target with the designs for it, or null while a question is open. */
  async propose(problem, settings) {
    if (await this.#asksWhatItHolds(problem)) return null;
    const body = (fields) =>
      this.#answers.body(this.#file, { quantity: problem.quantity, ...fields });
    const { curves, questions } = await post("/v1/files/preview", body());
    const menu = byId("measured-curve");
    setOptions(
      menu,
      curves.map(({ name }, index) => [`${index}`, `${index + 1}. ${name}`]),
    );
    this.#answers.ask(questions);
    if (questions.length) return null;

    const { name, axis, values, axis_unit } = curves[menu.value];
    const responses = byId("measured-response");
    responses.parentElement.hidden = !problem.responses.length;
    setOptions(
      responses,
      problem.responses.map((each) => [each, each]),
      problem.responses.includes(name) ? name : responses.value,
    );
    const response = responses.value || undefined;
    const request = JSON.stringify({ ...settings, axis_unit });
    const proposal = await post("/v1/designs/file", body({ curve: menu.value, response, request }));
    // The service has left out the points beyond the model's axis, and so do later requests.
    const [low, high] = extent(proposal.axis);
    const isInside = (_, index) => axis[index] >= low && axis[index] <= high;
    const target = new Target(axis.filter(isInside), axis_unit);
    target.curves.set(response ?? "", values.filter(isInside));
    return { target, proposal };
  }

  /** Asked for the model's quantity, the service would take unnamed values to be it. */
  async #asksWhatItHolds(problem) {
    if (problem.quantity === "other") return false;
    const { questions } = await post("/v1/files/preview", this.#answers.body(this.#file));
    const question = questions.find((each) => each.startsWith("quantity:"));
    if (question) this.#answers.ask([question.replace("quantity", "holds")]);
    return Boolean(question);
  }
}
