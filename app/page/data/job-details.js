// One job: its loss curves while it runs, and then its scores or its figures.
import { fetchFile } from "../shared/api.js";
import { colour } from "../shared/colours.js";
import { byId, element, facts, fill } from "../shared/dom.js";
import { warningLines } from "../shared/messages.js";
import { axis, discard, draw, line } from "../shared/plots.js";
import { downloadAction } from "./actions.js";
import { scoreTable } from "./scores.js";

const MOST_PLOTS = 12; // A study trains hundreds of networks.
const LOSS_STYLES = { training: { width: 1.25, dash: "dot" }, validation: { width: 2 } };
let figureUrls = [];

export async function showJob(job) {
  byId("job").hidden = !job;
  if (!job) return;
  byId("job-title").textContent = `${job.kind}: ${job.id}`;
  // A network that is trained from scratch for comparison shares the fine-tuned one's plot.
  const names = new Set(Object.keys(job.losses).map((name) => name.replace(/^scratch_/, "")));
  const networks = [...names].slice(0, MOST_PLOTS);
  // Plotly updates a plot faster than it makes one, so the last job's are reused.
  const areas = byId("losses").children;
  [...areas].slice(networks.length).forEach(discard);
  while (areas.length < networks.length) {
    byId("losses").append(element("div", { className: "plot short" }));
  }
  await Promise.all(networks.map((network, index) => drawLosses(areas[index], network, job)));
  await showResult(job);
}

function drawLosses(area, network, { id, losses }) {
  const runs = [
    ["", losses[network]],
    ["scratch ", losses[`scratch_${network}`]],
  ];
  const traces = runs.flatMap(([prefix, curve], index) => {
    if (!curve?.epoch.length) return [];
    const settings = { mode: curve.epoch.length < 3 ? "lines+markers" : "lines" };
    return Object.entries(LOSS_STYLES).map(([part, style]) =>
      line(prefix + part, curve.epoch, curve[part], { color: colour(index), ...style }, settings),
    );
  });
  // A mixture's loss is a log-likelihood, which may be negative.
  const type = traces.every(({ y }) => y.every((loss) => loss > 0)) ? "log" : "linear";
  const isShort = traces.every(({ x }) => x.at(-1) < 8);
  const title = `Loss: ${network.replaceAll("_", " ")}`;
  return draw(area, title, traces, {
    xaxis: axis("Epoch", { dtick: isShort ? 1 : undefined }),
    yaxis: axis(title, {
      type,
      tickformat: "~g",
      minorloglabels: "complete",
      nticks: type === "log" ? 3 : 5, // With more, Plotly crowds all nine digits into a decade.
      automargin: true,
    }),
    uirevision: `${id} ${network} ${type}`,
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
