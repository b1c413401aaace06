// The Data view: from a sweep to a dataset, and through a job to a model.
import { h } from "../core/dom.js";
import { Work } from "../core/work.js";
import { snippetCard } from "../shared/snippets.js";
import { jobsCard } from "./jobs.js";
import { modelsCard } from "./models.js";
import { jobBody, newJobCard, offerJob } from "./new-job.js";
import { datasetsCard, problemsCard } from "./stored.js";
import { sweepBody, sweepOf, uploadCard } from "./upload.js";

export const work = new Work("data", {
  sweep: null, // As {files, answers, name, extends}. Until there is one, an example stands in.
  job: { kind: "train", samples: 500 },
});

export const follow = (fields) => offerJob(work.inputs.at("job"), fields);

export function describe() {
  const [sweep, job] = [sweepOf(work.inputs), work.inputs.at("job")];
  const offer = (fields) => offerJob(job, fields);
  const requests = {
    "The upload": { path: "/v1/datasets", body: sweepBody(sweep.value) },
    "The job": { path: "/v1/jobs", body: jobBody(job.value) },
  };
  return h(
    "div.columns.side-first",
    h("div.column", uploadCard(sweep, offer), newJobCard(job), snippetCard(requests)),
    h("div.column", jobsCard(offer), datasetsCard(offer), modelsCard(), problemsCard(offer)),
  );
}
