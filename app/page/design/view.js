// The Design view: from a target to candidates, and from a candidate to its yield and its mask.
import { download, post } from "../shared/api.js";
import { byId, element, fill, numberIn, onFile } from "../shared/dom.js";
import { attempt, clearError, renewer, setStale, showWarnings } from "../shared/messages.js";
import { offerModels } from "../shared/models.js";
import { showBands, showVerdicts } from "./bands.js";
import { showCandidates } from "./candidates.js";
import { Chart } from "./chart.js";
import { showCrossSection } from "./cross-section.js";
import { examplesFor, targetOf } from "./examples.js";
import { watchGestures } from "./gestures.js";
import { MeasuredFile } from "./measured.js";
import { Sliders } from "./sliders.js";
import { drawSpectrum } from "./spectrum-plot.js";
import { Target, responsesOf } from "./target.js";
import { requestYield, showYield } from "./yield.js";

const state = {
  card: null,
  target: null,
  proposal: null,
  selected: 0,
  adjusted: null, // The spectrum of the sliders' design, once it differs from the candidate.
  spread: null, // The answer about yield.
};
let cards = [];
let charts = new Map();
let sliders;
let lastRequest; // The one that gave the candidates, to ask for them as CSV.
let unreadFile = null; // A measured file that the next search reads.

const inCard = (id, work) => attempt(byId(id), work, byId("design"));
const search = renewer(byId("proposal"), findDesigns, byId("design"));
const adjust = renewer(byId("geometry"), showAdjusted, byId("design"));

export async function open(model) {
  cards = await offerModels(byId("design-model"), "spectral", model ?? state.card?.id);
  if (byId("design-model").value !== state.card?.id) await useModel();
}

function useModel() {
  state.card = cards.find(({ id }) => id === byId("design-model").value);
  const { problem } = state.card;
  fill(byId("spectra"));
  charts = new Map(responsesOf(problem).map((name) => [name, addChart(name)]));
  sliders = new Sliders(problem.parameters, { onMove: adjust, onFix: search });
  byId("design-gds").hidden = !problem.simulator;
  const examples = examplesFor(state.card).map(({ name }) => new Option(name));
  fill(byId("example"), examples, element("option", { value: "", hidden: true }, "Your own"));
  useTarget(new Target(problem.axis, problem.axis_unit));
  return useExample();
}

function addChart(response) {
  const chart = new Chart(byId("spectra"));
  watchGestures(chart, response, state, {
    onMove: () => drawSpectrum(chart, response, state, { keepScale: true }),
    onEnd: edited,
  });
  return chart;
}

function redraw() {
  for (const [response, chart] of charts) drawSpectrum(chart, response, state);
}

function useExample() {
  const { card } = state;
  const example = examplesFor(card).find(({ name }) => name === byId("example").value);
  MeasuredFile.close();
  unreadFile = null;
  setStale("candidates", true);
  return inCard("target", async () => {
    const target = await targetOf(example, card);
    if (card !== state.card || byId("example").value !== example.name) return;
    useTarget(target);
    search();
  });
}

function useTarget(target, proposal = null) {
  state.target = target;
  showBands(state, targetChanged);
  useProposal(proposal);
}

function useProposal(proposal) {
  state.proposal = proposal;
  setStale("candidates", false);
  showCandidates(state, select);
  sliders.showDensities(proposal?.candidates ?? []);
  showWarnings(byId("proposal"), proposal?.warnings ?? []);
  byId("designs-csv").disabled = !proposal;
  select(0);
}

function select(index) {
  const candidate = state.proposal?.candidates[index];
  Object.assign(state, { selected: index, adjusted: null, spread: null });
  if (candidate) sliders.design = candidate.design;
  clearError(byId("geometry"));
  setStale("spectrum", false);
  showDesign(candidate ? `Candidate ${index + 1}` : "", [], candidate?.bands);
}

function showDesign(source, warnings, bandResults) {
  byId("design-source").textContent = source;
  showCrossSection(state.card.problem, sliders.design);
  showWarnings(byId("geometry"), warnings);
  showVerdicts(bandResults);
  showYield(null);
  redraw();
}

function targetChanged() {
  showVerdicts();
  forgetYield();
  search();
}

function forgetYield() {
  showYield((state.spread = null));
  redraw();
}

function edited() {
  unreadFile = null;
  byId("example").value = "";
  showBands(state, targetChanged);
  targetChanged();
}

const searchSettings = () => ({
  model: state.card.id,
  top_k: numberIn(byId("top-k")),
  grid: numberIn(byId("grid")),
  bounds: sliders.bounds,
  measurement: byId("as-measurement").checked ? {} : undefined,
});

async function findDesigns(superseded) {
  setStale("candidates", true);
  const { card, target } = state;
  const settings = searchSettings();
  const isCurrent = () => !superseded.aborted && target === state.target;
  if (unreadFile) {
    const found = await unreadFile.propose(card.problem, settings);
    if (!found || !isCurrent()) return;
    unreadFile = null;
    useTarget(found.target, found.proposal);
  } else {
    const request = { ...settings, ...target.toRequest() };
    const proposal = target.isEmpty ? null : await post("/v1/designs", request, superseded);
    if (!isCurrent()) return;
    useProposal(proposal);
  }
  lastRequest = structuredClone({ ...settings, ...state.target.toRequest() });
}

async function showAdjusted() {
  const { card, target, proposal, selected } = state;
  const request = { model: card.id, design: sliders.design, axis_unit: target.axisUnit };
  setStale("spectrum", true);
  const adjusted = await post("/v1/spectra", request);
  if (target !== state.target || proposal !== state.proposal || selected !== state.selected) return;
  Object.assign(state, { adjusted, spread: null });
  setStale("spectrum", false);
  showDesign(`Adjusted, by the ${adjusted.engine}`, adjusted.warnings);
}

onFile(byId("measured-file"), byId("target"), (file) => {
  const read = () => {
    unreadFile = measured;
    search();
  };
  const measured = new MeasuredFile(file, read);
  byId("example").value = "";
  read();
});
byId("design-model").onchange = (event) => (location.hash = `#/design/${event.target.value}`);
byId("example").onchange = useExample;
byId("error-percent").onchange = forgetYield;
byId("top-k").onchange = byId("grid").onchange = search;
byId("clear-curve").onclick = () => {
  state.target.curves.clear();
  state.target.axis = state.proposal?.axis ?? state.target.axis; // A file's may be shorter.
  MeasuredFile.close();
  edited();
};
byId("add-band").onclick = () => {
  const { axis, bands } = state.target;
  const [start, end] = [0.4, 0.6].map((share) => axis[Math.floor(share * axis.length)]);
  bands.push({ start, end, response: state.card.problem.responses[0] });
  showBands(state, targetChanged);
  byId("bands").querySelector(".band:last-child [data-field$='.min']").focus();
};
byId("estimate-yield").onclick = () =>
  inCard("specification", async () => {
    const inputs = () =>
      JSON.stringify([sliders.design, state.target.bands, byId("error-percent").value]);
    const asked = inputs();
    const answer = await requestYield(state, sliders.design);
    if (asked !== inputs()) return;
    showYield((state.spread = answer));
    redraw();
  });
byId("designs-csv").onclick = () =>
  inCard("proposal", () => download("/v1/designs?format=csv", lastRequest));
byId("design-gds").onclick = () =>
  inCard("geometry", () =>
    download("/v1/layouts", { model: state.card.id, design: sliders.design }),
  );
