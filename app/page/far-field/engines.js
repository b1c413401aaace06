// Asks the solver and the surrogate for the same layout, and compares them.
import { Refusal } from "../core/api.js";
import { solving } from "../core/jobs.js";
import { Query } from "../core/query.js";
import { extent } from "../core/values.js";
import { chart } from "../plots/chart.js";
import { colour } from "../plots/colours.js";
import { roomy } from "../plots/scales.js";
import { card, from, warnings } from "../shared/cards.js";
import { number, percent } from "../shared/format.js";
import { hint, tile, tiles } from "../shared/parts.js";

const farField = solving("far-fields");

/** One after the other, so that neither slows the other down. The surrogate may decline. */
export const cuts = new Query(async ({ body, hasSolver }, context) => {
  async function timed(engine) {
    const started = performance.now();
    const answer = await farField({ ...body, engine }, context);
    return { ...answer, ms: performance.now() - started };
  }
  if (!hasSolver) return { surrogate: await timed("surrogate") };
  const solver = await timed("solver");
  try {
    return { solver, warnings: solver.warnings, surrogate: await timed("surrogate") };
  } catch (error) {
    if (!(error instanceof Refusal) || error.mayPass) throw error;
    return { solver, warnings: solver.warnings, declined: error.message };
  }
});

/** The whole pattern costs far more than a cut, so it waits for the brush to rest. */
export const patterns = new Query(farField, { calmMs: 150 });

export const comparisonCard = (result) =>
  card(
    { id: "comparison", title: "Surrogate and solver" },
    from(result, comparison),
    warnings(result.current?.surrogate?.warnings),
  );

function comparison({ solver, surrogate, declined }) {
  const time = (answer, name) =>
    answer && tile(`${number(answer.ms, 2)} ms`, `${name}, round trip`);
  const times = [time(surrogate, "surrogate"), time(solver, "solver")];
  if (!surrogate) return [tiles(times), hint(`Only the solver is shown. ${declined}`)];
  if (!solver) return [tiles(times), hint("This model's problem has no solver to compare with.")];

  const { theta_deg: thetas, amplitude_um: predicted } = surrogate;
  const truth = thetas.map((at) => solver.amplitude_um[solver.theta_deg.indexOf(at)]);
  const differences = predicted.map((value, index) => value - truth[index]);
  const sum = (values) => values.reduce((total, value) => total + Math.abs(value), 0);
  const shares = differences.map((each, index) => each / truth[index]).filter(Number.isFinite);
  return [
    tiles(
      times,
      tile(percent(sum(shares) / shares.length, 2), "mean relative error (MARE)"),
      tile(percent(sum(differences) / sum(truth), 2), "Σ|error| / Σ|F|"),
    ),
    chart({
      id: "difference",
      x: { title: "θ (°)", range: extent(thetas) },
      y: { title: "Surrogate − solver (µm)", range: roomy([differences]) },
      marks: [
        {
          name: "Difference",
          isUnlisted: true,
          x: thetas,
          y: differences,
          colour: colour(1),
          width: 1.5,
        },
      ],
    }),
  ];
}
