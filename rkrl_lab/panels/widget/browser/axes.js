// Ticks, labels and colour bars.

import { html, palette, setUp, svg, textWidth } from "./dom.js";
import { clamp } from "./numbers.js";
import { scaleOf, slantedTicksHeight, widestTick, yTicksWidth } from "./scales.js";

/** @import { PlotSize } from "./scales.js" */
/** @import { SurfaceProjection } from "./surface.js" */
/** @import { Axis, Chart, Point, Projection, Ticks } from "./types.js" */

/**
 * @param {number} x
 * @param {number} y
 * @param {string} text
 */
function tickText(x, y, text, anchor = "middle") {
  return svg("text", { x, y, "text-anchor": anchor, class: "rk-tick" }, text);
}

/**
 * @param {number} x
 * @param {number} y
 * @param {string} text
 */
function labelText(x, y, text) {
  return svg("text", { x, y, "text-anchor": "middle", class: "rk-label" }, text);
}

/**
 * Leave out each tick that would come within `room` pixels of the one before.
 * @param {Ticks} ticks
 * @param {(value: number, text: string) => number} pixelOf
 * @param {number} room
 */
function ticksThatFit(ticks, pixelOf, room) {
  /** @type {Ticks} */
  const kept = [];
  let lastPixel = Infinity;
  for (const [value, text] of ticks) {
    const pixel = pixelOf(value, text);
    if (Math.abs(pixel - lastPixel) < room) continue;
    kept.push([value, text]);
    lastPixel = pixel;
  }
  return kept;
}

/**
 * Cut the middle out of a label that is wider than `room` pixels.
 * @param {string} text
 * @param {number} room
 * @param {string} font
 */
function shortenToFit(text, room, font) {
  const width = 1.1 * textWidth(text, font); // a label is a little larger than a tick
  const maxLength = Math.floor((text.length * room) / width);
  if (!text || text.length <= maxLength + 1) return text;
  const start = text.slice(0, maxLength / 3);
  const end = text.slice(-Math.ceil((2 * maxLength) / 3));
  return `${start}…${end}`;
}

/**
 * Return the two axes of a flat chart.
 * @param {Chart} chart
 * @param {Projection} projection
 * @param {PlotSize} size
 */
export function flatAxes(chart, projection, size) {
  const { left, top, width, height } = projection.box;
  const edge = svg("path", { d: `M${left},${top}v${height}h${width}`, class: "rk-edge" });
  return [edge, ...xAxis(chart, projection, size), ...yAxis(chart, projection, size)];
}

/**
 * @param {Chart} chart
 * @param {Projection} projection
 * @param {PlotSize} size
 */
function xAxis(chart, { box, unit, toScreen }, size) {
  const { ticks, label } = chart.x;
  const bottom = box.top + box.height;
  const slantHeight = slantedTicksHeight(chart, size);
  const pixelOf = (/** @type {number} */ x) => toScreen(x, chart.y.limits[0])[0];
  /**
   * The text of a tick at either end moves inwards, so that it is not cut off.
   * @param {number} x
   * @param {string} text
   */
  const pixelOfText = (x, text) => {
    const halfWidth = slantHeight ? 0 : textWidth(text, size.font) / 2;
    return clamp(pixelOf(x), halfWidth, size.width - halfWidth);
  };

  const elements = [];
  const room = slantHeight ? 12 * unit : widestTick(ticks, size.font) + 4 * unit;
  for (const [value, text] of ticksThatFit(ticks, pixelOfText, room)) {
    const x = pixelOfText(value, text);
    const y = bottom + 10 * unit;
    const tick = tickText(x, y, text, slantHeight ? "end" : "middle");
    if (slantHeight) tick.setAttribute("transform", `rotate(-45 ${x} ${y})`);
    const foot = `M${pixelOf(value)},${bottom}`;
    elements.push(tick, svg("path", { d: `${foot}v${3 * unit}`, class: "rk-edge" }));
    if (chart.grid) elements.push(svg("path", { d: `${foot}V${box.top}`, class: "rk-grid" }));
  }

  const labelY = bottom + slantHeight + (ticks.length ? 23 : 9) * unit;
  const labelWords = shortenToFit(label, box.width + 40 * unit, size.font);
  const halfLabel = 0.55 * textWidth(labelWords, size.font);
  const labelX = Math.min(box.left + box.width / 2, size.width - halfLabel);
  return [...elements, labelText(labelX, labelY, labelWords)];
}

/**
 * @param {Chart} chart
 * @param {Projection} projection
 * @param {PlotSize} size
 */
