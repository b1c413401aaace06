// One job: its loss curves while it runs, and then its result and the way on from there.
import { fetchFile, get } from "../core/api.js";
import { h } from "../core/dom.js";
import { save } from "../core/files.js";
import { POLL_MS, isLive } from "../core/jobs.js";
import { Query } from "../core/query.js";
import { chart } from "../plots/chart.js";
import { colour } from "../plots/colours.js";
import { roomy } from "../plots/scales.js";
import { button } from "../shared/fields.js";
import { nameOf, number, withUnit, words } from "../shared/format.js";
import { row, table, verdict } from "../shared/parts.js";
import { jobs, models } from "./lists.js";
import { useLink } from "./models.js";
import { scoreTable } from "./scores.js";

const MOST_PLOTS = 12; // A study trains hundreds of networks.
const LOSS_STYLES = { training: { width: 1.5, opacity: 0.45 }, validation: { width: 2 } };
// These kinds have a view that draws their results.
const VIEWS = { "array-design": ["far-field", "Far field"], metalens: ["lenses", "Lenses"] };
let figureUrls = [];

export const jobResults = new Query(
  async ({ id }, context) => {
    const job = await get(`/v1/jobs/${id}`, context);
    const links = Object.entries((!VIEWS[job.kind] && job.result?.figures) || {});
    const files = await Promise.all(links.map(([, path]) => fetchFile({ path }, context)));
    figureUrls.forEach((url) => URL.revokeObjectURL(url));
    figureUrls = files.map((file) => URL.createObjectURL(file));
    const figures = links.map(([name], index) => ({ name, src: figureUrls[index] }));
    return { ...job, figures, warnings: [...job.warnings, ...(job.result?.warnings ?? [])] };
  },
  { renewMs: (job) => (job && isLive(job) ? POLL_MS : null) },
);

export function jobDetails(job, offer) {
  const { scores, parent_scores, scratch_scores } = job.result ?? {};
  const { candidates, units } = job.result ?? job.partial_result ?? {};
  // A network that is trained from scratch for comparison shares the fine-tuned one's plot.
  const networks = [
    ...new Set(Object.keys(job.losses).map((name) => name.replace(/^scratch_/, ""))),
  ];
  const trained = parent_scores || scratch_scores ? "Fine-tuned" : "Trained";
  return h(
    "div.inset",
    { id: "job", key: job.id },
    h("div.row", h("h3", `${job.kind}: ${nameOf(job)}`), job.result && nextSteps(job, offer)),
    job.error && h("p.error", job.error),
    networks.length > 0 &&
      h(
        "div.losses",
        networks.slice(0, MOST_PLOTS).map((network) => losses(job, network)),
      ),
    scores &&
      scoreTable({
        [trained]: scores,
        "From scratch": scratch_scores,
        "Before fine-tuning": parent_scores,
      }),
    candidates && candidateTable(candidates, units),
    job.figures.length > 0 && h("div.figures", job.figures.map(figure)),
  );
}

function nextSteps({ id, kind, result }, offer) {
  const model = models.all.find((card) => card.id === result.model);
  const [view, title] = VIEWS[kind] ?? [];
  return [
    model && useLink(model, "Use the model", "button primary"),
    result.dataset &&
      !result.model &&
      button("Train on its dataset", () => offer({ kind: "train", dataset: result.dataset }), {
        class: "primary",
      }),
    view && h("a.button.primary", { href: `#/${view}?job=${id}` }, `Show in ${title}`),
    result.gds && jobs.action("GDS", { verb: "download", path: result.gds }),
    button("JSON", () => save(new File([JSON.stringify(result)], `${id}.json`)), { class: "link" }),
  ];
}

function candidateTable(candidates, units) {
  const names = Object.keys(units);
  const rows = candidates.map(({ design, met }) =>
    row({}, [verdict(met), ...names.map((name) => number(design[name], 5))]),
  );
  return table(["Target", ...names.map((name) => withUnit(name, units[name]))], rows);
}

function losses({ id, losses }, network) {
  const marks = ["", "scratch_"].flatMap((prefix, index) => {
    const curve = losses[prefix + network];
    if (!curve?.epoch.length) return [];
    return Object.entries(LOSS_STYLES).map(([part, style]) => ({
      name: words(prefix + part),
      x: curve.epoch,
      y: curve[part],
      colour: colour(index),
      ...style,
      ...(curve.epoch.length === 1 && { width: 7 }), // A dot.
    }));
  });
  // A mixture's loss is a log-likelihood, which may be negative.
  const isLog = marks.length > 0 && marks.every(({ y }) => y.every((loss) => loss > 0));
  return chart({
    id: `${id} ${network}`,
    x: { title: "Epoch", range: roomy([[0, 5], ...marks.map(({ x }) => x)]) },
    y: {
      title: `Loss: ${words(network)}`,
      range: roomy(
        marks.map(({ y }) => y),
        isLog,
      ),
      isLog,
    },
    marks,
  });
}

function figure({ name, src }) {
  const image = h("img", { src, alt: `The study's figure ${name}` });
  const link = h("a", { href: src, target: "_blank", title: "Open at full size" }, image);
  return h("figure", link, h("figcaption", name.replace(/^fig/, "The paper's Figure ")));
}
