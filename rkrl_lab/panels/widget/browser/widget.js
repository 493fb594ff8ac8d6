// The widget: a desk of controls, a stage of charts, and the words under them.

import { Desk } from "./toolbar.js";
import { html, look, write } from "./dom.js";
import { Link } from "./link.js";
import { Player } from "./player.js";
import { Stage } from "./grid.js";

/** @import { Model } from "./types.js" */

/**
 * Keys stay in the panel, since the notebook would read x as "cut the cell". JupyterLab listens
 * after the panel does. Notebook 7 listens before, but heeds a flag on the focused element.
 * @param {HTMLElement} panel @param {Stage} stage @param {AbortSignal} signal
 */
function keepKeys(panel, stage, signal) {
  /** @param {KeyboardEvent} event */
  const isOurs = ({ key, ctrlKey, metaKey, shiftKey }) =>
    key === "Escape"
      ? Boolean(stage.enlarged)
      : !(ctrlKey || metaKey || (shiftKey && key === "Enter"));
  /** @param {KeyboardEvent} event */
  const flag = (event) => {
    if (event.target instanceof Element && panel.contains(event.target)) {
      event.target.toggleAttribute("data-lm-suppress-shortcuts", isOurs(event));
    }
  };
  window.addEventListener("keydown", flag, { capture: true, signal });
  panel.addEventListener("keydown", (event) => {
    if (isOurs(event)) event.stopPropagation();
    if (event.key === "Escape") stage.enlarge(undefined);
  });
}

/** A text that slides over the charts, such as Code. @param {Link} link */
function makeDrawer(link) {
  const text = html("pre", { tabindex: 0 });
  const [copy, close] = [html("button", {}, "Copy"), html("button", {}, "Close")];
  copy.onclick = () => {
    getSelection()?.selectAllChildren(text);
    navigator.clipboard?.writeText(link.page.drawer.text);
  };
  close.onclick = () => link.ask({ drawer: "" });
  const element = html("div", { class: "rk-drawer" }, text, copy, close);
  const update = () => {
    element.hidden = !link.page.drawer.text;
    write(text, link.page.drawer.text);
  };
  return { element, update };
}

/** @param {Link} link @param {HTMLElement} el */
function renderPanel(link, el) {
  const panel = html("div", { class: "rkrl-panel", role: "group", "aria-label": link.page.title });
  const [desk, stage, drawer] = [new Desk(link, panel), new Stage(link), makeDrawer(link)];
  const player = new Player((frame) => {
    for (const figure of stage.figures.values()) figure.showFrame(frame);
  });
  const status = html("div", { class: "rk-status", role: "status" });
  const alert = html("div", { class: "rk-alert", role: "alert" });
  const [caption, note, warning] = ["caption", "note", "warning"].map((kind) =>
    html("div", { class: `rk-${kind}` }),
  );
  stage.element.append(drawer.element, html("div", { class: "rk-notices" }, alert, status));
  const words = html(
    "div",
    { class: "rk-words" },
    html("div", { class: "rk-line" }, player.element, caption),
    note,
    warning,
  );
  panel.append(desk.element, stage.element, words);
  el.append(panel);
  const removal = new AbortController();
  keepKeys(panel, stage, removal.signal);

  const showStatus = () => {
    write(status, link.status());
    const frames = String(link.family === link.page.ahead.family ? link.frames.size : 0);
    if (panel.dataset.frames !== frames) panel.dataset.frames = frames;
  };
  const update = () => {
    const { page } = link;
    const stale = Boolean(page.error) || link.isAhead;
    desk.update();
    stage.update();
    drawer.update();
    player.update(stale ? null : page.playback);
    write(alert, page.complaint || page.error);
    write(caption, page.error ? "" : page.caption);
    write(note, page.error ? "" : page.note);
    write(warning, page.error ? "" : page.warning);
    words.classList.toggle("rk-stale", stale);
    desk.element.inert = link.gone;
    panel.dataset.state = link.waiting ? "waiting" : page.busy ? "working" : "ready";
    showStatus();
  };
  const sight = new IntersectionObserver((entries) => {
    entries.at(-1)?.isIntersecting ? link.watchers.add(panel) : link.watchers.delete(panel);
    link.turns.next();
  });
  const clock = setInterval(showStatus, 200);
  sight.observe(panel);
  link.views.add(update);
  update();
  return () => {
    removal.abort();
    clearInterval(clock);
    player.pause();
    sight.disconnect();
    stage.sizes.disconnect();
    link.views.delete(update);
    link.watchers.delete(panel);
  };
}

export default () => {
  /** @type {Link} */
  let link;
  return {
    /** @param {{model: Model}} widget */
    initialize({ model }) {
      Object.assign(look, JSON.parse(model.get("_look")));
      link = new Link(model);
      return () => link.lose();
    },
    /** @param {{el: HTMLElement}} view */
    render: ({ el }) => renderPanel(link, el),
  };
};
