// The controls and buttons, in their rows above the charts.

import { html, write } from "./dom.js";
import { INPUTS } from "./inputs.js";

/** @import { Input } from "./inputs.js" */
/** @import { Page } from "./types.js" */
/** @import { Link } from "./link.js" */

/** Make these the children, without moving one that has the focus. @param {Element} parent @param {Element[]} children */
function fill(parent, children) {
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, k) => {
    if (parent.children[k] !== child) parent.insertBefore(child, parent.children[k] ?? null);
  });
}

export class Toolbar {
  /** @type {Page | undefined} */ page;
  /** @type {Map<string, Input & {made: string}>} */ inputs = new Map();
  /** @type {HTMLButtonElement[]} */ buttons = [];
  /** @type {Record<string, HTMLElement>} */ rows = {};

  /** @param {Link} link @param {HTMLElement} panel @param {() => object} view What is on show. */
  constructor(link, panel, view) {
    this.link = link;
    this.view = view;
    for (const place of ["top", "main", "more", "view", "buttons"]) {
      this.rows[place] = html("div", { class: `rk-row rk-${place}` });
    }
    const { top, main, more, buttons } = this.rows;
    more.hidden = true;
    this.unfold = html("button", { class: "rk-unfold", "aria-expanded": "false" }, "More settings");
    this.unfold.onclick = () => {
      this.unfold.ariaExpanded = String(more.hidden);
      more.hidden = !more.hidden;
    };
    this.fullScreen = html("button", { title: "Fill the screen, with large text." }, "Full screen");
    this.fullScreen.hidden = !document.fullscreenEnabled;
    this.fullScreen.onclick = () =>
      document.fullscreenElement ? document.exitFullscreen() : panel.requestFullscreen();
    const bar = html("div", { class: "rk-bar" }, top, this.unfold, buttons);
    this.element = html("div", { class: "rk-toolbar" }, bar, main, more, this.rows.view);
  }

  update() {
    const { link } = this;
    const [{ controls }, { wanted }, focused] = [link.page, link, document.activeElement];
    const owner = this.element.contains(focused) && focused?.closest("[data-control]");
    for (const control of controls) {
      const { key, kind } = control;
      const made = JSON.stringify({ ...control, value: null });
      let input = this.inputs.get(key);
      if (input?.made !== made) {
        input = { ...INPUTS[kind](control, (value) => link.set({ [key]: value })), made };
        input.element.classList.add("rk-control");
        const leads = key === link.page.mainSlider && kind !== "Fixed";
        input.element.classList.toggle("rk-leading", leads);
        input.element.dataset.control = key;
        this.inputs.set(key, input);
      }
      // A move that the kernel refused must be undone, so each of its answers shows all again.
      if (link.page !== this.page || key in wanted) input.show(link.value(key));
    }
    if (link.page === this.page) return;
    this.page = link.page;
    const elementOf = (/** @type {string} */ key) =>
      /** @type {Input} */ (this.inputs.get(key)).element;
    const shown = controls.filter(({ place }) => place !== "hidden");
    const inSliders = shown.filter(({ menu }) => shown.some(({ key }) => key === menu));
    const menus = inSliders.map(({ menu }) => menu);
    for (const place of ["top", "main", "more", "view"]) {
      const keys = shown.filter((control) => control.place === place).map(({ key }) => key);
      fill(this.rows[place], keys.filter((key) => !menus.includes(key)).map(elementOf));
    }
    for (const { key, menu } of inSliders) {
      const label = elementOf(key).firstElementChild;
      if (label !== elementOf(menu)) label?.replaceWith(elementOf(menu));
    }
    this.unfold.hidden = !this.rows.more.children.length;
    this.updateButtons();
    if (owner && focused !== document.activeElement) {
      // Its control was made again, or moved into a slider that was.
      const { element } = this.inputs.get(owner.getAttribute("data-control") ?? "") ?? {};
      const same = [...(element?.querySelectorAll("input, select, button") ?? [])].find(
        (input) => input.ariaLabel === focused?.ariaLabel,
      );
      if (same instanceof HTMLElement) same.focus({ preventScroll: true });
    }
  }

  updateButtons() {
    const { link } = this;
    const { buttons, drawers, drawer, job } = link.page;
    const all = [...drawers.map((name) => ({ name, hint: "" })), ...buttons];
    this.buttons = all.map(({ name, hint }, k) => {
      const button = this.buttons[k] ?? html("button");
      const opens = drawers.includes(name);
      write(button, job?.name === name ? "Stop" : name);
      button.title = hint;
      button.ariaPressed = opens ? String(drawer.name === name) : null;
      button.onclick = () =>
        link.ask(
          opens ? { drawer: drawer.name === name ? "" : name } : { press: name, view: this.view() },
        );
      return button;
    });
    fill(this.rows.buttons, [...this.buttons, this.fullScreen]);
  }
}
