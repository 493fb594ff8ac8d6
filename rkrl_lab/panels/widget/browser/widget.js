// The widget: a toolbar, a grid of charts, and the words under them.

import { html, write } from "./dom.js";
import { Grid } from "./grid.js";
import { Link } from "./link.js";
import { Player } from "./player.js";
import { Toolbar } from "./toolbar.js";

/** @import { Model } from "./types.js" */

/**
 * Keys stay in the panel, since the notebook would read x as "cut the cell". JupyterLab listens
 * after the panel does. Notebook 7 listens before, but heeds a flag on the focused element.
 * @param {HTMLElement} panel @param {Grid} grid @param {AbortSignal} signal
 */
function keepKeys(panel, grid, signal) {
  /** @param {KeyboardEvent} event */
  const isOurs = ({ key, ctrlKey, metaKey, shiftKey }) =>
    key === "Escape"
      ? Boolean(grid.enlarged || panel.matches(":fullscreen"))
      : !(ctrlKey || metaKey || (shiftKey && key === "Enter"));
  /** @param {KeyboardEvent} event */
  const flag = (event) => {
    if (event.target instanceof Element && panel.contains(event.target)) {
      event.target.toggleAttribute("data-lm-suppress-shortcuts", isOurs(event));
    }
  };
  window.addEventListener("keydown", flag, { capture: true, signal });
  panel.addEventListener("keydown", (event) => {
    if (!isOurs(event)) return;
    event.stopPropagation();
    if (event.key === "Escape") grid.enlarged ? grid.enlarge(undefined) : document.exitFullscreen();
  });
  // A click gives no focus to a chart, nor in Safari to a button.
  panel.addEventListener("pointerup", () => {
    if (!panel.contains(document.activeElement)) panel.focus({ preventScroll: true });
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
export function renderPanel(link, el) {
  const panel = html("div", { class: "rkrl-panel", role: "group", "aria-label": link.page.title });
  panel.tabIndex = -1;
  const [grid, drawer] = [new Grid(link), makeDrawer(link)];
  const player = new Player((frame) => {
    for (const figure of grid.figures.values()) figure.showFrame(frame);
  });
  const toolbar = new Toolbar(link, panel, () => ({
    charts: grid.enlargedCharts(),
    frame: player.pausedFrame(),
  }));
  const status = html("div", { class: "rk-status", role: "status" });
  const alert = html("div", { class: "rk-alert", role: "alert" });
  const caption = html("div", { class: "rk-caption" });
  const note = html("div", { class: "rk-note" });
  const warning = html("div", { class: "rk-warning" });
  grid.element.append(drawer.element, html("div", { class: "rk-notices" }, alert, status));
  const line = html("div", { class: "rk-line" }, player.element, caption);
  const words = html("div", { class: "rk-words" }, line, note, warning);
  panel.append(toolbar.element, grid.element, words);
  el.append(panel);
  const removal = new AbortController();
  keepKeys(panel, grid, removal.signal);
  panel.addEventListener("pointerdown", (event) => event.pointerType === "touch" && grid.leave());

  const showStatus = () => {
    write(status, link.status());
    const previews = String(link.store.pictures.size);
    if (panel.dataset.previews !== previews) panel.dataset.previews = previews;
  };
  const update = () => {
    const { page } = link;
    const stale = Boolean(page.error || link.preview);
    toolbar.update();
    grid.update();
    drawer.update();
    player.update(stale ? null : page.playback);
    write(alert, page.complaint || page.error);
    write(caption, page.error ? "" : page.caption);
    write(note, page.error ? "" : page.note);
    write(warning, page.error ? "" : page.warning);
    words.classList.toggle("rk-stale", stale);
    toolbar.element.inert = link.gone;
    panel.dataset.state = link.waiting ? "waiting" : page.busy ? "working" : "ready";
    showStatus();
  };
  const sight = new IntersectionObserver((entries) => {
    entries.at(-1)?.isIntersecting ? link.watchers.add(panel) : link.watchers.delete(panel);
    link.background.next();
  });
  const clock = setInterval(showStatus, 200);
  sight.observe(panel);
  const detach = link.attach(update);
  return () => {
    removal.abort();
    clearInterval(clock);
    player.pause();
    sight.disconnect();
    grid.sizes.disconnect();
    detach();
    link.watchers.delete(panel);
  };
}

export default () => {
  /** @type {Link} */
  let link;
  return {
    /** @param {{model: Model}} widget */
    initialize({ model }) {
      link = new Link(model);
      return () => link.lose();
    },
    /** @param {{el: HTMLElement}} view */
    render: ({ el }) => renderPanel(link, el),
  };
};
