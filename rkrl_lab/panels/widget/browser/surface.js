// A heat map raised into a 3-D surface, painted on a canvas.

import { html } from "./dom.js";
import { cellColour, cellHeight } from "./heat.js";
import { cellAt, isWithinAxes, scaleOf } from "./scales.js";

/** @import { PlotSize } from "./scales.js" */
/** @import { Box, Chart, Mark, Point, Projection } from "./types.js" */

/**
 * A projection that puts every point on the surface. Its `project` takes fractions across, up and
 * high, and gives the screen's x and y, and how near to the viewer the point is.
 * @typedef {(across: number, up: number, height: number) => number[]} Project
 * @typedef {Projection & {project: Project, cellsBackToFront: number[]}} SurfaceProjection
 */

const SURFACE_HEIGHT = 0.6; // where each side of its floor is 1
const FADED_GREY = 200; // what a cell fades to, far from the data

/**
 * Return the function that projects the unit cube into `box`, as seen from the camera.
 * @param {Point} camera Its azimuth and elevation, in degrees.
 * @param {Box} box
 * @param {number} unit
 * @returns {Project}
 */
function cameraProjection(camera, box, unit) {
  const [azimuth, elevation] = camera.map((degrees) => (degrees * Math.PI) / 180);
  const cosAzimuth = Math.cos(azimuth);
  const sinAzimuth = Math.sin(azimuth);
  const cosElevation = Math.cos(elevation);
  const sinElevation = Math.sin(elevation);

  // The floor's diagonal is √2 long. At this size, the surface fits however it is turned.
  const fullHeight = Math.SQRT2 * sinElevation + SURFACE_HEIGHT * cosElevation;
  const size = Math.min((box.width - 8 * unit) / Math.SQRT2, (box.height - 14 * unit) / fullHeight);
  const centreX = box.left + box.width / 2;
  const centreY = box.top + box.height / 2 - 7 * unit;

  return (across, up, height) => {
    const x = across - 0.5;
    const y = up - 0.5;
    const z = (height - 0.5) * SURFACE_HEIGHT;
    const rightwards = y * cosAzimuth - x * sinAzimuth;
    const nearness = x * cosAzimuth + y * sinAzimuth;
    const downwards = nearness * sinElevation - z * cosElevation;
    return [centreX + size * rightwards, centreY + size * downwards, nearness];
  };
}

/**
 * @param {Chart} chart
 * @param {Mark} image
 * @param {Point} camera
 * @param {Box} box
 * @param {number} unit
 * @returns {SurfaceProjection}
 */
export function surfaceProjection(chart, image, camera, box, unit) {
  const project = cameraProjection(camera, box, unit);
  const xScale = scaleOf(chart.x);
  const yScale = scaleOf(chart.y);
  const [rows, columns] = image.values.shape;
  /**
   * @param {number} cell
   * @returns {Point} Its centre, as fractions across and up.
   */
  const centreOf = (cell) => [
    ((cell % columns) + 0.5) / columns,
    (Math.floor(cell / columns) + 0.5) / rows,
  ];
  const centres = Array.from(image.values, (_, cell) =>
    project(...centreOf(cell), cellHeight(image, cell)),
  );
  const nearness = (/** @type {number} */ cell) => centres[cell][2];
  const cellsBackToFront = [...centres.keys()].sort((a, b) => nearness(a) - nearness(b));

  return {
    box,
    unit,
    project,
    cellsBackToFront,
    toScreen(x, y) {
      const across = xScale.fractionOf(x);
      const up = yScale.fractionOf(y);
      if (!isWithinAxes(across, up)) return [NaN, NaN];
      const [left, top] = project(across, up, cellHeight(image, cellAt(image.values, across, up)));
      return [left, top];
    },
    fromScreen(left, top) {
      const distances = centres.map(([x, y]) => Math.hypot(x - left, y - top));
      const nearest = Math.min(...distances.filter(Number.isFinite));
      if (nearest > 12 * unit) return null;
      // Several cells may lie under the mouse, one behind another. Take the one in front.
      const cellRadius = (0.6 * Math.min(box.width / Math.SQRT2, box.height)) / columns;
      const reach = Math.max(nearest, cellRadius);
      const cell = cellsBackToFront.findLast((each) => distances[each] <= reach) ?? 0;
      const [across, up] = centreOf(cell);
      return [xScale.valueAt(across), yScale.valueAt(up)];
    },
  };
}

/**
 * Return the four corners of a cell, in order round it, as positions in the grid of all corners.
 * That grid has one more row and one more column than the grid of cells.
 * @param {number} cell
 * @param {number} columns
 */
function cornersOfCell(cell, columns) {
  const first = cell + Math.floor(cell / columns);
  return [first, first + 1, first + columns + 2, first + columns + 1];
}

/**
 * Return where each corner lies on the screen. It is as high as the cells round it, on average.
 * @param {Mark} image
 * @param {Project} project
 */
function projectCorners(image, project) {
  const [rows, columns] = image.values.shape;
  const sums = new Float64Array((rows + 1) * (columns + 1));
  const counts = new Float64Array(sums.length);
  for (let cell = 0; cell < rows * columns; cell++) {
    const height = cellHeight(image, cell);
    if (Number.isNaN(height)) continue;
    for (const corner of cornersOfCell(cell, columns)) {
      sums[corner] += height;
      counts[corner] += 1;
    }
  }
  return Array.from(sums, (sum, corner) => {
    const row = Math.floor(corner / (columns + 1));
    const column = corner % (columns + 1);
    return project(column / columns, row / rows, sum / counts[corner]);
  });
}

/**
 * Paint the cells from back to front, so that near ones hide far ones.
 * @param {Mark} image
 * @param {SurfaceProjection} projection
 * @param {PlotSize} size
 */
export function surfaceCanvas(image, projection, { width, height }) {
  const canvas = html("canvas", {
    width: width * devicePixelRatio,
    height: height * devicePixelRatio,
  });
  canvas.style.cssText = `width: ${width}px; height: ${height}px`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineJoin = "round";

  const columns = image.values.shape[1];
  const corners = projectCorners(image, projection.project);
  for (const cell of projection.cellsBackToFront) {
    const [red, green, blue, opacity] = cellColour(image, cell);
    if (opacity === 0) continue;
    // A faded cell is mixed with grey. If it were transparent, the cells behind it would show.
    const fade = (/** @type {number} */ part) => FADED_GREY + ((part - FADED_GREY) * opacity) / 255;
    const colour = `rgb(${fade(red)} ${fade(green)} ${fade(blue)})`;
    pen.fillStyle = colour;
    pen.strokeStyle = colour;
    pen.beginPath();
    for (const corner of cornersOfCell(cell, columns)) {
      pen.lineTo(corners[corner][0], corners[corner][1]);
    }
    pen.closePath();
    pen.fill();
    pen.stroke(); // without an outline, thin gaps show between the cells
  }
  return canvas;
}
