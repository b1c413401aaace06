// Starts jobs and follows them. An order is a job's `body` with a `key` that makes it one job.
// It is an input like any other, so after a reload the same order finds the same job.
import { Refusal, get, pause, post } from "./api.js";
import { uniqueKey } from "./files.js";
import { Query } from "./query.js";
import { isEqual } from "./values.js";

export const POLL_MS = 400;
export const isLive = (job) => job.state === "queued" || job.state === "running";
export const order = (body, name) => ({ body, name, key: uniqueKey() });
export const cancel = (id) => post(`/v1/jobs/${id}/cancel`);

export const submit = ({ body, key, name = "" }) =>
  post(`/v1/jobs?${new URLSearchParams({ name })}`, body, { headers: { "Idempotency-Key": key } });

/** The order of a job that was started elsewhere. */
export async function orderOf(id) {
  const job = await get(`/v1/jobs/${encodeURIComponent(id)}`);
  return { id: job.id, body: job.request };
}

/** The work of a query. It shows the job while it runs, and cancels one that is not wanted. */
export async function runJob(order, { signal, show }) {
  let job = await (order.id ? get(`/v1/jobs/${order.id}`) : submit(order));
  try {
    while (isLive(job)) {
      show(job);
      await pause(POLL_MS);
      job = await get(`/v1/jobs/${job.id}`, { signal }).catch((error) => {
        if (!error.mayPass) throw error;
        return { ...job, warnings: [error.message] }; // A job outlives an outage.
      });
    }
  } finally {
    if (signal.aborted && order.key) await cancel(job.id);
  }
  if (job.state === "failed") throw new Refusal(job.error);
  return job;
}

/** The work of a query at a route such as "spectra". What is too long for it runs as a job. */
export const solving =
  (name) =>
  (body, { signal }) =>
    post(`/v1/${name}`, body, { signal }).catch(async (error) => {
      if (error.code !== "needs_job") throw error;
      const { result } = await runJob(order({ kind: "solve", name, body }), { signal, show() {} });
      if (!result) throw new Refusal("Its job was cancelled.", { status: 0 });
      return result;
    });

/** Work that the user orders with a button. Its result is current while the inputs ask for it. */
export class Orders {
  #query;

  /** The work resolves to a job, or to anything else with a `result` or a `partial_result`. */
  constructor(work = runJob) {
    this.#query = new Query(work);
  }

  /** `placed` is a cursor at the last order, and `body` is what the inputs would order now. */
  of(placed, body) {
    const { current: job, isBusy, refusal, retry } = this.#query.of(placed.value);
    const isAsAsked = isEqual(body, placed.value?.body);
    const value = job?.result ?? job?.partial_result;
    return {
      job,
      value,
      current: isAsAsked ? value : undefined,
      isStale: value != null && !isAsAsked,
      isBusy,
      refusal: isAsAsked ? refusal : null,
      retry,
      /** The same order is not placed again while it runs, nor once it has its result. */
      canPlace: Boolean(body) && !(isAsAsked && (isBusy || Boolean(job?.result))),
      place: (name) => placed.set(order(body, name)),
    };
  }
}
