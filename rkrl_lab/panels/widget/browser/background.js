// Asking the kernel for background work, in turns so short that a slider can always cut in.

/** @import { Link } from "./link.js" */

const TURN_MS = 35; // a little longer than a turn of the kernel's
const BUTTON_TURN_MS = 60; // between the steps of a button's work: slow enough to watch
const OUT_OF_SIGHT_MS = 300; // between the turns of a panel that is scrolled out of sight
const STILL_AFTER_MS = 2000; // the still picture is slow, so it waits until the user is idle
const MOST_TURNS_AT_ONCE = 8;

export class Background {
  /** @type {number[]} When each turn that is not answered yet was asked for. */
  askedAt = [];
  /** @type {number[]} How long the last few answers spent on the network. */
  networkDelays = [];
  lastAskedAt = 0;
  timer = 0;

  /** @param {Link} link */
  constructor(link) {
    this.link = link;
  }

  /**
   * @param {"first" | "step" | "still" | "release"} kind "first" when the panel appears, "step" for
   *   an ordinary turn, "still" to make the still picture, and "release" when the panel has gone.
   */
  ask(kind) {
    this.lastAskedAt = performance.now();
    this.askedAt.push(this.lastAskedAt);
    this.link.model.send({ work: kind });
  }

  /** @param {number} seconds How long the kernel worked. */
  answered(seconds) {
    const askedAt = this.askedAt.shift();
    if (askedAt) {
      const delay = performance.now() - askedAt - 1000 * seconds;
      this.networkDelays = [...this.networkDelays.slice(-7), delay];
    }
    this.askIfDue();
  }

  /** Ask for the next turn if it is time, and otherwise set a timer for when it will be. */
  askIfDue() {
    clearTimeout(this.timer);
    const { page, views, isKernelGone, isWaiting, lastInputAt } = this.link;
    const hasWork = page.busy || page.stillWanted;
    if (!hasWork || isKernelGone || isWaiting || views.size === 0) return;
    if (this.askedAt.length >= this.turnsAtOnce()) return;

    const wait = this.nextTurnAt() - performance.now();
    const isUserIdle = performance.now() >= lastInputAt + STILL_AFTER_MS;
    if (wait <= 0) this.ask(page.stillWanted && isUserIdle ? "still" : "step");
    this.timer = setTimeout(() => this.askIfDue(), wait);
  }

  /**
   * On a slow network the kernel would mostly sit idle, so several requests travel at once.
   * They are spaced out, so that none has to queue in the kernel ahead of a slider's move.
   */
  turnsAtOnce() {
    const { page, viewsInSight } = this.link;
    const isUrgent = page.busy && !page.job && viewsInSight.size > 0;
    if (!isUrgent || this.networkDelays.length < 2) return 1;
    const delay = Math.min(...this.networkDelays);
    return Math.min(MOST_TURNS_AT_ONCE, 1 + Math.floor(delay / TURN_MS));
  }

  nextTurnAt() {
    const { page, viewsInSight, lastInputAt } = this.link;
    if (page.job) return this.lastAskedAt + BUTTON_TURN_MS;
    if (!page.busy) return lastInputAt + STILL_AFTER_MS;
    if (viewsInSight.size === 0) return this.lastAskedAt + OUT_OF_SIGHT_MS;
    return this.askedAt.length ? this.lastAskedAt + TURN_MS : 0;
  }
}
