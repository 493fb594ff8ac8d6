// The marks that stand still, as SVG elements.

import { cssColour, palette, svg } from "./dom.js";
import { isKnown } from "./numbers.js";
import { arrowPath, linePath, symbolPath } from "./paths.js";

/** @import { Attributes } from "./dom.js" */
/** @import { Mark, Point, Projection } from "./types.js" */

/**
 * For each element that answers the mouse: its mark, and which of that mark's items it is.
 * @type {WeakMap<Element, {mark: Mark, index: number}>}
 */
export const itemOfElement = new WeakMap();

/**
 * Return where a mark's points lie on the screen.
 * @param {Mark} mark
 * @param {Projection} projection
 */
export function screenPoints(mark, { toScreen }) {
  return Array.from(mark.x, (x, index) => toScreen(x, mark.y[index]));
}

/**
 * Return the style of a solid shape.
 * @param {Mark} mark
 * @param {number} edgeWidth
 */
export function fillStyle({ colour, edge }, edgeWidth) {
  return `fill: ${cssColour(colour)}; stroke: ${cssColour(edge)}; stroke-width: ${edgeWidth}px`;
}

/**
 * Return a line of one colour.
 * @param {string} path
 * @param {string} colour
 * @param {number} width
 * @param {number} [dashLength]
 */
export function strokeElement(path, colour, width, dashLength) {
  const style = `fill: none; stroke: ${cssColour(colour)}`;
  return svg("path", { d: path, style, "stroke-width": width, "stroke-dasharray": dashLength });
}

/**
 * Return a mark's line. If it has an edge, that is a wider line underneath.
 * @param {Mark} mark
 * @param {string} path
 * @param {number} unit
 */
function lineElements(mark, path, unit) {
  const width = mark.width * unit;
  const line = strokeElement(path, mark.colour, width, mark.dashed ? 2 * width + unit : undefined);
  return mark.edge ? [strokeElement(path, mark.edge, width + 2 * unit), line] : [line];
}

/**
 * Return a text element at a point, or none if the point is not known.
 * @param {string} text
 * @param {Point} point
 * @param {Attributes} attributes
 */
function textElements(text, point, attributes) {
  if (!isKnown(point)) return [];
  const [x, y] = point;
  return [svg("text", { x, y, "text-anchor": "middle", ...attributes }, text)];
}

/**
 * Return a mark's items. They share one element, which is faster, unless they answer the mouse.
 * @param {Mark} mark
 * @param {string[]} paths One for each item.
 * @param {string} style
 * @param {Projection} projection
 */
function itemElements(mark, paths, style, { isPassing }) {
  const answersMouse = mark.tips.length || mark.keys.length || mark.on_click.length;
  if (isPassing || !answersMouse) return [svg("path", { d: paths.join(""), style })];
  return paths.map((d, index) => {
    const visible = svg("path", { d, style });
    const target = svg("path", { d, class: "rk-target" }); // wider, and so easier to point at
    const item = svg("g", { class: "rk-item", "data-key": mark.keys[index] }, visible, target);
    itemOfElement.set(item, { mark, index });
    return item;
  });
}

/**
 * The function that makes the elements of each kind of mark.
 * @type {Record<string, (mark: Mark, projection: Projection) => SVGElement[]>}
 */
