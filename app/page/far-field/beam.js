// Runs a job that designs a layout for one bright direction.
import { Refusal, get, post } from "../shared/api.js";
import { byId, fill, numberIn, tile } from "../shared/dom.js";
import { number } from "../shared/format.js";
import { attempt, showWarnings } from "../shared/messages.js";
import { POLL_MS, isLive, pause } from "../shared/pacing.js";

const form = byId("beam");

/** Resolves to the job's result, or to null if it was cancelled. */
export async function designBeam(setup) {
  const { theta, phi, side, steps } = form.elements;
  showBeam(null);
  const job = await follow(
    await post("/v1/jobs", {
      kind: "array-design",
      ...setup,
      brighten: [{ theta_deg: numberIn(theta), phi_deg: numberIn(phi) }],
      elements: side.value ? [numberIn(side), numberIn(side)] : undefined,
      steps: numberIn(steps),
    }),
  );
  showWarnings(form, job.result?.warnings ?? []);
  if (job.state === "failed") throw new Refusal(job.error);
  return job.result;
}

/** Null clears it, as when the layout has changed. */
export function showBeam(result) {
  if (!result) return fill(byId("beam-result"));
  const [{ amplitude_um, theta_deg, phi_deg }] = result.directions;
  fill(
    byId("beam-result"),
    tile(`${number(result.gain)} ×`, "the best uniform array's intensity"),
    tile(`${number(amplitude_um)} µm`, `|F| at θ = ${theta_deg}°, φ = ${phi_deg}°`),
  );
}

async function follow(job) {
  const [progress, cancel] = [byId("beam-progress"), byId("beam-cancel")];
  const setRunning = (isRunning) => {
    progress.hidden = cancel.hidden = !isRunning;
    form.querySelector(".primary").disabled = isRunning;
  };
  cancel.onclick = () => attempt(form, () => post(`/v1/jobs/${job.id}/cancel`));
  setRunning(true);
  try {
    while (isLive(job)) {
      progress.value = job.progress;
      showWarnings(form, job.warnings);
      await pause(POLL_MS);
      job = await get(`/v1/jobs/${job.id}`).catch((error) => {
        if (!error.mayPass) throw error;
        return { ...job, warnings: [error.message] }; // A job outlives an outage.
      });
    }
    return job;
  } finally {
    setRunning(false);
  }
}
