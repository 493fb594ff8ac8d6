// One panel's conversation with the kernel, shared by all its views.

import { html } from "./dom.js";
import { Turns } from "./background.js";
import { unpack } from "./unpack.js";

/** @import { Changes, Chart, Model, Page, Point } from "./types.js" */

/** @typedef {{set?: Changes, click?: [string, number, number], press?: string, drawer?: string}} Request */

const DRAG_REST_MS = 120; // a drag over frames that are here reaches the kernel only when it rests
const WORKING_MS = 400;
const BUSY_MS = 4000;

export class Link {
  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    /** @type {Page} */
    this.page = JSON.parse(model.get("_page"));
    /** @type {Request[]} One request is under way at a time, and later changes merge here. */
    this.queue = [];
    /** @type {Request & {id: string, time: number} | undefined} */
    this.sent = undefined;
    /** @type {Map<number, Record<string, DataView>>} The charts that were sent ahead. */
    this.frames = new Map();
    this.family = -1;
    /** @type {Set<() => void>} */
    this.views = new Set();
    /** @type {Set<Element>} The views that are in sight. */
    this.watchers = new Set();
    this.gone = false;
    this.lastInput = performance.now();
    this.timer = 0;
    this.turns = new Turns(this);
    model.on("change:_page", () => this.pageChanged());
    model.on("msg:custom", (message, buffers) => this.receive(message, buffers));
    model.on("comm:close", () => this.lose());
    this.kernel = model.widget_manager?.kernel;
    this.kernel?.statusChanged?.connect(
      (_, status) => /dead|restarting/.test(status) && this.lose(),
    );
    this.turns.ask("first");
  }

  get waiting() {
    return Boolean(this.sent || this.queue.length);
  }

  /** A value that the user chose and the kernel has yet to show. @param {string} key */
  wanted(key) {
    return [this.sent, ...this.queue].findLast((request) => request?.set && key in request.set)
      ?.set?.[key];
  }

  /** @param {string} key */
  value(key) {
    return (
      this.wanted(key) ?? this.page.controls.find((control) => control.key === key)?.value ?? NaN
    );
  }

  /** The frame that stands in for the kernel's answer, if it was sent ahead. */
  get frame() {
    const { key, family } = this.page.ahead;
    return family === this.family && this.isAhead
      ? this.frames.get(Number(this.value(key)))
      : undefined;
  }

  get isAhead() {
    const { key } = this.page.ahead;
    return this.page.controls.some(
      (control) => control.key === key && control.value !== this.value(key),
    );
  }

  /** @param {string} name @returns {{chart?: Chart, stale: boolean, isPassing: boolean}} */
  chart(name) {
    const { charts, ahead, error } = this.page;
    const bytes = this.frame?.[name] ?? (charts.includes(name) && this.model.get(`_chart ${name}`));
    const stale = !bytes || Boolean(error) || (this.isAhead && ahead.lagging.includes(name));
    return {
      chart: bytes ? unpack(bytes) : undefined,
      stale,
      isPassing: Boolean(this.frame?.[name]),
    };
  }

  /** @param {Changes} changes @param {number} rest Milliseconds to wait for more. */
  set(changes, rest = 0) {
    const last = this.queue.at(-1);
    if (last?.set) Object.assign(last.set, changes);
    else this.queue.push({ set: { ...changes } });
    this.ask(undefined, this.frame && this.page.ahead.key in changes ? DRAG_REST_MS : rest);
  }

  /** @param {string} chart @param {Point} point */
  click(chart, point) {
    if (this.queue.at(-1)?.click) this.queue.pop();
    this.ask({ click: [chart, ...point] });
  }

  /** @param {Request} [request] @param {number} rest */
  ask(request, rest = 0) {
    if (request) this.queue.push(request);
    this.lastInput = performance.now();
    clearTimeout(this.timer);
    this.timer = rest && setTimeout(() => this.ask(), rest);
    this.flush();
    this.refresh();
  }

  flush() {
    if (this.sent || this.timer || this.gone || !this.queue.length) return;
    this.sent = { ...this.queue.shift(), id: String(Math.random()), time: performance.now() };
    this.model.send(this.sent);
  }

  pageChanged() {
    this.page = JSON.parse(this.model.get("_page"));
    if (this.page.answered === this.sent?.id) this.sent = undefined;
    this.flush();
    this.turns.next();
    this.refresh();
  }

  /**
   * @param {{turn?: number, download?: string, frame?: number, family: number, charts: string[]}} message
   * @param {DataView<ArrayBuffer>[]} buffers
   */
  receive(message, buffers) {
    if (message.turn !== undefined) this.turns.answered(message.turn);
    if (message.frame !== undefined) {
      if (message.family !== this.family) this.frames.clear();
      this.family = message.family;
      this.frames.set(
        message.frame,
        Object.fromEntries(message.charts.map((name, k) => [name, buffers[k]])),
      );
    }
    if (message.download && this.sent?.press) {
      const href = URL.createObjectURL(new Blob([buffers[0]], { type: "image/png" }));
      html("a", { href, download: message.download }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    }
  }

  lose() {
    this.gone = true;
    [this.sent, this.queue] = [undefined, []];
    this.refresh();
  }

  /** What keeps the user waiting, in words. */
  status() {
    if (!this.gone && this.kernel?.id !== this.model.widget_manager?.kernel?.id) this.lose();
    if (this.gone) return "The kernel is gone. Run this cell again to use the panel.";
    const now = performance.now();
    if (now - Math.min(this.sent?.time ?? now, this.turns.asked[0] ?? now) > BUSY_MS) {
      return "The kernel is busy, or out of reach. The panel will follow when it answers.";
    }
    return this.sent && now - this.sent.time > WORKING_MS
      ? "Working…"
      : (this.page.job?.progress ?? "");
  }

  refresh() {
    for (const update of this.views) update();
  }
}
