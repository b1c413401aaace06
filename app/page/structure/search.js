// Designs with the solver alone.
import { post } from "../core/api.js";
import { Orders, runJob } from "../core/jobs.js";
import { button } from "../shared/fields.js";

const QUICK_SECONDS = 3;

/** Most searches end at once on the route. Another goes on as a job, from what it has found. */
export const searches = new Orders(async ({ body, key }, context) => {
  const noted = `lightloom-search-${key}`; // After a reload, the same starts find the same job.
  let [quick, start] = [null, JSON.parse(sessionStorage.getItem(noted))];
  if (!start) {
    quick = await quickSearch(body, context);
    if (quick && quick.stopped !== "time") return { result: quick };
    context.show({ partial_result: quick });
    start = quick?.candidates.map(({ design }) => design) ?? [];
    sessionStorage.setItem(noted, JSON.stringify(start));
  }
  const withBest = (job) => ({ ...job, partial_result: job.partial_result ?? quick });
  const show = (job) => context.show(withBest(job));
  const solve = { kind: "solve", name: "designs", body: { ...body, start } };
  return withBest(await runJob({ body: solve, key }, { ...context, show }));
});

const quickSearch = (body, context) =>
  post("/v1/designs", { ...body, seconds: QUICK_SECONDS }, context).catch((error) => {
    if (error.code !== "needs_job") throw error;
  });

export function searchButton({ inputs, design, names, proposal }) {
  function start() {
    inputs.merge({ values: design, chosen: 0 });
    proposal.place();
  }
  const disabled = !proposal.canPlace || !names.length;
  return button("Find designs", start, { class: "primary", disabled });
}
