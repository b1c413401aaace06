// The Design view: with a trained model, candidates follow each change of the target.
import { h } from "../core/dom.js";
import { solving } from "../core/jobs.js";
import { Query } from "../core/query.js";
import { Cursor } from "../core/values.js";
import { Work } from "../core/work.js";
import { card, withRefusalsPlaced } from "../shared/cards.js";
import { menu } from "../shared/fields.js";
import { chosenModel } from "../shared/models.js";
import { snippetCard } from "../shared/snippets.js";
import { bandsCard, yieldBody, yields } from "./bands.js";
import { candidatesCard } from "./candidates.js";
import { exampleTargets, examplesFor } from "./examples.js";
import { geometryCard } from "./geometry-card.js";
import { axisOf } from "./responses.js";
import { spectrumCard } from "./spectrum-card.js";
import { STUDY_INPUTS, spectrumQuery, studyOf, withDesign } from "./study.js";
import { emptyTarget } from "./target.js";

export const work = new Work("design", {
  ...STUDY_INPUTS,
  model: "absorber",
  example: null,
  target: null, // Until it is edited, it is the example's, and follows the model.
  tool: "draw",
});
const searches = new Query(solving("designs"), { calmMs: 250 });
const spectra = spectrumQuery();
const verdicts = spectrumQuery({ calmMs: 200 });

export function follow({ model, target }) {
  work.inputs.merge({
    model,
    chosen: 0,
    ...(target && { target: JSON.parse(target), file: null }),
  });
}

export function describe() {
  const { inputs } = work;
  const model = chosenModel(inputs.at("model"), "spectral");
  const modelCard = model.result.current;
  if (!modelCard)
    return card({
      id: "spectrum",
      title: "Spectrum",
      tools: model.control,
      results: [model.result],
    });

  const examples = examplesFor(modelCard);
  const example = examples.find(({ name }) => name === inputs.value.example) ?? examples[0];
  const offered = exampleTargets.of(inputs.value.target ? null : { card: modelCard, example });
  const target = inputs
    .at("target")
    .or(offered.current ?? emptyTarget(axisOf(modelCard.problem).unit));
  const study = answered(
    studyOf(inputs, modelCard.problem, { model: modelCard.id }, target),
    modelCard,
    offered,
  );

  const isOwn = inputs.value.target || inputs.value.file;
  const choice = new Cursor(isOwn ? "Your own" : example.name, (change) =>
    inputs.merge({ example: change(), target: null, file: null, chosen: 0 }),
  );
  const tools = [
    model.control,
    menu(
      "Example",
      choice,
      examples.map(({ name }) => name),
      { id: "example" },
    ),
  ];
  return withRefusalsPlaced(
    h(
      "div.columns",
      h(
        "div.column",
        spectrumCard(study, {
          tools,
          results: [offered],
          note: "Drag on the plot, or drop a file on it.",
        }),
        candidatesCard(study, { advice: "Searching…" }),
        bandsCard(study),
        snippetCard({
          "The search": { path: "/v1/designs", body: study.searchBody },
          "This design's spectrum": {
            path: "/v1/spectra",
            body: { ...study.common, design: study.design },
          },
        }),
      ),
      h("div.column", geometryCard(study, { results: [study.spectrum, study.checked] })),
    ),
  );
}

/** Adds what the service says. A candidate comes with its spectrum and its verdicts. */
function answered(asked, { scaling }, offered) {
  const isReading = offered.isBusy || asked.measured.result.isBusy;
  const found = searches.of(asked.searchBody, !isReading);
  const proposal =
    found.request?.model === asked.common.model ? found : { ...found, value: undefined };
  const study = withDesign(asked, proposal.value?.candidates);
  const { common, design, bands, chosen, measured } = study;
  const isAwaited = study.inputs.value.chosen !== null && (isReading || proposal.isBusy);
  const spectrum = spectra.of(chosen === null && !isAwaited ? { ...common, design } : null);
  const resonances = study.target.value.resonances.length > 0;
  const needsCheck =
    (bands.length > 0 || resonances) && (chosen === null || measured.isFitted) && !isAwaited;
  const checked = verdicts.of(
    needsCheck ? { ...common, design, bands, resonances } : null,
    !spectrum.isBusy,
  );
  const verdict = needsCheck ? checked : { ...proposal, value: proposal.value?.candidates[chosen] };
  return {
    ...study,
    view: "design",
    scaling,
    proposal,
    spectrum,
    checked,
    verdict,
    spread: yields.read(yieldBody(study)),
  };
}
