// Marks that hold still, as SVG.

import { colour, look, svg } from "./dom.js";
/** @import { Mark, Point, Space } from "./types.js" */

/** @type {WeakMap<Element, {mark: Mark, item: number}>} What an element under the pointer stands for. */
export const itemOf = new WeakMap();

/** @param {Point} point */
const rounded = ([x, y]) => `${Math.round(x * 100) / 100},${Math.round(y * 100) / 100}`;

/** @param {Mark} mark @param {Space} space */
export const placesOf = (mark, space) => Array.from(mark.x, (x, k) => space.place(x, mark.y[k]));

/** A path through points, with a gap at each NaN. @param {Point[]} points @param {(k: number) => unknown} joined */
export function through(points, joined = () => true) {
  const known = points.map(([x, y]) => Number.isFinite(x + y));
  return points
    .map((point, k) => (known[k] ? (known[k - 1] && joined(k) ? "L" : "M") + rounded(point) : ""))
    .join("");
}

/** @param {string} shape @param {Point} centre @param {number} size */
export function outline(shape, [x, y], size) {
  if (!Number.isFinite(x + y)) return "";
  const r = Math.round(size * 50) / 100;
  if (shape === "●")
    return `M${rounded([x - r, y])}a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0Z`;
  return `M${look.shapes[shape].map(([u, v]) => rounded([x + size * u, y - size * v])).join("L")}Z`;
}

/** @param {string} text @param {Point} centre @param {number} size @param {string} style */
function word(text, [x, y], size, style, more = {}) {
  const attributes = { x, y, style, "font-size": size, "text-anchor": "middle", ...more };
  return Number.isFinite(x + y) ? [svg("text", attributes, text)] : [];
}

/** @param {Mark} mark @param {string} d @param {number} unit */
export function pen(mark, d, unit) {
  /** @param {string} name @param {number} width @param {string} [dashes] */
  const stroke = (name, width, dashes) => {
    const style = `fill: none; stroke: ${colour(name)}`;
    return svg("path", { d, style, "stroke-width": width, "stroke-dasharray": dashes });
  };
  const width = mark.width * unit;
  const line = stroke(mark.colour, width, mark.dashed ? `${2 * width + unit}` : undefined);
  return mark.edge ? [stroke(mark.edge, width + 2 * unit), line] : [line];
}

/** @param {Mark} mark @param {number} unit */
export function filling(mark, unit) {
  return `fill: ${colour(mark.colour)}; stroke: ${colour(mark.edge)}; stroke-width: ${1.5 * unit}px`;
}

/** One path for all the things of a mark, or one each if they answer the pointer.
 * @param {Mark} mark @param {string[]} paths @param {string} style @param {Space} space */
function things(mark, paths, style, { isPassing }) {
  if (isPassing || !(mark.tips.length || mark.keys.length || mark.sets.length)) {
    return [svg("path", { d: paths.join(""), style })];
  }
  return paths.map((d, item) => {
    const parts = [svg("path", { d, style }), svg("path", { d, class: "rk-reach" })];
    const group = svg("g", { class: "rk-item", "data-key": mark.keys[item] }, ...parts);
    itemOf.set(group, { mark, item });
    return group;
  });
}

/** @param {Point} tail @param {Point} tip @param {number} head */
function arrow([x, y], [tipX, tipY], head) {
  if (!Number.isFinite(x + y + tipX + tipY)) return "";
  let shaft = `M${rounded([x, y])}L${rounded([tipX, tipY])}`;
  if (!head) return shaft;
  if (x === tipX && y === tipY) {
    // A loop, drawn there and back so that it has no inside to fill.
    const [left, right] = [-6, 6].map((side) => rounded([side * head, -5 * head]));
    shaft += `c${left} ${right} 0,0c${right} ${left} 0,0`;
    [x, y] = [x + 1, y - 1];
  }
  const length = Math.hypot(tipX - x, tipY - y);
  const [u, v] = [tipX - x, tipY - y].map((part) => (part * head) / length);
  const barb = (/** @type {number} */ side) => rounded([tipX - u + side * v, tipY - v - side * u]);
  return `${shaft}M${rounded([tipX, tipY])}L${barb(0.36)}L${barb(-0.36)}Z`;
}

