// Keeps requests from piling up behind a fast hand.

/**
 * Wraps work so that one run goes on at a time. Calls during a run cause one more run after it.
 * The work gets a function that says whether such a run is waiting.
 */
export function oneAtATime(work) {
  let running = null;
  let isWanted = false;
  async function drain() {
    try {
      while (isWanted) {
        isWanted = false;
        await work(() => isWanted);
      }
    } finally {
      running = null;
    }
  }
  return () => {
    isWanted = true;
    return (running ??= drain());
  };
}

export const POLL_MS = 500;
export const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MS));
export const isLive = (job) => job.state === "queued" || job.state === "running";
