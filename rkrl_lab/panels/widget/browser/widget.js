// The whole panel: its words, its controls and its grid of charts. Start reading here.

import { Controls } from "./controls.js";
import { html } from "./dom.js";
import { ChartGrid } from "./grid.js";
import { keepKeysInPanel } from "./keyboard.js";
import { Link } from "./link.js";
import { Player } from "./player.js";
import { Drawer, Words } from "./words.js";

/** @import { Model } from "./types.js" */

const STATUS_INTERVAL_MS = 200;

export class PanelView {
  element = html("div", { class: "rkrl-panel", role: "group", tabindex: -1 });
  rowsWithPlayer = ""; // the layout of the charts when there was last something to play

  /** @param {Link} link */
  constructor(link) {
    this.link = link;
    this.grid = new ChartGrid(link);
    this.words = new Words(link);
    this.drawer = new Drawer(link, this.element);
    this.player = new Player((frame) => {
      for (const figure of this.grid.figures.values()) figure.showFrame(frame);
    });
    const onShow = () => ({ charts: this.grid.enlarged, frame: this.player.pausedFrame });
    this.controls = new Controls(link, this.element, onShow);
    this.assemble();
  }

  assemble() {
    const { controls, words, grid } = this;
    const { rows } = controls;
    grid.element.append(this.drawer.element, words.notices);
    // The stage holds the main sliders and the charts, and always fits the window. What lies
    // outside it, such as More settings, may grow without shrinking the charts.
    const stage = html(
      "div",
      { class: "rk-stage" },
      rows.main,
      rows.tabs,
      words.guide,
      grid.element,
      html("div", { class: "rk-under-charts" }, this.player.element, rows.view),
    );
    this.element.append(
      html("div", { class: "rk-header" }, controls.topButtons, rows.top, words.intro, words.story),
      stage,
      html("div", { class: "rk-result" }, words.caption, words.warning),
      html("div", { class: "rk-footer" }, controls.moreButton, controls.bottomButtons),
      rows.more,
    );
  }

  /**
   * Put the panel in the page, and return the function that takes it out again.
   * @param {HTMLElement} parent
   */
  mount(parent) {
    const { link, element } = this;
    parent.append(element);
    const listeners = new AbortController();
    keepKeysInPanel(element, () => this.escapeAction(), listeners.signal);
    element.addEventListener("pointerdown", (event) => {
      if (event.pointerType === "touch") this.grid.clearHover(); // the tip of the last tap
    });

    const sightObserver = new IntersectionObserver((entries) => {
      if (entries.at(-1)?.isIntersecting) link.viewsInSight.add(element);
      else link.viewsInSight.delete(element);
      link.background.askIfDue();
    });
    sightObserver.observe(element);
    const statusTimer = setInterval(() => this.updateStatus(), STATUS_INTERVAL_MS);
    const detach = link.attach(() => this.update());

    return () => {
      listeners.abort();
      clearInterval(statusTimer);
      this.player.pause();
      this.grid.resizeObserver.disconnect();
      sightObserver.disconnect();
      link.viewsInSight.delete(element);
      detach();
    };
  }

  /** Return what Escape would undo: first a drawer, then an enlarged chart, then full screen. */
  escapeAction() {
    if (this.drawer.isOpen && !this.link.isKernelGone) return () => this.drawer.close();
    if (this.grid.enlarged.length > 0) return () => this.grid.enlarge([]);
    if (this.element.matches(":fullscreen")) return () => document.exitFullscreen();
    return null;
  }

  update() {
    const { link, element } = this;
    const { page } = link;
    element.ariaLabel = page.title;
    this.controls.update();
    this.grid.update();
    this.drawer.update();
    this.words.update();

    // While new episodes are being worked out, the player keeps its place.
    const playback = link.pictureWith("playback")?.playback ?? null;
    const rows = JSON.stringify(page.rows);
    if (playback) this.rowsWithPlayer = rows;
    this.player.update(playback, rows === this.rowsWithPlayer);

    // Tests and benchmarks wait for this attribute.
    if (link.isWaiting) element.dataset.state = "waiting";
    else element.dataset.state = page.busy ? "working" : "ready";
    this.updateStatus();
  }

  updateStatus() {
    this.words.updateStatus();
    const previews = String(this.link.store.pictures.size); // for tests, too
    if (this.element.dataset.previews !== previews) this.element.dataset.previews = previews;
  }
}

/** What anywidget calls: `initialize` once for the widget, and `render` for each place it shows. */
export default () => {
  /** @type {Link} */
  let link;
  return {
    /** @param {{model: Model}} widget */
    initialize({ model }) {
      link = new Link(model);
      return () => link.loseKernel();
    },
    /** @param {{el: HTMLElement}} view */
    render: ({ el }) => new PanelView(link).mount(el),
  };
};
