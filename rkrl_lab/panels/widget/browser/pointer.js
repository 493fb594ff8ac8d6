// Hovering, clicking, dragging and turning, by pointer or by keyboard.

import { colour, html, numberText } from "./dom.js";
import { itemOf } from "./marks.js";
import { cellAt, shares } from "./space.js";

/** @import { Figure } from "./figure.js" */
/** @import { Stage } from "./grid.js" */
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

/** @param {Event} event */
function itemUnder(event) {
  const element = event.target instanceof Element && event.target.closest(".rk-item");
  return element ? itemOf.get(element) : undefined;
}

/** @param {Figure} figure @param {Stage} stage */
export function listen(figure, stage) {
  const { plot } = figure;
  /** @type {{left: number, top: number, camera: Point | null, moved: boolean} | null} */
  let press = null;

  /** @param {PointerEvent} event */
  const pointAt = (event) => {
    const { left, top } = plot.getBoundingClientRect();
    return figure.space?.pick(event.clientX - left, event.clientY - top) ?? null;
  };
  /** @param {Point | null} point */
  const choose = (point) => {
    if (!point || !figure.chart?.pointer) return;
    for (const other of stage.view(figure))
      other.shift((mark) => mark.handle, { x: [point[0]], y: [point[1]] });
    stage.link.click(figure.name, point);
  };
  /** @param {PointerEvent} event */
  const hover = (event) => {
    const found = itemUnder(event);
    const point =
      figure.chart?.readings.length && !found ? snapped(figure.chart, pointAt(event)) : null;
    const view = stage.view(figure);
    for (const other of view) other.ring(point);
    stage.light(found?.mark.keys[found.item]);
    const tip = found?.mark.tips[found.item]?.split("\n").map((line) => html("div", {}, line));
    const charts = view.flatMap(({ chart }) => (chart ? [chart] : []));
    stage.tell(point ? readingsAt(charts, point) : (tip ?? []), event);
  };
  const leave = () => {
    for (const other of stage.view(figure)) other.ring(null);
    stage.light(undefined);
    stage.tell([]);
  };
  /** @param {Point} camera */
  const turn = ([azimuth, elevation]) => {
    const turned = [
      ((Math.round(azimuth) + 540) % 360) - 180,
      Math.max(5, Math.min(90, Math.round(elevation))),
    ];
    stage.link.set({ camera: turned.join(", ") }, 250);
  };

  plot.onpointerdown = (event) => {
    const found = itemUnder(event);
    if (event.button) return;
    if (found?.mark.sets.length) return stage.link.set(found.mark.sets[found.item]);
    const camera = figure.chart?.camera ? (figure.camera ?? figure.chart.camera) : null;
    if (!camera && !figure.chart?.pointer) return;
    press = { left: event.clientX, top: event.clientY, camera, moved: false };
    plot.setPointerCapture(event.pointerId);
    if (!camera) choose(pointAt(event));
  };
  plot.onpointermove = (event) => {
    if (!press) return hover(event);
    const [across, down] = [event.clientX - press.left, event.clientY - press.top];
    press.moved ||= Math.hypot(across, down) > 3;
    if (!press.moved) return;
    leave();
    if (press.camera) turn([press.camera[0] - ((across / 2) % 360), press.camera[1] + down / 2]);
    else if (figure.chart?.pointer === "drag") choose(pointAt(event));
  };
  plot.onpointerup = (event) => {
    if (press?.camera && !press.moved) choose(pointAt(event));
    press = null;
  };
  plot.onpointercancel = () => (press = null);
  plot.onpointerleave = leave;
  plot.onkeydown = (event) => {
    const [chart, step] = [figure.chart, ARROW_KEYS[event.key]];
    const handle = chart?.marks.find((mark) => mark.handle);
    if (!chart || !step) return;
    event.preventDefault();
    const camera = chart.camera && (figure.camera ?? chart.camera);
    if (camera) return turn([camera[0] - 10 * step[0], camera[1] - 10 * step[1]]);
    if (!handle) return;
    const [x, y] = [chart.x, chart.y].map((axis, k) => {
      const { of, at } = shares(axis);
      return at(Math.max(0, Math.min(1, of([handle.x, handle.y][k][0]) + step[k] / 40)));
    });
    choose([x, y]);
  };
}