/** @type {Record<string, (mark: Mark, space: Space) => SVGElement[]>} */
export const STILL_MARKS = {
  Line(mark, space) {
    const points = placesOf(mark, space);
    const dots = mark.dots ? points.map((at) => outline("●", at, mark.dots * space.unit)) : [];
    const style = `fill: ${colour(mark.colour)}`;
    return [...pen(mark, through(points), space.unit), svg("path", { d: dots.join(""), style })];
  },
  Rule(mark, { place, box, unit }) {
    const [x, y] = place(Number(mark.x), Number(mark.y));
    const d = mark.x === null ? `M${box.left},${y}h${box.width}` : `M${x},${box.top}v${box.height}`;
    return pen(mark, d, unit);
  },
  Area(mark, space) {
    const style = `${filling(mark, space.unit)}; fill-opacity: ${mark.alpha}`;
    const d = through(placesOf(mark, space));
    return [svg("path", { d: d && `${d}Z`, style })];
  },
  Bars(mark, space) {
    const { place } = space;
    const paths = Array.from(mark.x, (x, k) => {
      const [left, bottom] = place(x - mark.width / 2, 0);
      const [right, top] = place(x + mark.width / 2, mark.y[k]);
      return `M${left},${bottom}V${top}H${right}V${bottom}Z`;
    });
    return things(mark, paths, `fill: ${colour(mark.colour)}`, space);
  },
  Arrows(mark, space) {
    const paths = placesOf(mark, space).map((tail, k) =>
      arrow(tail, space.place(mark.to_x[k], mark.to_y[k]), mark.head * space.unit),
    );
    const ink = colour(mark.colour);
    const style = `fill: ${ink}; stroke: ${ink}; stroke-width: ${mark.width * space.unit}px`;
    return things(mark, paths, style, space);
  },
  Symbols(mark, space) {
    const { size, shape } = mark;
    const [points, style] = [placesOf(mark, space), filling(mark, space.unit)];
    const sizes = points.map((_, k) => space.unit * (typeof size === "number" ? size : size[k]));
    if (!(shape in look.shapes)) return points.flatMap((at, k) => word(shape, at, sizes[k], style));
    const paths = points.map((at, k) => outline(shape, at, sizes[k]));
    return things(mark, paths, style, space);
  },
  Text(mark, space) {
    const { text, bold } = mark;
    const [size, style] = [Number(mark.size) * space.unit, `fill: ${colour(mark.colour)}`];
    const anchor = { left: "start", center: "middle", right: "end" }[mark.align];
    const more = { "text-anchor": anchor, "font-weight": bold ? 600 : undefined };
    return placesOf(mark, space).flatMap((at, k) =>
      word(typeof text === "string" ? text : text[k], at, size, style, more),
    );
  },
};

/** The small picture of a mark in a legend. @param {Mark} mark */
export function legendKey(mark) {
  const key = svg("svg", { viewBox: "0 0 14 12" });
  if (mark.kind === "Symbols" && !(mark.shape in look.shapes)) {
    key.append(...word(mark.shape, [7, 6], 11, "fill: currentColor"));
  } else if (mark.kind === "Symbols") {
    const size = Math.max(4, Math.min(10, typeof mark.size === "number" ? mark.size : 9));
    const style = mark.colour === "black" ? `fill: ${colour("ink")}` : filling(mark, 0.8);
    key.append(svg("path", { d: outline(mark.shape, [7, 6], size), style }));
  } else if (mark.kind === "Area" || mark.kind === "Bars") {
    const style = filling(mark, 0.7);
    key.append(svg("path", { d: "M2,2h10v8h-10Z", style, "fill-opacity": mark.alpha }));
  } else {
    key.append(...pen({ ...mark, width: Math.min(4, mark.width ?? 2) }, "M1,6h12", 1));
    key.style.opacity = String(mark.alpha);
  }
  return key;
}
