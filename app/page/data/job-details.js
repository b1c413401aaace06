// One job: its loss curves while it runs, and then its scores or its figures.
import { fetchFile } from "../shared/api.js";
import { Chart } from "../shared/chart.js";
import { colour } from "../shared/colours.js";
import { byId, element, facts, fill } from "../shared/dom.js";
import { warningLines } from "../shared/messages.js";
import { downloadAction } from "./actions.js";
import { scoreTable } from "./scores.js";

const MOST_PLOTS = 12; // A study trains hundreds of networks.
const LOSS_STYLES = { training: { width: 1.25, opacity: 0.45 }, validation: { width: 2 } };
let shownId = null;
let plots = new Map();
let figureUrls = [];

export async function showJob(job) {
  byId("job").hidden = !job;
  if (job?.id !== shownId) {
    fill(byId("losses"));
    plots = new Map();
    shownId = job?.id;
  }
  if (!job) return;
  byId("job-title").textContent = `${job.kind}: ${job.id}`;
  // A network that is trained from scratch for comparison shares the fine-tuned one's plot.
  const names = new Set(Object.keys(job.losses).map((name) => name.replace(/^scratch_/, "")));
  const networks = [...names].slice(0, MOST_PLOTS);
  for (const network of networks) {
    if (!plots.has(network)) plots.set(network, new Chart(byId("losses")));
    drawLosses(network, job.losses);
  }
  await showResult(job);
}

function drawLosses(network, losses) {
  const runs = [
    ["", losses[network]],
    ["scratch ", losses[`scratch_${network}`]],
  ];
  const marks = runs.flatMap(([prefix, curve], index) =>
    Object.entries(curve?.epoch.length ? LOSS_STYLES : {}).map(([part, style]) => {
      const dot = curve.epoch.length === 1 && { width: 8 };
      const values = { x: curve.epoch, y: curve[part] };
      return { name: prefix + part, ...values, colour: colour(index), ...style, ...dot };
    }),
  );
  // A mixture's loss is a log-likelihood, which may be negative.
  const isLog = marks.every(({ y }) => y.every((loss) => loss > 0));
  const last = Math.max(...marks.map(({ x }) => x.at(-1)));
  plots.get(network).show({
    x: { title: "Epoch", range: [0, Math.max(last, 2)], leastStep: 1 },
    y: { title: `Loss: ${network.replaceAll("_", " ")}`, isLog },
    marks,
  });
}

async function showResult({ result, error, warnings }) {
  const { dataset, model, scores, parent_scores, scratch_scores, figures, gds } = result ?? {};
  const images = await Promise.all(Object.entries(figures ?? {}).map(figure));
  figureUrls.forEach((url) => URL.revokeObjectURL(url));
  figureUrls = images.map((image) => image.querySelector("img").src);
  fill(
    byId("job-result"),
    error && element("p", { className: "error" }, error),
    facts([
      ["Dataset", dataset],
      ["Model", model],
      ["Mask", gds && downloadAction("GDS", gds)],
    ]),
    scores &&
      scoreTable({
        [parent_scores || scratch_scores ? "Fine-tuned" : "Trained"]: scores,
        "From scratch": scratch_scores,
        "Before fine-tuning": parent_scores,
      }),
    element("div", { className: "figures" }, images),
    warningLines([...warnings, ...(result?.warnings ?? [])]),
  );
}

async function figure([name, path]) {
  const src = URL.createObjectURL((await fetchFile(path)).blob);
  const image = element("img", { src, alt: `The study's figure ${name}` });
  const link = element("a", { href: src, target: "_blank", title: "Open at full size" }, image);
  return element(
    "figure",
    {},
    link,
    element("figcaption", {}, name.replace(/^fig/, "The paper's Figure ")),
  );
}
