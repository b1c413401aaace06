// Asks the surrogate and the solver for the same layout, and compares them.
import { Refusal, post } from "../shared/api.js";
import { GRID, colour } from "../shared/colours.js";
import { byId, fill, tile } from "../shared/dom.js";
import { extent, number, percent } from "../shared/format.js";
import { showWarnings } from "../shared/messages.js";
import { axis, draw, line } from "../shared/plots.js";

async function timed(request, engine) {
  const started = performance.now();
  const answer = await post("/v1/far-fields", { ...request, engine });
  return { ...answer, ms: performance.now() - started };
}

/** One after the other, so that neither slows the other down. The surrogate may decline. */
export async function askEngines(request, hasSolver) {
  if (!hasSolver) return { surrogate: await timed(request, "surrogate") };
  const solver = await timed(request, "solver");
  try {
    return { solver, surrogate: await timed(request, "surrogate") };
  } catch (error) {
    if (!(error instanceof Refusal) || error.mayPass) throw error;
    // The page has no such field, and has already done what the remedy says.
    return { solver, declined: error.message.replace(/^\w+: | Use the solver `engine`\.$/g, "") };
  }
}

export function showComparison({ solver, surrogate, declined }) {
  const time = (answer, name) =>
    answer ? tile(`${number(answer.ms, 2)} ms`, `${name}, round trip`) : tile("–", `no ${name}`);
  const tiles = [time(surrogate, "surrogate"), time(solver, "solver")];
  const warnings = surrogate?.warnings ?? [`There is nothing to compare with. ${declined}`];
  showWarnings(byId("comparison"), warnings);
  byId("difference").hidden = !(solver && surrogate);
  if (byId("difference").hidden) return fill(byId("engines"), tiles);

  const truth = surrogate.theta_deg.map((at) => solver.amplitude_um[solver.theta_deg.indexOf(at)]);
  const differences = surrogate.amplitude_um.map((value, index) => value - truth[index]);
  const sum = (values) => values.reduce((total, value) => total + Math.abs(value), 0);
  const shares = differences.map((each, index) => each / truth[index]).filter(Number.isFinite);
  const mare = sum(shares) / shares.length;
  tiles.push(
    tile(percent(mare, 2), "mean relative error (MARE)"),
    tile(percent(sum(differences) / sum(truth), 2), "Σ|error| / Σ|F|"),
  );
  fill(byId("engines"), tiles);
  return drawDifference(surrogate.theta_deg, differences);
}

function drawDifference(theta, differences) {
  const settings = { fill: "tozeroy", fillcolor: `${colour(1)}22` };
  const trace = line("Difference", theta, differences, { color: colour(1), width: 1.5 }, settings);
  return draw(byId("difference"), "The surrogate's amplitude less the solver's", [trace], {
    xaxis: axis("θ (°)", { range: extent(theta) }),
    yaxis: axis("Surrogate − solver (µm)", { zeroline: true, zerolinecolor: GRID }),
    margin: { l: 76, r: 14, t: 10, b: 44 },
  });
}
