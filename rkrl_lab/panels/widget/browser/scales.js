// From the units of a flat chart to the pixels of the screen, and back.

import { textWidth } from "./dom.js";
import { clamp } from "./numbers.js";

/** @import { Axis, Box, Chart, Numbers, Projection, Ticks } from "./types.js" */

/**
 * The size of a plot in pixels, with the `unit` of its marks and the `font` of its ticks.
 * @typedef {{width: number, height: number, unit: number, font: string}} PlotSize
 */

/**
 * How each kind of axis stretches its values, as in drawing/axes.py.
 * @type {Record<string, {forward: (x: number) => number, inverse: (x: number) => number}>}
 */
const SCALES = {
  linear: { forward: (x) => x, inverse: (x) => x },
  log: { forward: Math.log, inverse: Math.exp },
  symlog: {
    forward: (x) => Math.sign(x) * Math.log1p(Math.abs(x)),
    inverse: (x) => Math.sign(x) * Math.expm1(Math.abs(x)),
  },
  sqrt: {
    forward: (x) => Math.sign(x) * Math.sqrt(Math.abs(x)),
    inverse: (x) => x * Math.abs(x),
  },
};

/**
 * Convert between the values on an axis and fractions of its length, from 0 to 1.
 * @param {Axis} axis
 */
export function scaleOf(axis) {
  const { forward, inverse } = SCALES[axis.scale];
  const low = forward(axis.limits[0]);
  const length = forward(axis.limits[1]) - low;
  return {
    fractionOf: (/** @type {number} */ value) => (forward(value) - low) / length,
    valueAt: (/** @type {number} */ fraction) => inverse(low + fraction * length),
  };
}

/**
 * Whether two fractions, across and up, lie within the axes.
 * @param {number} across
 * @param {number} up
 */
export function isWithinAxes(across, up) {
  return across >= 0 && across <= 1 && up >= 0 && up <= 1;
}

/**
 * Return which of `count` equal cells lies at this fraction of an axis.
 * @param {number} fraction
 * @param {number} count
 */
export function cellAlong(fraction, count) {
  return clamp(Math.floor(fraction * count), 0, count - 1);
}

/**
 * Return the position in `grid` of the cell at these fractions of the axes.
 * @param {Numbers} grid
 * @param {number} across
 * @param {number} up
 */
export function cellAt(grid, across, up) {
  const [rows, columns] = grid.shape;
  return cellAlong(up, rows) * columns + cellAlong(across, columns);
}

/**
 * @param {Ticks} ticks
 * @param {string} font
 */
export function widestTick(ticks, font) {
  return Math.max(0, ...ticks.map(([, text]) => textWidth(text, font)));
}

/**
 * Return the room that a chart needs on its right, which is where a colour bar goes.
 * @param {Chart} chart
 * @param {PlotSize} size
 */
export function rightMargin(chart, { unit, font }) {
  if (!chart.colour_bar) return 6 * unit;
  return 20 * unit + Math.max(24 * unit, widestTick(chart.colour_bar, font));
}

/**
 * Return the room that the numbers beside the y axis need.
 * @param {Chart} chart
 * @param {PlotSize} size
 */
export function yTicksWidth(chart, { unit, font }) {
  if (!chart.y.ticks.length) return 0;
  return 6 * unit + Math.max(20 * unit, widestTick(chart.y.ticks, font));
}

/**
 * If the ticks of x are names that must slant to fit, return how far they reach down; else 0.
 * @param {Chart} chart
 * @param {PlotSize} size
 */
export function slantedTicksHeight(chart, { width, font }) {
  const { ticks } = chart.x;
  const areNames = ticks.length > 1 && ticks.some(([, text]) => /\p{L}{2}/u.test(text));
  if (!areNames) return 0;
  const widest = widestTick(ticks, font);
  return widest * ticks.length > 0.8 * width ? 0.7 * widest : 0;
}

/**
 * Return the part of the plot that lies within the axes.
 * @param {Chart} chart
 * @param {PlotSize} size
 * @returns {Box}
 */
function axesBox(chart, size) {
  const { unit } = size;
  const top = 4 * unit;
  let left = 3 * unit;
  let bottom = 2 * unit;
  if (chart.show_axes) {
    left += yTicksWidth(chart, size);
    bottom += slantedTicksHeight(chart, size);
    if (chart.y.label) left += 15 * unit;
    if (chart.x.ticks.length) bottom += 15 * unit;
    if (chart.x.label) bottom += 14 * unit;
  }
  const width = Math.max(1, size.width - left - rightMargin(chart, size));
  const height = Math.max(1, size.height - top - bottom);
  if (!chart.equal_scales) return { left, top, width, height };

  // Use the largest box of the right shape, and centre it.
  const [xLow, xHigh] = chart.x.limits;
  const [yLow, yHigh] = chart.y.limits;
  const aspect = (xHigh - xLow) / (yHigh - yLow);
  const fittedWidth = Math.min(width, height * aspect);
  const fittedLeft = left + (width - fittedWidth) / 2;
  return { left: fittedLeft, top, width: fittedWidth, height: fittedWidth / aspect };
}

/**
 * @param {Chart} chart
 * @param {PlotSize} size
 * @returns {Projection}
 */
export function flatProjection(chart, size) {
  const box = axesBox(chart, size);
  const xScale = scaleOf(chart.x);
  const yScale = scaleOf(chart.y);
  return {
    box,
    unit: size.unit,
    // On the screen, y counts downwards from the top.
    toScreen: (x, y) => [
      box.left + xScale.fractionOf(x) * box.width,
      box.top + (1 - yScale.fractionOf(y)) * box.height,
    ],
    fromScreen(left, top) {
      const across = (left - box.left) / box.width;
      const up = 1 - (top - box.top) / box.height;
      return isWithinAxes(across, up) ? [xScale.valueAt(across), yScale.valueAt(up)] : null;
    },
  };
}
