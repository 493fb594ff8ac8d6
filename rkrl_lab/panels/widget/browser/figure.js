// One chart on the page: its heading, and its marks at the size that it is given.

import { colourBar, flatAxes, reliefAxes } from "./axes.js";
import { colour, html, svg, write } from "./dom.js";
import { flatHeat, raisedHeat, reliefSpace } from "./heat.js";
import { legendKey, STILL_MARKS } from "./marks.js";
import { MOVING_MARKS } from "./motion.js";
import { flatSpace, rightMargin } from "./space.js";
/** @import { Mover } from "./motion.js" */
/** @import { Chart, Mark, Point, Space } from "./types.js" */

export class Figure {
  /** @type {Chart | undefined} */ chart;
  /** @type {Space | undefined} */ space;
  /** @type {Point | null} The user's own camera, while it turns. */ turned = null;
  /** @type {Mover[]} */ movers = [];
  /** @type {Map<Mark, SVGElement>} */ groups = new Map();
  frame = 0;
  isPassing = false;
  room = { width: 0, height: 0, unit: 1, font: "" };
  title = html("b");
  subtitle = html("span", { class: "rk-subtitle" });
  legend = html("span", { class: "rk-legend" });
  legendText = "";
  enlarge = html("button", { class: "rk-enlarge", title: "Enlarge", "aria-label": "Enlarge" });
  axes = html("div", { class: "rk-frame" });
  axesKey = "";
  plot = html("div", { class: "rk-plot" }, this.axes);
  cross = svg("circle", { class: "rk-cross" });

  /** @param {string} name */
  constructor(name) {
    this.name = name;
    const heading = html("figcaption", {}, this.title, this.subtitle, this.legend, this.enlarge);
    this.element = html("figure", { "data-chart": name }, heading, this.plot);
  }

  /** From where a relief is seen, or null if the chart is flat. */
  get camera() {
    return this.chart?.camera ? (this.turned ?? this.chart.camera) : null;
  }

  /** @param {Chart} chart @param {boolean} isPassing */
  show(chart, isPassing) {
    if (chart === this.chart && (isPassing || !this.isPassing)) return;
    this.isPassing = isPassing;
    this.chart = chart;
    write(this.title, chart.title);
    write(this.subtitle, chart.subtitle);
    this.title.style.color = colour(chart.title_colour);
    this.title.title = chart.title;
    const labelled = chart.marks.filter((mark) => mark.label);
    const legendText = labelled.map((mark) => mark.label + mark.colour + mark.shape).join();
    if (legendText !== this.legendText) {
      this.legendText = legendText;
      this.legend.replaceChildren(
        ...labelled.map((mark) => html("span", {}, legendKey(mark), mark.label)),
      );
    }
    this.element.classList.toggle("rk-map", Boolean(chart.colour_bar));
    this.paint();
  }

  measure() {
    const { fontSize, fontFamily } = getComputedStyle(this.plot);
    const unit = parseFloat(fontSize) / 12;
    const { clientWidth: width, clientHeight: height } = this.plot;
    this.room = { width, height, unit, font: `${10.5 * unit}px ${fontFamily}` };
    this.paint();
  }

  paint() {
    const { chart, plot, axes, camera } = this;
    const { width, height, unit, font } = this.room;
    if (!chart || !width || !height) return;
    const image = chart.marks.find((mark) => mark.kind === "Image");
    for (const child of [...plot.children]) if (child !== axes) child.remove();
    let space;
    if (camera && image) {
      // One with no colour bar leaves the same room, so that two reliefs are of one size.
      const margin = chart.colour_bar ? rightMargin(chart, unit, font) : 44 * unit;
      const left = chart.colour_bar ? 0 : margin / 2;
      const box = { left, top: 4 * unit, width: width - margin, height: height - 12 * unit };
      const relief = reliefSpace(chart, image, camera, box, unit);
      this.paintAxes(chart, relief, () => [reliefAxes(chart, relief, font)]);
      plot.append(raisedHeat(image, relief, width, height));
      space = relief;
    } else {
      const flat = flatSpace(chart, width, height, unit, font);
      this.paintAxes(chart, flat, () => (chart.frame ? [flatAxes(chart, flat, font, width)] : []));
      if (image) plot.prepend(flatHeat(image, flat));
      space = flat;
    }
    const label = `${chart.title} ${chart.subtitle}`;
    const drawing = svg("svg", { width, height, role: "img", "aria-label": label });
    this.space = { ...space, isPassing: this.isPassing };
    plot.append(drawing);
    this.paintMarks(chart, this.space, drawing);
    drawing.append(this.cross);
    this.showFrame(this.frame);
  }

  /**
   * Text is slow to lay out, so the axes stay for as long as they are the same.
   * @param {Chart} chart @param {Space} space @param {() => SVGElement[]} make
   */
  paintAxes({ x, y, colour_bar, frame, grid }, space, make) {
    const key = JSON.stringify([x, y, colour_bar, frame, grid, this.camera, space.box, this.room]);
    if (key === this.axesKey) return;
    this.axesKey = key;
    const { width, height } = this.room;
    const bar = colour_bar && colourBar(colour_bar, space);
    const lines = svg("svg", { width, height }, ...make(), ...(bar ? [bar.labels] : []));
    this.axes.replaceChildren(lines, ...(bar ? [bar.ramp] : []));
  }

  /** @param {Chart} chart @param {Space} space @param {SVGElement} drawing */
  paintMarks(chart, space, drawing) {
    const { left, top, width, height } = space.box;
    const sliding = svg("g");
    const viewBox = `${left} ${top} ${width} ${height}`;
    drawing.append(
      svg("svg", { x: left, y: top, width, height, viewBox, class: "rk-marks" }, sliding),
    );
    this.movers = [];
    this.groups.clear();
    for (const mark of chart.marks) {
      const opacity = mark.kind === "Area" || mark.alpha === 1 ? undefined : mark.alpha;
      const group = svg("g", { "data-name": mark.name || undefined, opacity });
      group.append(...(STILL_MARKS[mark.kind]?.(mark, space) ?? []));
      if (mark.kind in MOVING_MARKS)
        this.movers.push(MOVING_MARKS[mark.kind](mark, space, group, this));
      (mark.kind === "Text" ? drawing : sliding).append(group); // text may pass the axes' edge
      this.groups.set(mark, group);
    }
    const { pan } = chart;
    if (!pan) return;
    this.movers.push((frame) => {
      const shift = space.place(0, 0)[0] - space.place(pan[Math.min(frame, pan.length - 1)], 0)[0];
      sliding.setAttribute("transform", `translate(${shift})`);
    });
  }

  /** @param {number} frame */
  showFrame(frame) {
    this.frame = frame;
    for (const move of this.movers) move(frame);
  }

  /** Move a mark before the kernel has. @param {(mark: Mark) => unknown} chosen @param {object} place */
  shift(chosen, place) {
    for (const [mark, group] of this.groups) {
      if (this.space && chosen(mark))
        group.replaceChildren(...STILL_MARKS[mark.kind]({ ...mark, ...place }, this.space));
    }
  }

  /** Ring the point that is read, or with null remove the ring. @param {Point | null} point */
  ring(point) {
    const [x, y] = (point && this.space?.place(...point)) ?? [NaN, NaN];
    this.cross.style.cssText = Number.isFinite(x + y) ? `cx: ${x}px; cy: ${y}px; r: 0.4em` : "";
  }
}
