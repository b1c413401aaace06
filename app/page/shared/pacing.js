// Keeps requests from piling up behind a fast hand.

/**
 * Wraps work so that one run goes on at a time. Calls during a run cause one more run after it.
 * The work gets a signal that is aborted once such a run is waiting.
 */
export function oneAtATime(work) {
  let running = null;
  let isWanted = false;
  let current = null;
  async function drain() {
    try {
      while (isWanted) {
        isWanted = false;
        current = new AbortController();
        await work(current.signal);
      }
    } finally {
      running = null;
    }
  }
  return () => {
    isWanted = true;
    current?.abort();
    return (running ??= drain());
  };
}

export const POLL_MS = 500;
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const isLive = (job) => job.state === "queued" || job.state === "running";
