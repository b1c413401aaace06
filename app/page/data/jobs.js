// The list of jobs, which follows the live ones.
import { get, post } from "../shared/api.js";
import { badge, byId, element, fill, hint, row, table } from "../shared/dom.js";
import { duration } from "../shared/format.js";
import { renewer, setStale, showWarnings } from "../shared/messages.js";
import { POLL_MS, isLive } from "../shared/pacing.js";
import { action, actions, deleteAction } from "./actions.js";
import { showJob } from "./job-details.js";

const RETRY_MS = 5000;
const WHEN = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" };

export class JobList {
  #selectedId = null;
  #states = null;
  #shownEndOf = null;
  #progressCells = new Map();
  #timer;
  #onStatesChanged;

  constructor(onStatesChanged) {
    this.#onStatesChanged = onStatesChanged;
  }

  select(id) {
    this.#selectedId = id;
    return this.refresh();
  }

  refresh = renewer(byId("jobs"), async () => {
    clearTimeout(this.#timer);
    let waitMs = RETRY_MS;
    try {
      setStale("jobs", true);
      const { items: jobs } = await get("/v1/jobs");
      setStale("jobs", false);
      await this.#show(jobs);
      if (jobs.some(isLive)) waitMs = POLL_MS;
    } finally {
      if (!byId("data").hidden) this.#timer = setTimeout(this.refresh, waitMs);
    }
  });

  async #show(jobs) {
    const selected = jobs.find(({ id }) => id === this.#selectedId) ?? jobs[0];
    // Rows are made anew only when a state changes, so that polling takes no click or focus away.
    const states = jobs.map(({ id, state }) => id + state).join();
    if (states !== this.#states) {
      this.#progressCells.clear();
      const rows = jobs.map((job) => this.#row(job, job === selected));
      const list = table(["Job", "Sent", "State", "Progress", ""], rows);
      fill(byId("job-list"), rows.length ? list : hint("No jobs yet."));
      if (this.#states !== null) await this.#onStatesChanged();
      this.#states = states;
    }
    for (const job of jobs) fill(this.#progressCells.get(job.id), progressOf(job));
    const isWaiting = jobs.some(({ state }) => state === "queued");
    showWarnings(byId("jobs"), isWaiting ? (await get("/health")).warnings : []);

    if (selected && selected.id === this.#shownEndOf) return;
    await showJob(selected && (await get(`/v1/jobs/${selected.id}`)));
    this.#shownEndOf = selected && !isLive(selected) ? selected.id : null;
  }

  #row(job, checked) {
    const path = `/v1/jobs/${job.id}`;
    const onchange = () => this.select(job.id);
    const cancel = () => post(`${path}/cancel`).then(this.refresh);
    this.#progressCells.set(job.id, element("span"));
    return row([
      element(
        "label",
        {},
        element("input", { type: "radio", name: "job", checked, onchange }),
        job.kind,
      ),
      new Date(job.created_at).toLocaleString(undefined, WHEN),
      badge(job.state, job.state),
      this.#progressCells.get(job.id),
      actions(isLive(job) ? action("Cancel", cancel) : deleteAction(job.id, path, this.refresh)),
    ]);
  }
}

function progressOf(job) {
  if (isLive(job)) {
    const bar = element("progress", { value: job.progress, ariaLabel: "Progress" });
    return [bar, job.seconds_left !== null && ` ${duration(job.seconds_left)} left`];
  }
  const ms = new Date(job.finished_at) - new Date(job.started_at);
  return job.started_at && `took ${duration(ms / 1000)}`;
}
