// The place where a job's progress, and then its result or its failure, is shown.

import { box, button, element, failure, fill } from "./dom.js";

export class Outlet {
  #running = new AbortController();
  #status = element("div", { role: "status" });
  #result = box("stack");
  element = box("stack", this.#status, this.#result);

  /**
   * @param {AbortSignal} leaving
   * @param {string} [hint] Shown until there is a result.
   */
  constructor(leaving, hint) {
    leaving.addEventListener("abort", () => this.#running.abort());
    if (hint) fill(this.#result, box("empty", hint));
  }

  /**
   * Cancels any job that is still running.
   * @param {string} label
   * @param {(control: import("./api.js").Control) => Promise<import("./dom.js").Child[]>} job
   */
  async run(label, job) {
    this.#running.abort();
    const running = (this.#running = new AbortController());
    const text = element("span", {}, label);
    const bar = element("progress", { ariaLabel: label });
    // A quick job would only make it flicker.
    const waiting = setTimeout(() => {
      if (running === this.#running)
        fill(
          this.#status,
          box(
            "panel row middle",
            text,
            bar,
            button("Cancel", () => running.abort()),
          ),
        );
    }, 150);
    this.element.ariaBusy = "true";
    /** @type {import("./dom.js").Child} */
    let outcome;
    try {
      const children = await job({
        signal: running.signal,
        progress: ({ stage, done, total }) => {
          text.textContent = `${label}: ${stage}`;
          bar.value = done / Math.max(total, 1);
        },
      });
      running.signal.throwIfAborted();
      fill(this.#result, ...children);
    } catch (error) {
      outcome = running.signal.aborted ? box("soft", "Cancelled.") : failure(error);
      if (!running.signal.aborted) fill(this.#result);
    }
    clearTimeout(waiting);
    if (running !== this.#running) return;
    fill(this.#status, outcome);
    this.element.ariaBusy = "false";
  }
}
