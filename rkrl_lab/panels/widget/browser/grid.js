// The grid of figures, and what they share: the tip, the lit marks and the enlarged view.

import { html } from "./dom.js";
import { Figure } from "./figure.js";
import { listen } from "./pointer.js";
/** @import { Link } from "./link.js" */
/** @import { Point } from "./types.js" */

export class Grid {
  /** @type {Map<string, Figure>} */ figures = new Map();
  /** @type {Figure | undefined} */ enlarged;
  /** @type {string | undefined} */ lit;
  /** @type {(() => void) | undefined} While the pointer is on a chart. */ hoverAgain;
  tip = html("div", { class: "rk-tip", role: "tooltip", hidden: "" });
  grid = html("div", { class: "rk-grid-of-charts" });
  element = html("div", { class: "rk-charts" }, this.grid, this.tip);
  sizes = new ResizeObserver((entries) => {
    for (const figure of this.figures.values()) {
      if (entries.some((entry) => entry.target === figure.plot)) figure.measure();
    }
  });

  /** @param {Link} link */
  constructor(link) {
    this.link = link;
  }

  update() {
    const { link } = this;
    const names = new Set(link.page.rows.flat());
    for (const [name, figure] of this.figures) {
      if (names.has(name)) continue;
      this.sizes.unobserve(figure.plot);
      figure.element.remove();
      this.figures.delete(name);
    }
    const turning = link.wanted.camera ?? link.page.camera;
    const camera = turning ? /** @type {Point} */ (String(turning).split(",").map(Number)) : null;
    let changed = false;
    for (const name of names) {
      const figure = this.figures.get(name) ?? this.add(name);
      const { chart, stale, isPassing } = link.chart(name);
      const turned = String(camera) !== String(figure.turned) && chart === figure.chart;
      figure.turned = camera;
      changed ||= chart !== figure.chart || isPassing !== figure.isPassing;
      if (chart) figure.show(chart, isPassing);
      if (turned && chart?.camera) figure.paint();
      figure.element.classList.toggle("rk-stale", stale);
      const key = link.page.mainSlider;
      const follows = chart?.marks.some((mark) => key && mark.follows === key);
      const pointer = follows ? "slide" : link.page.saved ? "" : chart?.pointer;
      figure.plot.dataset.pointer = chart?.camera ? "turn" : (pointer ?? "");
      if (chart?.camera || pointer === "drag") figure.plot.tabIndex = 0;
      else figure.plot.removeAttribute("tabindex");
      if (follows) figure.shift((mark) => mark.follows, { x: link.value(key) });
    }
    this.arrange();
    if (changed) this.hoverAgain?.();
  }

  /** @param {string} name */
  add(name) {
    const figure = new Figure(name);
    this.figures.set(name, figure);
    this.grid.append(figure.element);
    this.sizes.observe(figure.plot);
    listen(figure, this);
    figure.enlarge.onclick = () => this.enlarge(this.enlarged ? undefined : figure);
    return figure;
  }

  /** @param {Figure | undefined} figure */
  enlarge(figure) {
    this.enlarged = figure;
    this.arrange();
  }

  enlargedCharts() {
    const figure = this.enlarged && this.figures.get(this.enlarged.name);
    return figure ? this.view(figure).map(({ name }) => name) : [];
  }

  /** Each row of charts is two rows of the grid, so that headings line up and so do plots. */
  arrange() {
    const { page } = this.link;
    const view = this.enlargedCharts();
    const rows = view.length ? [view] : page.rows;
    /** @param {number[]} sizes @param {number} k */
    const track = (sizes, k) => `minmax(0, ${view.length ? 1 : 10 * (sizes[k] ?? 1)}fr)`;
    const { style } = this.grid;
    style.gridTemplateColumns = rows[0].map((_, k) => track(page.widths, k)).join(" ");
    style.gridTemplateRows = rows.map((_, k) => `auto ${track(page.heights, k)}`).join(" ");
    this.element.style.setProperty("--aspect", String(page.aspect));
    this.grid.classList.toggle("rk-enlarged", view.length > 0);
    this.element.classList.toggle("rk-tall", page.rows.length > 1);
    this.grid.classList.toggle("rk-single", page.rows.flat().length === 1);
    this.grid.classList.toggle("rk-pairs", rows[0].length > 3);
    for (const [name, { element, enlarge }] of this.figures) {
      const top = rows.findIndex((row) => row.includes(name));
      const bottom = rows.findLastIndex((row) => row.includes(name));
      element.hidden = top < 0;
      enlarge.ariaPressed = String(view.length > 0);
      if (top < 0) continue;
      const [left, right] = [rows[top].indexOf(name), rows[top].lastIndexOf(name)];
      element.style.gridArea = `${2 * top + 1} / ${left + 1} / ${2 * bottom + 3} / ${right + 2}`;
    }
  }

  /** The figures that belong with this one, itself among them. @param {Figure} figure */
  view(figure) {
    const name = figure.chart?.view;
    return name ? [...this.figures.values()].filter(({ chart }) => chart?.view === name) : [figure];
  }

  /** @param {string | undefined} key */
  light(key) {
    if (!key && !this.lit) return;
    this.lit = key;
    for (const { plot } of this.figures.values()) {
      const items = [...plot.querySelectorAll("[data-key]")];
      const lit = items.filter((item) =>
        item.classList.toggle("rk-lit", item.getAttribute("data-key") === key),
      );
      plot.classList.toggle("rk-lighting", lit.length > 0);
    }
  }

  /** Take away all that follows the pointer. */
  leave() {
    this.hoverAgain = undefined;
    for (const figure of this.figures.values()) figure.ring(null);
    this.light(undefined);
    this.tell([]);
  }

  /** Show lines beside the pointer, or with none hide the tip. @param {Node[]} lines @param {PointerEvent} [event] */
  tell(lines, event) {
    this.tip.replaceChildren(...lines);
    this.tip.hidden = !lines.length;
    if (!lines.length || !event) return;
    const { left, top, width, height } = this.element.getBoundingClientRect();
    const [x, y] = [event.clientX - left, event.clientY - top];
    const { offsetWidth, offsetHeight } = this.tip;
    this.tip.style.left = `${Math.max(0, Math.min(x + 14, width - offsetWidth))}px`;
    this.tip.style.top = `${y + 18 + offsetHeight > height ? y - 14 - offsetHeight : y + 18}px`;
  }
}
