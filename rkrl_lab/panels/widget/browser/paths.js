// The "d" attributes of SVG paths. In these, M moves the pen, L draws a line, and Z closes a shape.

import { palette } from "./dom.js";
import { isKnown } from "./numbers.js";

/** @import { Point } from "./types.js" */

/**
 * Write a point to two decimals, because a long path is slow for the browser to read.
 * @param {Point} point
 */
function pointText([x, y]) {
  return `${Math.round(x * 100) / 100},${Math.round(y * 100) / 100}`;
}

/**
 * Return a line through points. It has a gap at each NaN, and before each point that is not joined.
 * @param {Point[]} points
 * @param {(index: number) => boolean} isJoined
 */
export function linePath(points, isJoined = () => true) {
  let path = "";
  let isPenDown = false;
  for (const [index, point] of points.entries()) {
    if (isKnown(point)) path += (isPenDown && isJoined(index) ? "L" : "M") + pointText(point);
    isPenDown = isKnown(point);
  }
  return path;
}

/**
 * Return the outline of a symbol that is `size` pixels wide.
 * @param {string} shape
 * @param {Point} centre
 * @param {number} size
 */
export function symbolPath(shape, centre, size) {
  if (!isKnown(centre)) return "";
  const [x, y] = centre;
  if (shape === "●") {
    const radius = Math.round(size * 50) / 100;
    const halfCircle = `a${radius},${radius} 0 1 0`;
    const leftmost = pointText([x - radius, y]);
    return `M${leftmost}${halfCircle} ${2 * radius},0${halfCircle} ${-2 * radius},0Z`;
  }
  const corners = palette.shapes[shape].map(([dx, dy]) =>
    pointText([x + size * dx, y - size * dy]),
  );
  return `M${corners.join("L")}Z`;
}

/**
 * Return an arrow whose head is `headLength` pixels long. If it ends at its start, it is a loop.
 * @param {Point} tail
 * @param {Point} tip
 * @param {number} headLength
 */
export function arrowPath(tail, tip, headLength) {
  if (!isKnown(tail) || !isKnown(tip)) return "";
  const shaft = `M${pointText(tail)}L${pointText(tip)}`;
  if (!headLength) return shaft;

  const [tipX, tipY] = tip;
  const isLoop = tail[0] === tipX && tail[1] === tipY;
  if (!isLoop) return shaft + arrowheadPath(tail, tip, headLength);
  // The loop is drawn there and back, so that it has no inside to be filled.
  const upLeft = pointText([-6 * headLength, -5 * headLength]);
  const upRight = pointText([6 * headLength, -5 * headLength]);
  const loop = `c${upLeft} ${upRight} 0,0c${upRight} ${upLeft} 0,0`;
  return shaft + loop + arrowheadPath([tipX + 1, tipY - 1], tip, headLength);
}

/**
 * Return a triangle at `tip` that points away from `from`.
 * @param {Point} from
 * @param {Point} tip
 * @param {number} length
 */
function arrowheadPath([fromX, fromY], [tipX, tipY], length) {
  const scale = length / Math.hypot(tipX - fromX, tipY - fromY);
  const dx = scale * (tipX - fromX);
  const dy = scale * (tipY - fromY);
  const leftCorner = pointText([tipX - dx + 0.36 * dy, tipY - dy - 0.36 * dx]);
  const rightCorner = pointText([tipX - dx - 0.36 * dy, tipY - dy + 0.36 * dx]);
  return `M${pointText([tipX, tipY])}L${leftCorner}L${rightCorner}Z`;
}
