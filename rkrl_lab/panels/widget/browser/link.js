// One panel's conversation with the kernel, shared by all its views.

import { Background } from "./background.js";
import { html } from "./dom.js";
import { Store, unpack } from "./store.js";

/** @import { Changes, Chart, Message, Model, Page, Point, Request, Stored } from "./types.js" */

const DRAG_REST_MS = 120; // a drag over previews reaches the kernel only when it rests
const WORKING_MS = 400;
const BUSY_MS = 4000;
const RELEASE_MS = 1000; // without a view, before the kernel may free the panel's memory

export class Link {
  /** @type {(Request & {offered?: string})[]} One is under way at a time. */ queue = [];
  /** @type {Request & {id: string, time: number} | undefined} */ sent;
  /** @type {Stored | undefined} What stands in for the kernel's answer. */ preview;
  /** @type {Set<() => void>} */ views = new Set();
  /** @type {Set<Element>} The views that are in sight. */ watchers = new Set();
  store = new Store();
  gone = false;
  expectsFile = false;
  lastInput = performance.now();
  timer = 0;
  passing = 0; // a timer, for as long as a saved page's slider is on its way

  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    this.page = /** @type {Page} */ (JSON.parse(model.get("_page")));
    this.background = new Background(this);
    model.on("change:_page", () => this.pageChanged());
    model.on("msg:custom", (message, buffers) => this.receive(message, buffers));
    model.on("comm:close", () => this.lose());
    this.kernel = model.widget_manager?.kernel;
    this.kernel?.statusChanged?.connect(
      (_, status) => /dead|restarting/.test(status) && this.lose(),
    );
  }

  /** Add a view, and give the function that removes it. @param {() => void} update */
  attach(update) {
    // A panel that was saved with the notebook comes back with no kernel behind it.
    const { widget_manager: manager } = this.model;
    manager?.get_model(this.page.model)?.then((own) => own.comm_live || this.lose());
    if (!this.views.size) this.background.ask("first");
    this.views.add(update);
    update();
    return () => {
      this.views.delete(update);
      setTimeout(() => {
        if (this.views.size || this.gone) return;
        this.store = new Store();
        this.background.ask("release");
      }, RELEASE_MS);
    };
  }

  get waiting() {
    return Boolean(this.sent || this.queue.length);
  }

  /** @param {string} key */
  control(key) {
    return this.page.controls.find((control) => control.key === key);
  }

  /** The values that the user chose and the kernel has yet to show. @returns {Changes} */
  get wanted() {
    return Object.assign({}, this.sent?.set, ...this.queue.map((request) => request.set));
  }

  /** @param {string} key */
  value(key) {
    return this.wanted[key] ?? this.control(key)?.value ?? NaN;
  }

  get movesMainSlider() {
    return Object.keys(this.wanted).join() === this.page.mainSlider;
  }

  /** With no preview of the wanted values, the last one stays until the kernel answers. */
  choosePreview() {
    const shown = Object.fromEntries(this.page.controls.map(({ key, value }) => [key, value]));
    const [found, current] = [{ ...shown, ...this.wanted }, shown].map((wanted) =>
      [...this.store.pictures.values()].find(({ values }) =>
        Object.keys(values).every((key) => values[key] === wanted[key]),
      ),
    );
    if (found || !this.waiting) this.preview = found === current ? undefined : found;
  }

  /** @param {string} name @returns {{chart?: Chart, stale: boolean, isPassing: boolean}} */
  chart(name) {
    const { charts, error } = this.page;
    const early = this.store.chart(this.preview, name);
    const packed = early ?? (charts.includes(name) && this.model.get(`_chart ${name}`));
    const chart = packed ? unpack(packed) : undefined;
    const keepsUp = this.movesMainSlider && chart?.marks.some((mark) => mark.follows);
    const stale = !chart || Boolean(error || (this.preview && !early && !keepsUp));
    return { chart, stale, isPassing: Boolean(early || this.passing) };
  }

  /** In a saved page, few changes can be made. @param {Changes} changes */
  canSet(changes) {
    return Object.entries(changes).every(([key, value]) => {
      const control = this.control(key);
      return control?.stops || control?.options?.[Number(value)];
    });
  }

  /** What the controls of these changes now mean by a position. @param {Changes} changes */
  offered(changes) {
    const controls = Object.keys(changes).map((key) => [key, this.control(key)?.options]);
    return JSON.stringify(controls);
  }

  /** @param {Changes} changes @param {number} rest Milliseconds to wait for more. */
  set(changes, rest = 0) {
    const offered = this.offered(changes);
    if (this.queue.at(-1)?.offered === offered) this.queue.pop(); // the same control, moved again
    this.queue.push({ set: changes, offered });
    this.choosePreview();
    if (this.page.saved) this.pass();
    const isPreviewed = this.movesMainSlider && this.preview?.values[this.page.mainSlider];
    this.ask(undefined, isPreviewed === this.value(this.page.mainSlider) ? DRAG_REST_MS : rest);
  }

  pass() {
    clearTimeout(this.passing);
    this.passing = setTimeout(() => {
      this.passing = 0;
      this.refresh();
    }, DRAG_REST_MS);
  }

  /** @param {string} chart @param {Point} point */
  click(chart, point) {
    if (this.queue.at(-1)?.click) this.queue.pop();
    this.ask({ click: [chart, ...point] });
  }

  /** @param {Request} [request] @param {number} rest */
  ask(request, rest = 0) {
    if (request) this.queue.push(request);
    if (request?.press) this.expectsFile = true;
    this.lastInput = performance.now();
    clearTimeout(this.timer);
    this.timer = rest && setTimeout(() => this.ask(), rest);
    this.flush();
    this.refresh();
  }

  flush() {
    while (!this.sent && !this.timer && !this.gone && this.queue.length) {
      const { offered, ...request } = this.queue.shift() ?? {};
      if (request.set && offered !== this.offered(request.set)) continue; // that menu is gone
      this.sent = { ...request, id: String(Math.random()), time: performance.now() };
      this.model.send(this.sent);
    }
  }

  pageChanged() {
    this.page = JSON.parse(this.model.get("_page"));
    if (this.page.answered === this.sent?.id) this.sent = this.preview = undefined;
    this.flush();
    this.expectsFile &&= this.waiting || Boolean(this.page.job);
    this.choosePreview();
    this.background.next();
    this.refresh();
  }

  /** @param {Message} message @param {DataView<ArrayBuffer>[]} buffers */
  receive({ worked, forget, key, parts, fresh, download }, buffers) {
    if (worked !== undefined) this.background.answered(worked);
    if (forget) this.store.forget(forget);
    if (key) this.store.add(key, { values: JSON.parse(key), parts }, fresh, buffers);
    if (download && this.expectsFile) {
      const href = URL.createObjectURL(new Blob([buffers[0]]));
      html("a", { href, download }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    }
  }

  lose() {
    this.gone = true;
    [this.sent, this.queue, this.preview] = [undefined, [], undefined];
    this.refresh();
  }

  /** What keeps the user waiting, in words. */
  status() {
    if (!this.gone && this.kernel?.id !== this.model.widget_manager?.kernel?.id) this.lose();
    if (this.gone) return "The kernel is gone. To use the panel, run the cells again from the top.";
    const now = performance.now();
    const wait = now - (this.sent?.time ?? now);
    if (this.page.saved) return wait > WORKING_MS ? "Loading…" : "";
    if (Math.max(wait, now - (this.background.asked[0] ?? now)) > BUSY_MS) {
      return "The kernel is busy, or out of reach. The panel will follow when it answers.";
    }
    return wait > WORKING_MS ? "Working…" : (this.page.job?.progress ?? "");
  }

  refresh() {
    for (const update of this.views) update();
  }
}
