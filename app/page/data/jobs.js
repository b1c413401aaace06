// The list of jobs.
import { h } from "../core/dom.js";
import { isLive } from "../core/jobs.js";
import { look } from "../core/looks.js";
import { date, duration } from "../shared/format.js";
import { badge, progress, row } from "../shared/parts.js";
import { jobDetails, jobResults } from "./job-details.js";
import { actions, choice, datasets, jobs, models, problems } from "./lists.js";

export function jobsCard(offer) {
  const selected = look("job");
  const items = jobs.page.value?.items ?? [];
  const shown = items.find(({ id }) => id === selected.value) ?? items[0];
  const details = jobResults.of(shown ? { id: shown.id } : null);
  const rowOf = (job) =>
    row({ key: job.id }, [
      choice(
        selected,
        job,
        job === shown,
        h("span", job.name || job.kind, h("small", job.name ? job.kind : job.id)),
      ),
      originOf(job),
      date(job.created_at),
      badge(job.state, job.state),
      isLive(job) ? progress(job) : timeTaken(job),
      actions(
        isLive(job)
          ? jobs.action("Cancel", { verb: "cancel", id: job.id })
          : jobs.housekeeping(job),
      ),
    ]);
  const headings = ["Job", "From", "Sent", "State", "Progress", ""];
  return jobs.card(
    { title: "Jobs", headings, rowOf, ifEmpty: "No jobs yet.", results: [details] },
    details.current && jobDetails(details.current, offer),
  );
}

function originOf({ inputs = {} }) {
  const names = [
    problems.nameOf(inputs.problem),
    models.nameOf(inputs.model),
    datasets.nameOf(inputs.dataset),
  ];
  return names.filter(Boolean).join(", ");
}

const timeTaken = ({ started_at: start, finished_at: end }) =>
  start && `took ${duration((new Date(end) - new Date(start)) / 1000)}`;
