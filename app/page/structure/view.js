// The Structure view: build any layered periodic structure, see its spectrum, and design it.
import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { Cursor, isEqual } from "../core/values.js";
import { Work } from "../core/work.js";
import { bandsCard, yieldBody, yields } from "../design/bands.js";
import { candidatesCard } from "../design/candidates.js";
import { geometryCard } from "../design/geometry-card.js";
import { spectrumCard } from "../design/spectrum-card.js";
import { STUDY_INPUTS, spectrumQuery, studyOf, withDesign } from "../design/study.js";
import { card, withRefusalsPlaced } from "../shared/cards.js";
import { menu } from "../shared/fields.js";
import { number } from "../shared/format.js";
import { following, hint } from "../shared/parts.js";
import { snippetCard } from "../shared/snippets.js";
import { fieldsCard } from "./field-map.js";
import { GALLERY } from "./gallery.js";
import { completed, layerFields } from "./layers.js";
import { lightFields } from "./light.js";
import { inputsOfExample, inputsOfProblem, problemOf } from "./problem.js";
import { responseFields } from "./responses.js";
import { searchButton, searches } from "./search.js";
import { sizeFields } from "./sizes.js";
import { trainingCard } from "./training.js";

const COARSE_ACCURACY = 0.1;
const AFRESH = {
  ...STUDY_INPUTS,
  chosen: null,
  tool: "zoom",
  accuracy: undefined,
  probe: null, // Where the fields are shown.
  order: null, // The search.
  samples: 1000,
};

export const work = new Work("structure", {
  ...AFRESH,
  ...inputsOfExample(Object.keys(GALLERY)[0]),
  training: null,
});
const coarseSpectra = spectrumQuery();
const spectra = spectrumQuery({ calmMs: 150 });

export async function follow({ problem }) {
  work.inputs.merge({
    ...AFRESH,
    ...inputsOfProblem(await get(`/v1/problems/${encodeURIComponent(problem)}`)),
  });
}

export const toSave = () => ({
  ...work.inputs.value,
  values: derive().design,
  chosen: null,
  order: null,
  training: null,
});

/** All that follows from the inputs. */
function derive() {
  const { inputs } = work;
  const { definition, problem } = problemOf(inputs.value.structure);
  const asked = studyOf(inputs, problem, { problem: definition }, inputs.at("target"));
  const proposal = searches.of(inputs.at("order"), asked.searchBody);
  const study = withDesign(asked, proposal.value?.candidates);
  const { common, design, bands, axis } = study;

  const coarse = coarseSpectra.of({ ...common, design, accuracy: COARSE_ACCURACY });
  const spectrumBody = {
    ...common,
    design,
    accuracy: inputs.value.accuracy,
    bands,
    resonances: axis.unit !== "deg",
  };
  const converged = spectra.of(spectrumBody, Boolean(coarse.current));
  const spectrum = converged.current
    ? converged
    : { ...coarse, isBusy: !converged.refusal && !coarse.refusal };
  // A candidate's own curve is of the structure as it was searched.
  const chosen = proposal.isStale ? null : study.chosen;
  const results = {
    proposal,
    spectrum,
    coarse,
    verdict: converged,
    spread: yields.read(yieldBody(study)),
  };
  return {
    ...study,
    ...results,
    view: "structure",
    chosen,
    spectrumBody,
    probe: inputs.value.probe?.at,
  };
}

export function describe() {
  const study = derive();
  const { inputs, coarse, verdict } = study;
  const ranges = inputs.at("structure").at("ranges");
  const rangeOf = ({ name, low, high }) => ranges.at(name).or({ low, high });
  const charts = {
    tools: h("span.hint", { id: "convergence" }, convergence(study)),
    results: [{ ...coarse, current: undefined }, verdict],
    onClick: ({ x, perPixel }, { name }) =>
      inputs.at("probe").merge({ at: nearResonance(study, x, 6 * perPixel.x), response: name }),
    note: "Click the plot for the fields there.",
  };
  const advice = study.names.length
    ? "Press Find designs to search with the solver. It needs no training."
    : "Press ↔ beside a size to let a search vary it.";
  const requests = {
    "The spectrum": { path: "/v1/spectra", body: study.spectrumBody },
    "The search": { path: "/v1/designs", body: study.searchBody },
  };
  return withRefusalsPlaced(
    h(
      "div.columns.three",
      h("div.column", editorCards(study)),
      h(
        "div.column",
        spectrumCard(study, charts),
        fieldsCard(study),
        bandsCard(study),
        candidatesCard(
          study,
          { tools: searchButton(study), advice },
          following(study.proposal.job),
        ),
        snippetCard(requests),
      ),
      h("div.column", geometryCard(study, { rangeOf }), trainingCard(study)),
    ),
  );
}

function convergence({ coarse, verdict }) {
  const error = verdict.current?.estimated_error;
  if (verdict.current)
    return error > 1e-9 ? `Solved to about ${number(error, 1)}` : "Solved exactly";
  return coarse.current && (verdict.refusal ? "Coarse" : "Coarse, and converging…");
}

/** A click near a resonance means its centre. */
function nearResonance({ verdict }, x, reach) {
  const near = verdict.current?.resonances?.find(({ centre }) => Math.abs(centre - x) < reach);
  return Number((near?.centre ?? x).toPrecision(near ? 9 : 5));
}

function editorCards(study) {
  const { inputs } = study;
  const structure = inputs.at("structure");
  const stated = structure.at("simulator");
  const simulator = new Cursor(stated.value, (change) =>
    stated.update((before) => completed(before, change(before))),
  );
  const editor = { study, structure, simulator, size: sizeFields(study) };
  const { example } = inputs.value;
  const gallery = new Cursor(example ?? undefined, (change) =>
    inputs.merge({ ...AFRESH, ...inputsOfExample(change()) }),
  );
  const tools = menu("Start from", gallery, Object.keys(GALLERY), { id: "gallery" });
  const isUnchanged = isEqual(GALLERY[example]?.simulator, stated.value);
  return [
    card(
      { id: "layers", title: "Layers", tools },
      hint(
        isUnchanged ? `${GALLERY[example].about} ` : "",
        "Lengths are in nm. Each is a number, a parameter or arithmetic such as 0.5 * p.",
      ),
      layerFields(editor),
    ),
    card({ id: "light", title: "Light" }, lightFields(editor)),
    card({ id: "responses", title: "Responses" }, responseFields(editor)),
  ];
}
