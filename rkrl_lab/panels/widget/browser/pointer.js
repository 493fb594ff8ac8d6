// Hovering, clicking, dragging and turning, by pointer or by keyboard.

import { colour, html, nearestStop, numberText } from "./dom.js";
import { itemOf } from "./marks.js";
import { cellAt, shares } from "./space.js";

/** @import { Figure } from "./figure.js" */
/** @import { Grid } from "./grid.js" */
/** @import { Link } from "./link.js" */
/** @import { Chart, Point } from "./types.js" */

/** @type {Record<string, Point>} */
const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** What the charts of one view say of a point. @param {Chart[]} charts @param {Point} point */
function readingsAt(charts, [x, y]) {
  const [{ place, x: across, y: up }] = charts;
  const where = [across, up].flatMap(({ limits }, k) =>
    place[k] ? [`${place[k]} = ${numberText([x, y][k], (limits[1] - limits[0]) / 1000)}`] : [],
  );
  const lines = [where.join(", "), ...place.slice(2)].map((line) => html("div", {}, line));
  for (const { name, cells, words, colour: role } of charts.flatMap((chart) => chart.readings)) {
    const value = cells[cellAt(cells, shares(across).of(x), shares(up).of(y))];
    const number = Number.isNaN(value)
      ? "none"
      : numberText(value, Math.min(1, Math.abs(value) / 1000));
    const text = words.length ? (words[value] ?? "none") : number;
    const label = html("span", { style: `color: ${colour(role)}` }, name);
    lines.push(html("div", { class: "rk-reading" }, label, " ", html("b", {}, text)));
  }
  return lines;
}

/** The centre of the cell that is read. @param {Chart} chart @param {Point | null} point @returns {Point | null} */
function snapped(chart, point) {
  if (!point || !chart.centres.length) return point;
  const [x, y] = [chart.x, chart.y].map((axis, k) => {
    const centres = chart.centres[k];
    const cell = Math.min(
      centres.length - 1,
      Math.floor(shares(axis).of(point[k]) * centres.length),
    );
    return chart.place[k] ? centres[cell] : point[k];
  });
  return [x, y];
}

/** The thing under the pointer, and the changes that a click on it can make. @param {PointerEvent} event @param {Link} link */
function itemUnder({ clientX, clientY }, link) {
  const element = document.elementFromPoint(clientX, clientY)?.closest(".rk-item");
  const found = element && itemOf.get(element);
  const sets = found?.mark.sets[found.item];
  return { found, sets: sets && link.canSet(sets) ? sets : null };
}

/** @param {Figure} figure @param {Grid} grid */
export function listen(figure, grid) {
  const [{ plot }, { link }] = [figure, grid];
  /** @type {{left: number, top: number, camera: Point | null, waits: boolean, moved: boolean} | null} */
  let press = null;
  /** @type {Point | null} The last point chosen, which the chart may not show yet. */
  let chosen = null;

  /** @param {PointerEvent} event */
  const pointAt = (event) => {
    const { left, top } = plot.getBoundingClientRect();
    return figure.space?.pick(event.clientX - left, event.clientY - top) ?? null;
  };
  /** @param {Point | null} point */
  const choose = (point) => {
    if (point && plot.dataset.pointer === "slide") {
      const key = link.page.mainSlider;
      const stops = link.control(key)?.stops ?? [];
      if (stops.length) link.set({ [key]: stops[nearestStop(stops, point[0])] });
      return;
    }
    if (!point || !figure.chart?.pointer || link.page.saved) return;
    chosen = point;
    for (const other of grid.view(figure))
      other.shift((mark) => mark.handle, { x: [point[0]], y: [point[1]] });
    link.click(figure.name, point);
  };
  /** @param {PointerEvent} event */
  const hover = (event) => {
    const { found, sets } = itemUnder(event, link);
    const point =
      figure.chart?.readings.length && !found ? snapped(figure.chart, pointAt(event)) : null;
    const view = grid.view(figure);
    for (const other of view) other.ring(point);
    grid.light(found?.mark.keys[found.item]);
    const tip = found?.mark.tips[found.item]?.split("\n").map((line) => html("div", {}, line));
    if (sets) tip?.push(html("div", { class: "rk-tick" }, "Click to choose"));
    plot.style.cursor = sets ? "pointer" : "";
    grid.hoverAgain = () => hover(event);
    const charts = view.flatMap(({ chart }) => (chart ? [chart] : []));
    grid.tell(point ? readingsAt(charts, point) : (tip ?? []), event);
  };
  /** @param {Point} camera */
  const turn = ([azimuth, elevation]) => {
    const turned = [
      ((Math.round(azimuth) + 540) % 360) - 180,
      Math.max(5, Math.min(90, Math.round(elevation))),
    ];
    link.set({ camera: turned.join(", ") }, 250);
  };

  /** @param {PointerEvent} event @returns {boolean} Whether it hit a mark that sets controls. */
  const click = (event) => {
    const { sets } = itemUnder(event, link);
    sets ? link.set(sets) : choose(pointAt(event));
    return Boolean(sets);
  };

  // A finger may be about to scroll, and a relief to be turned, so those clicks count at their end.
  plot.onpointerdown = (event) => {
    const { camera } = figure;
    const waits = Boolean(camera) || event.pointerType === "touch";
    if (event.button || (!waits && (click(event) || !plot.dataset.pointer))) return;
    press = { left: event.clientX, top: event.clientY, camera, waits, moved: false };
    plot.setPointerCapture(event.pointerId);
  };
  plot.onpointermove = (event) => {
    if (!press) return hover(event);
    const [across, down] = [event.clientX - press.left, event.clientY - press.top];
    const mayScroll = press.waits && !press.camera && Math.abs(down) * 2 > Math.abs(across);
    press.moved ||= Math.hypot(across, down) > 3 && !mayScroll;
    if (!press.moved) return;
    grid.leave();
    if (press.camera) turn([press.camera[0] - ((across / 2) % 360), press.camera[1] + down / 2]);
    else if (plot.dataset.pointer !== "click") choose(pointAt(event));
  };
  plot.onpointerup = (event) => {
    if (press?.waits && !press.moved) {
      hover(event); // a finger has no other way to read
      click(event);
    }
    press = null;
  };
  plot.onpointercancel = () => {
    press = null;
    grid.leave();
  };
  plot.onpointerleave = (event) => event.pointerType === "touch" || grid.leave();
  plot.onkeydown = (event) => {
    const [{ chart, camera }, step] = [figure, ARROW_KEYS[event.key]];
    const handle = chart?.marks.find((mark) => mark.handle);
    if (!chart || !step) return;
    event.preventDefault();
    if (camera) return turn([camera[0] - 10 * step[0], camera[1] - 10 * step[1]]);
    if (!handle) return;
    const from = (link.waiting && chosen) || [handle.x[0], handle.y[0]];
    const [x, y] = [chart.x, chart.y].map((axis, k) => {
      const [{ of, at }, cells] = [shares(axis), chart.centres[k]?.length];
      const steps = cells < 33 ? cells : 40; // so few cells are a table's, which has none between
      return at(Math.max(0, Math.min(1, of(from[k]) + step[k] / steps)));
    });
    choose([x, y]);
  };
}
