// Asking the kernel for background work, in steps so short that a control can always cut in.

/** @import { Link } from "./link.js" */

const STEP_MS = 35;
const JOB_STEP_MS = 60; // slow enough to watch
const OUT_OF_SIGHT_MS = 300; // between the steps of a panel that nobody sees
const STILL_AFTER_MS = 2000; // without input, before the slow still picture is made

export class Background {
  /** @type {number[]} When each unanswered step was asked for. */ asked = [];
  /** @type {number[]} Of the last few steps, without the kernel's own time. */ delays = [];
  lastAsked = 0;
  timer = 0;

  /** @param {Link} link */
  constructor(link) {
    this.link = link;
  }

  /** @param {string} kind */
  ask(kind) {
    this.lastAsked = performance.now();
    this.asked.push(this.lastAsked);
    this.link.model.send({ work: kind });
  }

  /** @param {number} seconds That the kernel worked. */
  answered(seconds) {
    const asked = this.asked.shift();
    if (asked) this.delays = [...this.delays.slice(-7), performance.now() - asked - 1000 * seconds];
    this.next();
  }

  /** On a slow network several requests travel at once, spaced so that none queues in the kernel. */
  next() {
    clearTimeout(this.timer);
    const { page, views, watchers, gone, waiting, lastInput } = this.link;
    if (gone || waiting || !views.size || !(page.busy || page.stillWanted)) return;
    const delay = this.delays.length > 1 ? Math.min(...this.delays) : 0;
    const most =
      page.busy && !page.job && watchers.size ? Math.min(8, 1 + Math.floor(delay / STEP_MS)) : 1;
    if (this.asked.length >= most) return;
    let due = this.lastAsked + (this.asked.length ? STEP_MS : 0);
    if (page.job) due = this.lastAsked + JOB_STEP_MS;
    else if (!page.busy) due = lastInput + STILL_AFTER_MS;
    else if (!watchers.size) due = this.lastAsked + OUT_OF_SIGHT_MS;
    if (performance.now() >= due) this.ask(page.busy ? "step" : "still");
    this.timer = setTimeout(() => this.next(), due - performance.now());
  }
}
