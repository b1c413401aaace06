// The Far field view: from a layout to its pattern, and from a beam to a layout.
import { h } from "../core/dom.js";
import { asValue, download, save } from "../core/files.js";
import { orderOf } from "../core/jobs.js";
import { Query } from "../core/query.js";
import { Work } from "../core/work.js";
import { card, from, withRefusalsPlaced } from "../shared/cards.js";
import {
  button,
  dropping,
  fileButton,
  menu,
  numberField,
  runButton,
  segments,
} from "../shared/fields.js";
import { words } from "../shared/format.js";
import { chosenModel } from "../shared/models.js";
import { snippetCard } from "../shared/snippets.js";
import { beamCard, beamRequest, designs, inputsOfOrder } from "./beam.js";
import { cut } from "./cut.js";
import { comparisonCard, cuts, patterns } from "./engines.js";
import { layoutEditor } from "./layout-editor.js";
import { layoutCsv, layoutFiles, randomLayout, repeatableRandom, usualSizeUm } from "./layouts.js";
import { hemispheres } from "./pattern.js";

export const work = new Work("far-field", {
  model: "spheres-si",
  setup: {}, // What differs from the model's problem.
  layout: null, // The user's own, as {geometry, block}. Until there is one, a random one stands in.
  source: "own", // Or "file" or "design": that layout is shown in its place, once it has come.
  file: null,
  order: null, // The job that designs a layout.
  brush: {},
  beam: { theta_deg: 30, phi_deg: 180, side: 50, steps: 60 },
  cutPhiDeg: null,
  scale: "dB",
});
const masks = new Query(download);
const examples = new WeakMap();

export async function follow({ model, job }) {
  if (model) work.inputs.merge({ model });
  if (job) work.inputs.merge(inputsOfOrder(await orderOf(job)));
}

export function toSave() {
  const { layout, phiDeg } = derive();
  return {
    ...work.inputs.value,
    layout,
    cutPhiDeg: phiDeg,
    source: "own",
    file: null,
    order: null,
  };
}

/** All that follows from the inputs. */
function derive() {
  const inputs = work.inputs.value;
  const model = chosenModel(work.inputs.at("model"), "array");
  const problem = model.result.current?.problem;
  const read = layoutFiles.of(inputs.source === "file" ? inputs.file : null);
  const design = designs.of(work.inputs.at("order"), beamRequest(inputs));
  if (!problem) return { model, layout: inputs.layout };
  if (!examples.has(problem)) examples.set(problem, randomLayout(problem, repeatableRandom()));
  const designed = inputs.source === "design" ? design.job?.result : null;
  const { geometry, block } = designed ?? read.current ?? inputs.layout ?? examples.get(problem);
  const layout = { geometry: Array.isArray(geometry[0][0]) ? geometry : [geometry], block };
  const setup = problem.simulator ? inputs.setup : {};
  // The cut goes through the designed beam, or else through the mirror image of the incident one.
  const specularDeg = setup.angle_deg < 0 ? 0 : undefined;
  const phiDeg = inputs.cutPhiDeg ?? designed?.directions[0]?.phi_deg ?? specularDeg;
  return { model, problem, read, design, layout, setup, phiDeg };
}

export function describe() {
  const state = derive();
  const { model, problem, layout, setup, phiDeg } = state;
  if (!problem) {
    return card({ id: "layout", title: "Layout", tools: model.control, results: [model.result] });
  }
  const hasSolver = problem.simulator !== null;
  const array = { model: work.inputs.value.model, ...setup, ...layout };
  const body = { ...array, phi_deg: hasSolver ? phiDeg : undefined, resolve_beams: true };
  const engines = cuts.of({ body, hasSolver });
  const pattern = patterns.of(
    hasSolver ? { ...array, engine: "solver", pattern: true } : null,
    Boolean(engines.current),
  );
  const ordered = { path: "/v1/jobs", body: hasSolver && beamRequest(work.inputs.value) };
  return withRefusalsPlaced(
    h(
      "div.columns.side-first",
      h("div.column", layoutCard(state), hasSolver && beamCard(work.inputs, state)),
      h(
        "div.column",
        fieldCard(state, engines, pattern),
        comparisonCard(engines),
        snippetCard({ "The far field": { path: "/v1/far-fields", body }, "The design": ordered }),
      ),
    ),
  );
}

function layoutCard({ model, problem, read, layout, setup, phiDeg }) {
  const { inputs } = work;
  const setLayout = (changed) =>
    inputs.merge({
      layout: changed,
      source: "own",
      file: null,
      cutPhiDeg: inputs.value.source === "design" ? phiDeg : inputs.value.cutPhiDeg,
    });
  async function upload([chosen]) {
    const { blocks, block } = problem;
    const file = {
      file: await asValue(chosen),
      blocks,
      block,
      usualUm: usualSizeUm(problem, setup),
    };
    inputs.merge({ layout, source: "file", file });
  }
  const mask = {
    path: "/v1/layouts",
    body: { model: inputs.value.model, pitch_um: setup.pitch_um, ...layout },
  };
  const results = [read, masks.read(mask)];
  return card(
    { id: "layout", title: "Layout", tools: model.control, results, ...dropping(upload) },
    layoutEditor({ problem, setup, layout, setLayout, brush: inputs.at("brush") }),
    h(
      "div.row",
      button("Randomise", () => setLayout(randomLayout(problem))),
      fileButton("Upload…", upload, { id: "layout-file", field: "file" }),
      button("CSV", () => save(layoutCsv(layout))),
      problem.simulator && runButton("GDS", masks, mask),
    ),
    problem.simulator && setupFields(inputs.at("setup"), problem.simulator),
  );
}

function setupFields(setup, usual) {
  const number = (label, field) =>
    numberField(label, setup.at(field), { field, name: field, placeholder: usual[field] });
  // These come only with the layout of a job that was started elsewhere.
  const others = ["substrate", "multipole_order"].filter((field) => setup.value[field] != null);
  return h(
    "div.fields",
    number("Incidence (°)", "angle_deg"),
    menu("Polarization", setup.at("polarization").or(usual.polarization), ["TE", "TM"]),
    number("Wavelength (µm)", "wavelength_um"),
    number("Pitch (µm)", "pitch_um"),
    others.map((field) => button(`Remove the job's ${words(field)}`, setup.at(field).remove)),
  );
}

function fieldCard({ problem, phiDeg }, engines, pattern) {
  const scale = work.inputs.at("scale");
  const placeholder = phiDeg ?? problem.simulator?.phi_deg;
  const tools = [
    problem.simulator &&
      numberField("Cut at φ (°)", work.inputs.at("cutPhiDeg"), {
        id: "cut-phi",
        field: "phi_deg",
        placeholder,
      }),
    segments("Scale", scale, { linear: "Linear", dB: "dB" }),
  ];
  return card(
    { id: "field", title: "Far field", tools, results: [engines, pattern] },
    h(
      "div.far-field",
      from(engines, (answers) => cut(answers, scale.value)),
      from(pattern, (answer) => hemispheres(answer.pattern, scale.value)),
    ),
  );
}
