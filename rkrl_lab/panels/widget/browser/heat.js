// Flat heat maps, painted on a canvas.

import { html, palette } from "./dom.js";
import { clamp } from "./numbers.js";
import { cellAlong } from "./scales.js";

/** @import { Mark, Projection } from "./types.js" */

/**
 * Return a cell's height on the colour map, from 0 to 1, or NaN for a blank cell.
 * @param {Mark} image
 * @param {number} cell
 */
export function cellHeight(image, cell) {
  const [low, high] = image.limits;
  return clamp((image.values[cell] - low) / (high - low), 0, 1);
}

/**
 * Return a cell's red, green, blue and opacity, each from 0 to 255.
 * @param {Mark} image
 * @param {number} cell
 */
export function cellColour(image, cell) {
  const height = cellHeight(image, cell);
  if (Number.isNaN(height)) return [0, 0, 0, 0];
  const [red, green, blue] = palette.colourMap[cellAlong(height, palette.colourMap.length)];
  return [red, green, blue, image.opacity?.[cell] ?? 255];
}

/**
 * Return a canvas with one pixel for each cell, which the browser stretches to its full size.
 * @param {Mark} image
 * @param {Projection} projection
 */
export function flatHeatMap(image, { toScreen }) {
  const [rows, columns] = image.values.shape;
  const pixels = new ImageData(columns, rows);
  for (let row = 0; row < rows; row++) {
    const rowFromTop = rows - 1 - row; // the image's row 0 is at the bottom
    for (let column = 0; column < columns; column++) {
      const colour = cellColour(image, row * columns + column);
      pixels.data.set(colour, 4 * (rowFromTop * columns + column));
    }
  }
  const canvas = html("canvas", { width: columns, height: rows });
  // This option keeps the canvas in memory. One on the graphics card is slow to make.
  canvas.getContext("2d", { willReadFrequently: true })?.putImageData(pixels, 0, 0);

  const [xLow, xHigh, yLow, yHigh] = image.box;
  const [left, top] = toScreen(xLow, yHigh);
  const [right, bottom] = toScreen(xHigh, yLow);
  canvas.style.cssText = `left: ${left}px; top: ${top}px; width: ${right - left}px;
    height: ${bottom - top}px; image-rendering: ${image.smooth ? "auto" : "pixelated"}`;
  return canvas;
}
