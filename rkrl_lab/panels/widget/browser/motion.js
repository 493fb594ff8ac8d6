// Marks that move. Each adds its elements, and gives a function that shows a frame.

import { colour, dress, html, svg } from "./dom.js";
import { filling, outline, pen, placesOf, through } from "./marks.js";

/** @import { Figure } from "./figure.js" */
/** @import { Mark, Space } from "./types.js" */

/** @typedef {(frame: number) => void} Mover */
const FRESH_FRAMES = 40; // of a trail, which are drawn strongly

/** @param {Space} space */
function overTheAxes({ box }) {
  return `left: ${box.left}px; top: ${box.top}px; width: ${box.width}px; height: ${box.height}px`;
}

/** @type {Record<string, (mark: Mark, space: Space, group: SVGElement, figure: Figure) => Mover>} */
export const MOVING_MARKS = {
  Strokes(mark, { place }, group) {
    const line = svg("path", {
      class: mark.colour.startsWith("#") ? "rk-stroke rk-own-colour" : "rk-stroke",
      style: `--colour: ${colour(mark.colour)}`,
      "stroke-width": place(mark.width, 0)[0] - place(0, 0)[0],
      "stroke-linecap": mark.round ? "round" : "butt",
    });
    group.append(line);
    return (frame) => {
      const at = Math.min(4 * frame, mark.ends.length - 4);
      const [start, end] = [at, at + 2].map((k) => place(mark.ends[k], mark.ends[k + 1]));
      line.setAttribute("d", `M${start}L${end}`);
    };
  },
  Trail(mark, space, group) {
    const points = placesOf(mark, space);
    const joined = (/** @type {number} */ k) =>
      typeof mark.joined === "boolean" ? mark.joined : mark.joined[k];
    const [past] = pen({ ...mark, edge: "", width: 1.2 }, "", space.unit);
    const [fresh] = pen({ ...mark, edge: "", width: 1.8 }, "", space.unit);
    const head = svg("path", { style: filling(mark, 2 * space.unit), class: "rk-head" });
    group.append(dress(past, { opacity: 0.55 }), fresh, head);
    return (frame) => {
      const last = Math.min(frame, points.length - 1);
      const first = Math.max(0, last - (mark.length ?? FRESH_FRAMES));
      if (!mark.length) past.setAttribute("d", through(points.slice(0, last + 1), joined));
      const d = through(points.slice(first, last + 1), (k) => joined(first + k));
      fresh.setAttribute("d", d);
      head.setAttribute("d", outline("●", points[last], Number(mark.size) * space.unit));
    };
  },
  Banner(mark, space, _group, { plot, subtitle }) {
    const style = `--colour: ${colour(mark.colour)}`;
    const border = html("div", { class: "rk-border", style: `${overTheAxes(space)}; ${style}` });
    const words = html("span", { class: "rk-banner", style }, String(mark.text));
    plot.append(border);
    subtitle.replaceChildren(words);
    return (frame) => {
      border.style.visibility = words.style.visibility = frame < mark.frame ? "hidden" : "";
    };
  },
  Film(mark, space, _group, { plot }) {
    const canvas = html("canvas", { class: "rk-film", style: overTheAxes(space) });
    const frames = Array.from(mark.frames);
    let shown = -1;
    plot.prepend(canvas);
    return async (frame) => {
      const wanted = frames.findLastIndex((first) => first <= frame);
      if (wanted === shown) return;
      shown = wanted;
      const picture = await createImageBitmap(new Blob([mark.pictures[wanted]]));
      // Pictures may finish decoding out of order.
      if (wanted === shown) {
        dress(canvas, { width: picture.width, height: picture.height });
        canvas.getContext("2d")?.drawImage(picture, 0, 0);
      }
      picture.close();
    };
  },
};
