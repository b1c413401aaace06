// The Far field view: from a layout to its pattern, and from a beam to a layout.
import { download, post } from "../shared/api.js";
import { byId, numberIn, onFile } from "../shared/dom.js";
import { attempt, renewer, setStale, showWarnings } from "../shared/messages.js";
import { offerModels } from "../shared/models.js";
import { loadPlotly } from "../shared/plotly.js";
import { designBeam, showBeam } from "./beam.js";
import { drawCut } from "./cut.js";
import { askEngines, showComparison } from "./engines.js";
import { LayoutEditor } from "./layout-editor.js";
import { drawPattern } from "./pattern.js";

const FIRST_MODEL = "spheres-si";
let cards = [];
let card;
let editor;
let cuts = [];
let pattern = null;

export async function open(model) {
  cards = await offerModels(byId("array-model"), "array", model ?? card?.id ?? FIRST_MODEL);
  if (byId("array-model").value !== card?.id) useModel();
}

function useModel() {
  card = cards.find(({ id }) => id === byId("array-model").value);
  const { simulator, description } = card.problem;
  byId("array-description").textContent = description;
  for (const id of ["incidence", "beam", "layout-gds", "pattern-figure", "side"]) {
    byId(id).hidden = !simulator;
  }
  byId("angle").value = simulator?.angle_deg ?? "";
  byId("polarization").value = simulator?.polarization ?? "";
  pattern = null;
  byId("pattern").style.visibility = "hidden"; // It is of another model.
  editor = new LayoutEditor(card.problem, changed);
  editor.randomise(repeatableRandom());
}

/** The view always opens on the same layout. This is Park and Miller's generator. */
function repeatableRandom() {
  let seed = 2024;
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

const setup = () => ({
  model: card.id,
  angle_deg: numberIn(byId("angle")),
  polarization: byId("polarization").value || undefined,
});
const layout = () => ({ geometry: structuredClone(editor.geometry), block: editor.block });

const compute = renewer(byId("field"), solveAndDraw, byId("layout"));

function changed() {
  showWarnings(byId("layout"), []); // They were of the file, as it was read.
  showBeam(null);
  compute();
}

async function solveAndDraw(superseded) {
  setStale("cut", true);
  setStale("pattern", true);
  await loadPlotly(); // Its start would count in the round trips that are shown.
  const request = { ...setup(), ...layout(), resolve_beams: true };
  const answers = await askEngines(request, card.problem.simulator !== null);
  cuts = [answers.solver, answers.surrogate].filter(Boolean);
  showWarnings(byId("field"), answers.solver?.warnings ?? []);
  await Promise.all([drawCut(cuts), showComparison(answers)]);
  setStale("cut", false);
  if (!answers.solver) return;
  // The pattern costs far more than the cut, so any further painting calls it off.
  const everywhere = { ...request, engine: "solver", pattern: true };
  const whole = await post("/v1/far-fields", everywhere, superseded);
  showWarnings(byId("field"), whole.warnings);
  await drawPattern((pattern = whole.pattern));
  byId("pattern").style.visibility = "";
  setStale("pattern", false);
}

byId("array-model").onchange = (event) => (location.hash = `#/far-field/${event.target.value}`);
byId("incidence").onchange = changed;
byId("randomise").onclick = () => editor.randomise();
byId("fill").onclick = () => editor.fill();
byId("scale").onchange = byId("side").onchange = () => {
  if (cuts.length) drawCut(cuts);
  if (pattern) drawPattern(pattern);
};
byId("layout-gds").onclick = () =>
  attempt(byId("layout"), () => download("/v1/layouts", { model: card.id, ...layout() }));
onFile(byId("layout-file"), byId("layout"), (file) =>
  attempt(byId("layout"), async () => {
    const form = new FormData();
    form.set("file", file);
    const { geometry, warnings } = await post("/v1/files/geometry", form);
    // A grid of the problem's own shape holds its blocks. Any other holds single elements.
    const { blocks, block } = card.problem;
    const isOfBlocks = geometry[0].length === blocks[0] && geometry[0][0].length === blocks[1];
    editor.load(geometry, isOfBlocks ? block : 1);
    showWarnings(byId("layout"), warnings);
  }),
);
byId("beam").onsubmit = (event) => {
  event.preventDefault();
  attempt(byId("beam"), async () => {
    const asked = editor;
    const result = await designBeam(setup());
    if (!result || asked !== editor) return;
    editor.load(result.geometry, result.block);
    showBeam(result);
  });
};