function yAxis(chart, { box, unit, toScreen }, size) {
  const { ticks, label } = chart.y;
  const pixelOf = (/** @type {number} */ y) => toScreen(chart.x.limits[0], y)[1];

  const elements = [];
  for (const [value, text] of ticksThatFit(ticks, pixelOf, 12 * unit)) {
    const foot = `M${box.left},${pixelOf(value)}`;
    elements.push(tickText(box.left - 5 * unit, pixelOf(value), text, "end"));
    elements.push(svg("path", { d: `${foot}h${-3 * unit}`, class: "rk-edge" }));
    if (chart.grid) elements.push(svg("path", { d: `${foot}h${box.width}`, class: "rk-grid" }));
  }

  const labelX = box.left - yTicksWidth(chart, size) - 9 * unit;
  const labelY = box.top + box.height / 2;
  const rotation = label.length > 2 ? "rotate(-90)" : ""; // a name such as "y" stays upright
  const text = labelText(0, 0, shortenToFit(label, box.height + 20 * unit, size.font));
  return [...elements, setUp(text, { transform: `translate(${labelX} ${labelY}) ${rotation}` })];
}

/**
 * Return the floor of a 3-D surface, with ticks along its two nearer edges.
 * @param {Chart} chart
 * @param {SurfaceProjection} projection
 * @param {string} font
 */
export function surfaceAxes(chart, projection, font) {
  const { project } = projection;
  const corners = [project(0, 0, 0), project(1, 0, 0), project(1, 1, 0), project(0, 1, 0)];
  const outline = `M${corners.map(([x, y]) => `${x},${y}`).join("L")}Z`;
  return [
    svg("path", { d: outline, class: "rk-edge" }),
    ...floorEdge(chart.x, (along, out) => project(along, out, 0), projection, font),
    ...floorEdge(chart.y, (along, out) => project(out, along, 0), projection, font),
  ];
}

/**
 * Return the ticks and the label of one axis of the floor.
 * @param {Axis} axis
 * @param {(along: number, out: number) => number[]} onFloor Projects a point of the floor, given as
 *   fractions along this axis and along the other one.
 * @param {Projection} projection
 * @param {string} font
 */
function floorEdge(axis, onFloor, { box, unit }, font) {
  // The axis has an edge at 0 of the other axis, and one at 1. Use the one nearer to the viewer.
  const nearness = (/** @type {number} */ out) => onFloor(0.5, out)[2];
  const edge = nearness(1) > nearness(0) ? 1 : 0;
  const beyondEdge = edge === 1 ? 1.5 : -0.5;
  /**
   * Return the point that lies some pixels outside the edge.
   * @param {number} along
   * @param {number} pixels
   * @returns {Point}
   */
  const outside = (along, pixels) => {
    const [x, y] = onFloor(along, edge);
    const [farX, farY] = onFloor(along, beyondEdge);
    const share = (pixels * unit) / Math.hypot(farX - x, farY - y);
    return [x + share * (farX - x), y + share * (farY - y) + 3 * unit];
  };

  const { fractionOf } = scaleOf(axis);
  const [startX, startY] = onFloor(0, 0);
  const [endX, endY] = onFloor(1, 0);
  const length = Math.hypot(endX - startX, endY - startY);
  // A tick at a corner would collide with those of the other axis.
  const innerTicks = axis.ticks.filter(([value]) => Math.abs(fractionOf(value) - 0.5) < 0.45);
  const ticks = ticksThatFit(innerTicks, (value) => fractionOf(value) * length, 40 * unit);
  const elements = ticks.map(([value, text]) => tickText(...outside(fractionOf(value), 12), text));

  const label = shortenToFit(axis.label, box.width / 2.5, font);
  const halfLabel = 0.55 * textWidth(label, font);
  const [x, y] = outside(0.5, 36);
  const labelX = clamp(x, halfLabel, box.left + box.width - halfLabel);
  return [...elements, labelText(labelX, Math.min(y, box.height - 4 * unit), label)];
}

/**
 * Return a colour bar: its ramp of colours, and its labels.
 * @param {Ticks} ticks
 * @param {Projection} projection
 */
export function colourBar(ticks, { box, unit }) {
  const left = box.left + box.width + 6 * unit;
  const someColours = palette.colourMap.filter((_, index) => index % 15 === 0);
  const gradient = someColours.map((rgb) => `rgb(${rgb.join(" ")})`).join();
  const ramp = html("div", { class: "rk-colour-bar" });
  ramp.style.cssText = `left: ${left}px; top: ${box.top}px; width: ${8 * unit}px;
    height: ${box.height}px; background: linear-gradient(to top, ${gradient})`;

  const pixelOf = (/** @type {number} */ height) => box.top + (1 - height) * box.height;
  const labels = ticksThatFit(ticks, pixelOf, 12 * unit).map(([height, text]) =>
    tickText(left + 11 * unit, pixelOf(height), text, "start"),
  );
  return { ramp, labels };
}
