// The marks that move. Each one adds its elements, and returns a function that shows a frame.

import { cssColour, html, setUp, svg } from "./dom.js";
import { fillStyle, screenPoints, strokeElement } from "./marks.js";
import { linePath, symbolPath } from "./paths.js";

/** @import { Figure } from "./figure.js" */
/** @import { Mark, Projection } from "./types.js" */

/** @typedef {(frame: number) => void} ShowFrame */

const RECENT_FRAMES = 40; // the part of a trail that is drawn more strongly than the rest

/** @type {Record<string, (mark: Mark, projection: Projection, group: SVGElement, figure: Figure) => ShowFrame>} */
export const MOVING_MARKS = {
  MovingLine(mark, { toScreen }, group) {
    const hasOwnColour = mark.colour.startsWith("#");
    const line = svg("path", {
      class: hasOwnColour ? "rk-stroke rk-own-colour" : "rk-stroke",
      style: `--colour: ${cssColour(mark.colour)}`,
      "stroke-width": toScreen(mark.width, 0)[0] - toScreen(0, 0)[0],
      "stroke-linecap": mark.round ? "round" : "butt",
    });
    group.append(line);
    const { ends } = mark; // x0, y0, x1 and y1 of each frame in turn
    return (frame) => {
      const first = Math.min(4 * frame, ends.length - 4);
      const start = toScreen(ends[first], ends[first + 1]);
      const end = toScreen(ends[first + 2], ends[first + 3]);
      line.setAttribute("d", `M${start}L${end}`);
    };
  },

  Trail(mark, projection, group) {
    const { unit } = projection;
    const { joined } = mark;
    const points = screenPoints(mark, projection);
    const isJoined = (/** @type {number} */ index) =>
      typeof joined === "boolean" ? joined : Boolean(joined[index]);
    const whole = strokeElement("", mark.colour, mark.width * unit);
    const recent = strokeElement("", mark.colour, mark.width * unit);
    const head = svg("path", { style: fillStyle(mark, 3 * unit), class: "rk-head" });
    group.append(setUp(whole, { opacity: mark.past_alpha }), recent, head);

    return (frame) => {
      const last = Math.min(frame, points.length - 1);
      const first = Math.max(0, last - (mark.length ?? RECENT_FRAMES));
      const recentPoints = points.slice(first, last + 1);
      const recentPath = linePath(recentPoints, (index) => isJoined(first + index));
      recent.setAttribute("d", recentPath);
      if (!mark.length) whole.setAttribute("d", linePath(points.slice(0, last + 1), isJoined));
      head.setAttribute("d", symbolPath("●", points[last], Number(mark.size) * unit));
    };
  },

  TimedDots(mark, projection, group) {
    const size = Number(mark.size) * projection.unit;
    const paths = screenPoints(mark, projection).map((point) => symbolPath("●", point, size));
    const dots = svg("path", { style: fillStyle(mark, 1.5 * projection.unit) });
    group.append(dots);
    return (frame) => {
      const appeared = paths.filter((_, index) => mark.frames[index] <= frame);
      dots.setAttribute("d", appeared.join(""));
    };
  },

  Banner(mark, _projection, _group, figure) {
    const style = `--colour: ${cssColour(mark.colour)}`;
    const banner = html("span", { class: "rk-banner", style }, String(mark.text));
    figure.subtitle.replaceChildren(banner);
    return (frame) => {
      banner.style.visibility = frame < mark.frame ? "hidden" : "";
    };
  },

  Film(mark, { box }, _group, figure) {
    const canvas = html("canvas", { class: "rk-film" });
    canvas.style.cssText = `left: ${box.left}px; top: ${box.top}px;
      width: ${box.width}px; height: ${box.height}px`;
    figure.plot.prepend(canvas);
    const firstFrames = Array.from(mark.frames);
    let wanted = -1;

    return async (frame) => {
      const index = firstFrames.findLastIndex((first) => first <= frame);
      if (index === wanted) return;
      wanted = index;
      const picture = await createImageBitmap(new Blob([mark.pictures[index]]));
      // Another picture may have been asked for while this one was being decoded.
      if (index === wanted) {
        setUp(canvas, { width: picture.width, height: picture.height });
        canvas.getContext("2d")?.drawImage(picture, 0, 0);
      }
      picture.close();
    };
  },
};
