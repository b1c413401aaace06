// The one rule for all that comes from the service: a result carries the request that it answers.
// It is current only while the inputs make that same request, and so is a refusal.
import { Refusal } from "./api.js";
import { redraw } from "./dom.js";
import { isEqual } from "./values.js";

const QUICK_MS = 250; // A request may run this long for old inputs, so a drag shows its way.
const REMEMBERED = 8; // Undo gets these answers back without asking.

export class Query {
  #work;
  #options;
  #wanted = null;
  #running = null;
  #latest = null;
  #answers = [];
  #failure = null;
  #isDue = false;
  #timer;

  /**
   * `work(request, {signal, show})` resolves to the value, and may `show` earlier ones on its way.
   * A new request waits for `calmMs` without another. `renewMs(value)` says when to ask again.
   */
  constructor(work, { calmMs = 0, renewMs = null } = {}) {
    this.#work = work;
    this.#options = { calmMs, renewMs };
  }

  /** The result for a request that follows from the inputs, if any. It is asked once `isReady`. */
  of(request = null, isReady = true) {
    const wanted = isReady ? request : null;
    if (!isEqual(wanted, this.#wanted)) {
      const known = this.#answers.find((each) => isEqual(each.request, wanted));
      this.#latest = known ?? this.#latest;
      this.#want(wanted, !known && wanted !== null);
    } else if (this.#isDue && !this.#running && !this.#timer) {
      this.#start();
    }
    return this.read(request);
  }

  /** Asks now, as when a button is pressed. A second press while it runs does nothing. */
  run(request = this.#wanted) {
    if (this.read(request).isBusy) return;
    this.#answers = [];
    this.#want(request, true, 0);
    redraw();
  }

  /** Drops the last request, with its refusal. */
  forget() {
    this.#want(null, false);
    redraw();
  }

  /** The result for a request, or by default the last one, without asking for it. */
  read(request = this.#wanted) {
    const latest = request === null ? null : this.#latest;
    const isWanted = isEqual(request, this.#wanted);
    const refusal = isWanted ? this.#failure : null;
    const isCurrent = latest !== null && !refusal && isEqual(latest.request, request);
    const isRenewal = isCurrent && latest.isFinal && this.#options.renewMs !== null;
    return {
      /** The latest value and its request, which may be for other inputs. */
      value: latest?.value,
      request: latest?.request,
      /** The value, if it is for these inputs. */
      current: isCurrent ? latest.value : undefined,
      isStale: latest !== null && !isCurrent,
      isBusy: request !== null && isWanted && !refusal && !isRenewal && this.#isAsking,
      refusal,
      retry: () => this.run(request),
    };
  }

  get #isAsking() {
    return this.#isDue || (this.#running !== null && this.#running.request === this.#wanted);
  }

  #want(request, isDue, calmMs = this.#latest || this.#failure ? this.#options.calmMs : 0) {
    this.#wanted = request;
    this.#isDue = isDue;
    this.#failure = null;
    const graceMs = this.#running ? this.#running.startedMs + QUICK_MS - performance.now() : 0;
    if (graceMs <= 0 || calmMs || !isDue) this.#stop();
    this.#startAfter(this.#running ? graceMs : calmMs);
  }

  /** Hanging up stops the service's work. */
  #stop() {
    this.#running?.controller.abort();
    this.#running = null;
  }

  #startAfter(ms) {
    clearTimeout(this.#timer);
    this.#timer = null;
    if (this.#isDue && ms > 0) this.#timer = setTimeout(() => this.#startAfter(0), ms);
    else if (this.#isDue) this.#start();
  }

  async #start() {
    this.#stop();
    this.#isDue = false;
    const [request, controller] = [this.#wanted, new AbortController()];
    const { signal } = controller;
    this.#running = { request, controller, startedMs: performance.now() };
    const show = (value, isFinal = false) => {
      signal.throwIfAborted();
      this.#latest = { request, value, isFinal };
      redraw();
    };
    try {
      show(await this.#work(request, { signal, show }), true);
      this.#failure = null;
      if (!this.#options.renewMs)
        this.#answers = [this.#latest, ...this.#answers].slice(0, REMEMBERED);
    } catch (error) {
      if (signal.aborted) return;
      if (request === this.#wanted) this.#failure = Object.assign(Refusal.from(error), { request });
    }
    this.#running = null;
    this.#startAfter(0);
    if (this.#options.renewMs && !this.#running) this.#renewLater();
    redraw();
  }

  /** Only a view that is on the screen calls `of`, so the others ask nothing. */
  #renewLater() {
    const ms = this.#options.renewMs(this.#latest?.value);
    if (ms === null) return;
    this.#timer = setTimeout(() => {
      [this.#timer, this.#isDue] = [null, true];
      redraw();
    }, ms);
  }
}
