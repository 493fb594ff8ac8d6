// From a flat chart's units to the screen, and back.

import { textWidth } from "./dom.js";

/** @import { Axis, Chart, Numbers, Space, Ticks } from "./types.js" */

/** @type {Record<string, ((x: number) => number)[]>} Each scale, and its inverse. */
const SCALES = {
  linear: [(x) => x, (x) => x],
  log: [Math.log, Math.exp],
  symlog: [
    (x) => Math.sign(x) * Math.log1p(Math.abs(x)),
    (x) => Math.sign(x) * Math.expm1(Math.abs(x)),
  ],
  sqrt: [(x) => Math.sign(x) * Math.sqrt(Math.abs(x)), (x) => x * Math.abs(x)],
};

/** From an axis's units to a share of its length, and back. @param {Axis} axis */
export function shares(axis) {
  const [forth, back] = SCALES[axis.scale];
  const [low, high] = axis.limits.map(forth);
  return {
    of: (/** @type {number} */ value) => (forth(value) - low) / (high - low),
    at: (/** @type {number} */ share) => back(low + share * (high - low)),
  };
}

/** The position in a grid of the cell at these shares. @param {Numbers} grid @param {number} across @param {number} up */
export function cellAt(grid, across, up) {
  const [rows, columns] = grid.shape;
  const row = Math.min(rows - 1, Math.floor(up * rows));
  return row * columns + Math.min(columns - 1, Math.floor(across * columns));
}

/** That of the widest. @param {Ticks} ticks @param {string} font */
export function tickWidth(ticks, font) {
  return Math.max(0, ...ticks.map(([, text]) => textWidth([text], font)));
}

/** The room that a chart needs at its right. @param {Chart} chart @param {number} unit @param {string} font */
export function rightMargin({ colour_bar }, unit, font) {
  return colour_bar ? 20 * unit + Math.max(24 * unit, tickWidth(colour_bar, font)) : 6 * unit;
}

/** How far the ticks of x reach down, if they are names that must slant to fit; or else 0.
 * @param {Chart} chart @param {number} width @param {string} font */
export function slantDepth({ x }, width, font) {
  const widest = x.ticks.some(([, text]) => /\p{L}{2}/u.test(text)) ? tickWidth(x.ticks, font) : 0;
  return widest * x.ticks.length > 0.6 * width ? 0.7 * widest : 0;
}

/**
 * @param {Chart} chart @param {number} width @param {number} height
 * @param {number} unit @param {string} font Of the ticks.
 * @returns {Space}
 */
export function flatSpace(chart, width, height, unit, font) {
  const { x, y, frame } = chart;
  const ticksWidth = y.ticks.length && 6 * unit + Math.max(20 * unit, tickWidth(y.ticks, font));
  const left = 3 * unit + (frame ? ticksWidth + (y.label ? 15 * unit : 0) : 0);
  const lines = frame ? (x.ticks.length ? 15 : 0) + (x.label ? 14 : 0) : 0;
  const bottom = unit * (2 + lines) + slantDepth(chart, width, font);
  const box = { left, top: 4 * unit, width: 0, height: Math.max(1, height - bottom - 4 * unit) };
  box.width = Math.max(1, width - left - rightMargin(chart, unit, font));
  if (chart.equal) {
    const ratio = (x.limits[1] - x.limits[0]) / (y.limits[1] - y.limits[0]);
    const fitted = Math.min(box.width, box.height * ratio);
    box.left += (box.width - fitted) / 2;
    [box.width, box.height] = [fitted, fitted / ratio];
  }
  const [across, up] = [shares(x), shares(y)];
  return {
    box,
    unit,
    place: (x, y) => [box.left + across.of(x) * box.width, box.top + (1 - up.of(y)) * box.height],
    pick(left, top) {
      const [u, v] = [(left - box.left) / box.width, 1 - (top - box.top) / box.height];
      return Math.min(u, v) < 0 || Math.max(u, v) > 1 ? null : [across.at(u), up.at(v)];
    },
  };
}
