// Ticks, labels and colour bars.

import { dress, html, look, svg, textWidth } from "./dom.js";
import { shares, slantDepth, tickWidth } from "./space.js";

/** @import { Relief } from "./heat.js" */
/** @import { Axis, Chart, Space, Ticks } from "./types.js" */

/** @param {number} x @param {number} y @param {string} text */
function tickText(x, y, text, anchor = "middle") {
  return svg("text", { x, y, "text-anchor": anchor, class: "rk-tick" }, text);
}

/** @param {number} x @param {number} y @param {string} text */
const labelText = (x, y, text) => dress(tickText(x, y, text), { class: "rk-label" });

/** Every tick, or every second one and so on, so that none comes within `room` of the next.
 * @param {Ticks} ticks @param {(value: number) => number} place @param {number} room */
function thinned(ticks, place, room) {
  let last = Infinity;
  return ticks.filter(([value]) => {
    if (Math.abs(place(value) - last) < room) return false;
    last = place(value);
    return true;
  });
}

/** Cut in the middle, if it must be. @param {string} text @param {number} room @param {string} font */
function fitted(text, room, font) {
  const most = Math.floor((text.length * room) / (1.1 * textWidth([text], font)));
  if (!text || text.length <= most + 1) return text;
  return `${text.slice(0, most / 3)}…${text.slice(-Math.ceil((2 * most) / 3))}`;
}

/** @param {Chart} chart @param {Space} space @param {string} font @param {number} limit The right edge. */
export function flatAxes(chart, { box, unit, place }, font, limit) {
  const { left, top, width, height } = box;
  const bottom = top + height;
  const across = (/** @type {number} */ x) => place(x, chart.y.limits[0])[0];
  const up = (/** @type {number} */ y) => place(chart.x.limits[0], y)[1];
  const group = svg("g", { class: "rk-axes" });
  let [lines, grid] = [`M${left},${top}V${bottom}h${width}`, ""];

  const depth = slantDepth(chart, limit, font);
  const room = depth ? 12 * unit : tickWidth(chart.x.ticks, font) + 4 * unit;
  const halves = new Map(chart.x.ticks.map(([x, text]) => [x, textWidth([text], font) / 2]));
  const inside = (/** @type {number} */ x) => {
    const half = depth ? 0 : (halves.get(x) ?? 0);
    return Math.min(Math.max(across(x), half), limit - half);
  };
  for (const [value, text] of thinned(chart.x.ticks, inside, room)) {
    const [x, y] = [inside(value), bottom + 10 * unit];
    const tick = tickText(x, y, text, depth ? "end" : "middle");
    group.append(dress(tick, { transform: depth ? `rotate(-45 ${x} ${y})` : undefined }));
    lines += `M${across(value)},${bottom}v${3 * unit}`;
    grid += `M${across(value)},${top}v${height}`;
  }
  for (const [value, text] of thinned(chart.y.ticks, up, 12 * unit)) {
    group.append(tickText(left - 5 * unit, up(value), text, "end"));
    lines += `M${left},${up(value)}h${-3 * unit}`;
    grid += `M${left},${up(value)}h${width}`;
  }
  const below = bottom + depth + (chart.x.ticks.length ? 23 : 9) * unit;
  group.append(labelText(left + width / 2, below, fitted(chart.x.label, width + 20 * unit, font)));
  const widest = Math.max(20 * unit, tickWidth(chart.y.ticks, font));
  const beside = left - (chart.y.ticks.length && 5 * unit + widest) - 10 * unit;
  const yLabel = labelText(0, 0, fitted(chart.y.label, height + 10 * unit, font));
  const turn = chart.y.label.length > 2 ? "rotate(-90)" : "";
  yLabel.setAttribute("transform", `translate(${beside} ${top + height / 2}) ${turn}`);
  group.append(yLabel, svg("path", { d: lines, class: "rk-edge" }));
  if (chart.grid) group.append(svg("path", { d: grid, class: "rk-grid" }));
  return group;
}

/** The floor of a relief, with ticks along its two nearer edges. @param {Chart} chart @param {Relief} space @param {string} font */
export function reliefAxes(chart, { project, unit, box }, font) {
  const corners = [project(0, 0, 0), project(1, 0, 0), project(1, 1, 0), project(0, 1, 0)];
  const d = `M${corners.map(([x, y]) => [x, y]).join("L")}Z`;
  const group = svg("g", { class: "rk-axes" }, svg("path", { d, class: "rk-edge" }));
  /** @param {Axis} axis @param {(along: number, out: number) => number[]} at */
  const edge = (axis, at) => {
    const side = at(0.5, 1)[2] > at(0.5, 0)[2] ? 1 : -1;
    /** @param {number} along @param {number} pixels */
    const outside = (along, pixels) => {
      const [[x, y], [farX, farY]] = [at(along, 0.5 + side / 2), at(along, 0.5 + side)];
      const stretch = (pixels * unit) / Math.hypot(farX - x, farY - y);
      return [x + (farX - x) * stretch, y + (farY - y) * stretch + 3 * unit];
    };
    const share = shares(axis).of;
    const length = Math.hypot(at(1, 0)[0] - at(0, 0)[0], at(1, 0)[1] - at(0, 0)[1]);
    const inner = axis.ticks.filter(([value]) => Math.abs(share(value) - 0.5) < 0.45);
    for (const [value, text] of thinned(inner, (value) => share(value) * length, 40 * unit)) {
      const [x, y] = outside(share(value), 12);
      group.append(tickText(x, y, text));
    }
    const [x, y] = outside(0.5, 36);
    const label = fitted(axis.label, box.width / 2.5, font);
    const clear = Math.min(x, box.left + box.width - textWidth([label], font) / 2); // of the bar
    group.append(labelText(clear, Math.min(y, box.height - 4 * unit), label));
  };
  edge(chart.x, (along, out) => project(along, out, 0));
  edge(chart.y, (along, out) => project(out, along, 0));
  return group;
}

/** A ramp to go under the marks, and its labels. @param {Ticks} ticks @param {Space} space */
export function colourBar(ticks, { box, unit }) {
  const left = box.left + box.width + 6 * unit;
  const stop = (/** @type {number} */ k) => `rgb(${look.colourMap.slice(45 * k, 45 * k + 3)})`;
  const stops = [...Array(18).keys()].map(stop);
  const ramp = html("div", { class: "rk-colour-bar" });
  ramp.style.cssText = `left: ${left}px; top: ${box.top}px; width: ${8 * unit}px;
    height: ${box.height}px; background: linear-gradient(to top, ${stops})`;
  const up = (/** @type {number} */ share) => box.top + (1 - share) * box.height;
  const labels = thinned(ticks, up, 12 * unit).map(([share, text]) =>
    tickText(left + 11 * unit, up(share), text, "start"),
  );
  return { ramp, labels: svg("g", {}, ...labels) };
}