export const STILL_MARKS = {
  Line(mark, projection) {
    const points = screenPoints(mark, projection);
    const elements = lineElements(mark, linePath(points), projection.unit);
    if (!mark.dots) return elements;
    const dots = points.map((point) => symbolPath("●", point, mark.dots * projection.unit));
    const style = `fill: ${cssColour(mark.colour)}`;
    return [...elements, svg("path", { d: dots.join(""), style })];
  },

  Rule(mark, { toScreen, box, unit }) {
    const [x, y] = toScreen(Number(mark.x), Number(mark.y));
    const isVertical = mark.x !== null;
    const path = isVertical ? `M${x},${box.top}v${box.height}` : `M${box.left},${y}h${box.width}`;
    return lineElements(mark, path, unit);
  },

  Area(mark, projection) {
    const outline = linePath(screenPoints(mark, projection));
    if (!outline) return [];
    const style = `${fillStyle(mark, 1.5 * projection.unit)}; fill-opacity: ${mark.alpha}`;
    return [svg("path", { d: `${outline}Z`, style })];
  },

  Bars(mark, projection) {
    const paths = Array.from(mark.x, (x, index) => {
      const [left, bottom] = projection.toScreen(x - mark.width / 2, 0);
      const [right, top] = projection.toScreen(x + mark.width / 2, mark.y[index]);
      return `M${left},${bottom}V${top}H${right}V${bottom}Z`;
    });
    return itemElements(mark, paths, `fill: ${cssColour(mark.colour)}`, projection);
  },

  Arrows(mark, projection) {
    const { toScreen, unit } = projection;
    const paths = screenPoints(mark, projection).map((tail, index) => {
      const tip = toScreen(mark.to_x[index], mark.to_y[index]);
      return arrowPath(tail, tip, mark.head * unit);
    });
    const style = fillStyle({ ...mark, edge: mark.colour }, mark.width * unit);
    return itemElements(mark, paths, style, projection);
  },

  Symbols(mark, projection) {
    const { shape, size } = mark;
    const points = screenPoints(mark, projection);
    const { box, unit } = projection;
    const style = fillStyle(mark, 1.5 * unit);
    const maxSize = mark.max_share * Math.min(box.width, box.height);
    const sizeOf = (/** @type {number} */ index) =>
      Math.min(maxSize, unit * (typeof size === "number" ? size : size[index]));
    if (shape in palette.shapes) {
      const paths = points.map((point, index) => symbolPath(shape, point, sizeOf(index)));
      return itemElements(mark, paths, style, projection);
    }
    return points.flatMap((point, index) =>
      textElements(shape, point, { style, "font-size": sizeOf(index) }),
    );
  },

  Text(mark, projection) {
    const { text } = mark;
    const attributes = {
      style: fillStyle(mark, 2.5 * projection.unit),
      "font-size": Number(mark.size) * projection.unit,
      "font-weight": mark.bold ? 600 : undefined,
      "text-anchor": { left: "start", center: "middle", right: "end" }[mark.align],
    };
    return screenPoints(mark, projection).flatMap((point, index) =>
      textElements(typeof text === "string" ? text : text[index], point, attributes),
    );
  },
};

/**
 * Return the small picture that stands for a mark in a legend.
 * @param {Mark} mark
 */
export function legendKey(mark) {
  const key = svg("svg", { viewBox: "0 0 14 12" });
  if (mark.kind === "Symbols" || mark.kind === "TimedDots") {
    key.append(...symbolKey(mark));
  } else if (mark.kind === "Area" || mark.kind === "Bars") {
    const style = fillStyle(mark, 1);
    key.append(svg("path", { d: "M2,2h10v8h-10Z", style, "fill-opacity": mark.alpha }));
  } else {
    key.append(...lineElements({ ...mark, width: Math.min(4, mark.width) }, "M1,6h12", 1));
    key.style.opacity = String(mark.alpha);
  }
  return key;
}

/** @param {Mark} mark */
function symbolKey(mark) {
  const shape = mark.shape ?? "●";
  if (!(shape in palette.shapes)) {
    return textElements(shape, [7, 6], { style: "fill: currentColor", "font-size": 11 });
  }
  const size = typeof mark.size === "number" ? Math.max(3, Math.min(10, mark.size)) : 9;
  // Black is for a heat map. In the legend, it would vanish in the dark theme.
  const style = mark.colour === "black" ? "fill: var(--ink)" : fillStyle(mark, 1.2);
  return [svg("path", { d: symbolPath(shape, [7, 6], size), style })];
}
