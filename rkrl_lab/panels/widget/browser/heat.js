// Heat maps on a canvas, flat or raised into a relief.

import { html, look } from "./dom.js";
import { cellAt, shares } from "./space.js";

/** @import { Chart, Mark, Point, Space } from "./types.js" */

const RELIEF = 0.6; // its height, where its sides are 1

/** A cell's place on the colour map, from 0 to 1. @param {Mark} image @param {number} cell */
function level(image, cell) {
  const [low, high] = image.limits;
  return Math.min(1, Math.max(0, (image.values[cell] - low) / (high - low)));
}

/** Red, green, blue and opacity, up to 255. @param {Mark} image @param {number} cell */
function cellColour(image, cell) {
  const at = 3 * Math.min(255, Math.floor(256 * level(image, cell)));
  if (Number.isNaN(at)) return [0, 0, 0, 0];
  const map = look.colourMap;
  return [map[at], map[at + 1], map[at + 2], image.opacity?.[cell] ?? 255];
}

/** One pixel a cell, which the browser stretches. @param {Mark} image @param {Space} space */
export function flatHeat(image, space) {
  const [rows, columns] = image.values.shape;
  const canvas = html("canvas", { width: columns, height: rows });
  const pixels = new ImageData(columns, rows);
  for (let cell = 0; cell < rows * columns; cell++) {
    const row = rows - 1 - Math.floor(cell / columns);
    pixels.data.set(cellColour(image, cell), 4 * (row * columns + (cell % columns)));
  }
  // In memory, since a canvas on the graphics card is slow to make.
  canvas.getContext("2d", { willReadFrequently: true })?.putImageData(pixels, 0, 0);
  const [left, top] = space.place(image.box[0], image.box[3]);
  const [right, bottom] = space.place(image.box[1], image.box[2]);
  canvas.style.cssText = `left: ${left}px; top: ${top}px; width: ${right - left}px;
    height: ${bottom - top}px; image-rendering: ${image.smooth ? "auto" : "pixelated"}`;
  return canvas;
}

/** @typedef {Space & {project: (u: number, v: number, level: number) => number[], cells: number[]}} Relief */

/**
 * A space in which every point lies on the surface. `project` takes shares of the three axes to
 * the screen and to nearness, and `cells` are in order from back to front.
 * @param {Chart} chart @param {Mark} image @param {Point} camera
 * @param {{left: number, top: number, width: number, height: number}} box @param {number} unit
 * @returns {Relief}
 */
export function reliefSpace(chart, image, camera, box, unit) {
  const [azimuth, elevation] = camera.map((degrees) => (degrees * Math.PI) / 180);
  const [cos, sin] = [Math.cos(azimuth), Math.sin(azimuth)];
  const [flat, steep] = [Math.cos(elevation), Math.sin(elevation)];
  const tall = Math.SQRT2 * steep + RELIEF * flat;
  const size = Math.min((box.width - 8 * unit) / Math.SQRT2, (box.height - 14 * unit) / tall);
  /** @type {Relief["project"]} */
  const project = (u, v, level) => {
    const [x, y, z] = [u - 0.5, v - 0.5, (level - 0.5) * RELIEF];
    const near = x * cos + y * sin;
    const middle = box.top + box.height / 2 - 7 * unit;
    const left = box.left + box.width / 2 + size * (y * cos - x * sin);
    return [left, middle + size * (near * steep - z * flat), near];
  };
  const [across, up] = [shares(chart.x), shares(chart.y)];
  const [rows, columns] = image.values.shape;
  /** @param {number} cell @returns {Point} */
  const middleOf = (cell) => [
    ((cell % columns) + 0.5) / columns,
    (Math.floor(cell / columns) + 0.5) / rows,
  ];
  const centres = Array.from(image.values, (_, cell) =>
    project(...middleOf(cell), level(image, cell)),
  );
  const cells = centres.map((_, cell) => cell).sort((a, b) => centres[a][2] - centres[b][2]);
  return {
    box,
    unit,
    project,
    cells,
    place(x, y) {
      const [u, v] = [across.of(x), up.of(y)];
      if (!(Math.min(u, v) >= 0 && Math.max(u, v) <= 1)) return [NaN, NaN];
      const [left, top] = project(u, v, level(image, cellAt(image.values, u, v)));
      return [left, top];
    },
    pick(left, top) {
      const gaps = centres.map(([x, y]) => Math.hypot(x - left, y - top));
      const nearest = Math.min(...gaps.filter(Number.isFinite));
      if (nearest > 12 * unit) return null;
      const reach = Math.max(nearest, (0.6 * size) / columns);
      const [u, v] = middleOf(cells.findLast((cell) => gaps[cell] <= reach) ?? 0);
      return [across.at(u), up.at(v)];
    },
  };
}

/** @param {Mark} image @param {Relief} space @param {number} width @param {number} height */
export function raisedHeat(image, space, width, height) {
  const [rows, columns] = image.values.shape;
  const sharpness = devicePixelRatio;
  const canvas = html("canvas", { width: width * sharpness, height: height * sharpness });
  canvas.style.cssText = `width: ${width}px; height: ${height}px`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(sharpness, sharpness);
  pen.lineJoin = "round";
  // A corner is as high as the mean of the cells that meet there.
  const [sums, counts] = [0, 1].map(() => new Float64Array((rows + 1) * (columns + 1)));
  const steps = [0, 1, columns + 2, columns + 1]; // from a cell's first corner to each of them
  for (const cell of space.cells) {
    const [first, height] = [cell + Math.floor(cell / columns), level(image, cell)];
    for (const step of Number.isNaN(height) ? [] : steps) {
      sums[first + step] += height;
      counts[first + step] += 1;
    }
  }
  const corners = Array.from(sums, (sum, k) => {
    const [row, column] = [Math.floor(k / (columns + 1)), k % (columns + 1)];
    return space.project(column / columns, row / rows, sum / counts[k]);
  });
  for (const cell of space.cells) {
    const [red, green, blue, opacity] = cellColour(image, cell);
    if (!opacity) continue;
    const first = cell + Math.floor(cell / columns);
    const faded = [red, green, blue].map((part) => 200 + ((part - 200) * opacity) / 255);
    pen.fillStyle = pen.strokeStyle = `rgb(${faded.join(" ")})`;
    pen.beginPath();
    for (const step of steps) pen.lineTo(corners[first + step][0], corners[first + step][1]);
    pen.closePath();
    pen.fill();
    pen.stroke(); // or seams show between the cells
  }
  return canvas;
}
