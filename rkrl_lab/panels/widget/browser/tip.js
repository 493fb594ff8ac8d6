// The tip that appears beside the mouse, and what it says about a point of a map.

import { cssColour, html } from "./dom.js";
import { clamp, formatNumber } from "./numbers.js";
import { cellAlong, cellAt, scaleOf } from "./scales.js";

/** @import { Chart, Point, Readout } from "./types.js" */

export class Tip {
  element = html("div", { class: "rk-tip", role: "tooltip", hidden: "" });

  /** @param {HTMLElement} parent The tip stays within this element. */
  constructor(parent) {
    this.parent = parent;
    parent.append(this.element);
  }

  /**
   * Show lines beside the mouse. With no lines, the tip is hidden.
   * @param {Node[]} lines
   * @param {PointerEvent} event
   */
  show(lines, event) {
    const { element } = this;
    element.replaceChildren(...lines);
    element.hidden = lines.length === 0;
    if (element.hidden) return;
    const bounds = this.parent.getBoundingClientRect();
    const x = event.clientX - bounds.left;
    const y = event.clientY - bounds.top;
    const fitsBelow = y + 18 + element.offsetHeight <= bounds.height;
    element.style.left = `${clamp(x + 14, 0, Math.max(0, bounds.width - element.offsetWidth))}px`;
    element.style.top = `${fitsBelow ? y + 18 : y - 14 - element.offsetHeight}px`;
  }

  hide() {
    this.element.hidden = true;
  }
}

/**
 * Move a point to the centre of its cell, as that is the state whose numbers the tip gives.
 * @param {Chart} chart
 * @param {Point} point
 * @returns {Point}
 */
export function snapToCell(chart, point) {
  const [x, y] = [chart.x, chart.y].map((axis, direction) => {
    const centres = chart.cell_centres[direction];
    if (!centres || !chart.tip_axes[direction]) return point[direction];
    return centres[cellAlong(scaleOf(axis).fractionOf(point[direction]), centres.length)];
  });
  return [x, y];
}

/**
 * Return the tip's lines for a point of `chart`, with the readouts of all the charts in its group.
 * @param {Chart} chart
 * @param {Chart[]} group
 * @param {Point} point
 */
export function describePoint(chart, group, point) {
  const coordinates = [];
  for (const [direction, axis] of [chart.x, chart.y].entries()) {
    const name = chart.tip_axes[direction];
    const precision = (axis.limits[1] - axis.limits[0]) / 1000;
    if (name) coordinates.push(`${name} = ${formatNumber(point[direction], precision)}`);
  }
  const texts = [coordinates.join(", "), chart.tip_note].filter((text) => text);
  const lines = texts.map((text) => html("div", {}, text));

  // Two charts may have the same readout, such as the state's name. It is shown only once.
  const readouts = group.flatMap((each) => each.readouts);
  const distinct = new Map(readouts.map((readout) => [readout.name, readout]));
  const across = scaleOf(chart.x).fractionOf(point[0]);
  const up = scaleOf(chart.y).fractionOf(point[1]);
  for (const readout of distinct.values()) {
    const name = html("span", { style: `color: ${cssColour(readout.colour)}` }, readout.name);
    const value = html("b", {}, readoutText(readout, across, up));
    lines.push(html("div", { class: "rk-readout" }, name, " ", value));
  }
  return lines;
}

/**
 * @param {Readout} readout
 * @param {number} across
 * @param {number} up
 */
function readoutText({ cells, words }, across, up) {
  const value = cells[cellAt(cells, across, up)];
  if (words.length) return words[value] ?? "none";
  if (Number.isNaN(value)) return "none";
  return formatNumber(value, Math.min(1, Math.abs(value) / 1000));
}
