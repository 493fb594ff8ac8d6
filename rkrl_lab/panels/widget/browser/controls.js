// A panel's controls and buttons, in their rows. widget.js puts those rows round the charts.

import { html, setChildren, setText } from "./dom.js";
import { makeInput } from "./inputs.js";

/** @import { Input } from "./inputs.js" */
/** @import { Link } from "./link.js" */
/** @import { Control, Page } from "./types.js" */

const PLACES = ["top", "main", "tabs", "view", "more"]; // see widget/controls.py

export class Controls {
  /** @type {Page | undefined} The one that the rows were last arranged for. */
  page;
  /** @type {Map<string, Input & {description: string}>} By the control's key. */
  inputs = new Map();
  /** @type {Map<string, HTMLButtonElement>} By name. */
  buttons = new Map();
  /** @type {Record<string, HTMLElement>} By place. */
  rows = {};
  topButtons = html("div", { class: "rk-row rk-buttons" });
  bottomButtons = html("div", { class: "rk-row rk-buttons" });
  moreButton = html("button", { class: "rk-unfold", "aria-expanded": "false" }, "More settings");
  fullScreenButton = html("button", { title: "Fill the screen, with large text." }, "Full screen");

  /**
   * @param {Link} link
   * @param {HTMLElement} panel
   * @param {() => object} onShow Says what is on show, for a button that saves it.
   */
  constructor(link, panel, onShow) {
    this.link = link;
    this.panel = panel;
    this.onShow = onShow;
    for (const place of PLACES) this.rows[place] = html("div", { class: `rk-row rk-${place}` });

    const { more } = this.rows;
    more.hidden = true;
    this.moreButton.onclick = () => {
      more.hidden = !more.hidden;
      this.moreButton.ariaExpanded = String(!more.hidden);
      if (!more.hidden) more.scrollIntoView({ block: "nearest" });
    };
    this.fullScreenButton.hidden = !document.fullscreenEnabled;
    this.fullScreenButton.onclick = () =>
      document.fullscreenElement ? document.exitFullscreen() : panel.requestFullscreen();
  }

  update() {
    const { link } = this;
    const { page, wanted } = link;
    const isNewPage = page !== this.page;
    this.page = page;
    const focused = document.activeElement;
    const focusedKey = focused?.closest("[data-control]")?.getAttribute("data-control");
    const hadFocus = this.panel.contains(focused);

    for (const control of page.controls) {
      // Each answer from the kernel shows every value again, which undoes a move that it refused.
      if (isNewPage || control.key in wanted) this.inputFor(control).show(link.value(control.key));
    }
    for (const row of [...Object.values(this.rows), this.topButtons, this.bottomButtons]) {
      row.inert = link.isKernelGone;
    }
    if (!isNewPage) return;
    this.arrangeInputs(page.controls);
    this.arrangeButtons(page);
    if (hadFocus) this.restoreFocus(focused, focusedKey ?? "");
  }

  /**
   * Return a control's input. It is made again if anything but its value has changed.
   * @param {Control} control
   */
  inputFor(control) {
    const { key } = control;
    const description = JSON.stringify({ ...control, value: null, in_view: null });
    const existing = this.inputs.get(key);
    if (existing?.description === description) return existing;

    const input = {
      ...makeInput(control, (value) => this.link.set({ [key]: value })),
      description,
    };
    const isMainSlider = key === this.link.page.mainSlider && control.kind === "Slider";
    input.element.classList.add("rk-control");
    input.element.classList.toggle("rk-main-slider", isMainSlider);
    input.element.dataset.control = key;
    this.inputs.set(key, input);
    return input;
  }

  /** @param {Control[]} controls */
  arrangeInputs(controls) {
    const visible = controls.filter((control) => control.place !== "hidden" && control.in_view);
    const elements = new Map(visible.map((each) => [each.key, this.inputFor(each).element]));

    // A slider's menu stands inside it, in place of its name.
    /** @type {string[]} */
    const menusInSliders = [];
    for (const { key, menu } of visible) {
      const menuElement = elements.get(menu);
      if (!menuElement) continue;
      menusInSliders.push(menu);
      const name = elements.get(key)?.firstElementChild;
      if (name !== menuElement) name?.replaceWith(menuElement);
    }
    for (const place of PLACES) {
      const here = visible.filter((each) => each.place === place);
      const keys = here.map((each) => each.key).filter((key) => !menusInSliders.includes(key));
      setChildren(
        this.rows[place],
        keys.flatMap((key) => elements.get(key) ?? []),
      );
    }
    this.moreButton.hidden = this.rows.more.children.length === 0;
  }

  /** @param {Page} page */
  arrangeButtons({ buttons, drawers, drawer, job }) {
    const top = [];
    const bottom = [];
    for (const name of drawers) {
      const button = this.buttonFor(name);
      const isOpen = drawer.name === name;
      setText(button, name);
      button.ariaPressed = String(isOpen);
      button.onclick = () => this.link.request({ drawer: isOpen ? "" : name });
      bottom.push(button);
    }
    for (const { name, hint, place, enabled } of buttons) {
      const button = this.buttonFor(name);
      setText(button, job?.name === name ? "Stop" : name);
      button.title = hint;
      button.ariaDisabled = String(!enabled); // unlike `disabled`, this lets it keep the focus
      button.onclick = () => {
        if (enabled) this.link.request({ press: name, onShow: this.onShow() });
      };
      if (place === "top") top.push(button);
      else bottom.push(button);
    }
    setChildren(this.topButtons, [...top, this.fullScreenButton]);
    setChildren(this.bottomButtons, bottom);
  }

  /** @param {string} name */
  buttonFor(name) {
    const button = this.buttons.get(name) ?? html("button");
    this.buttons.set(name, button);
    return button;
  }

  /**
   * If the input that had the focus was moved or made again, give the focus back.
   * @param {Element | null} focused
   * @param {string} key Of its control.
   */
  restoreFocus(focused, key) {
    if (document.activeElement === focused) return;
    const candidates = this.inputs.get(key)?.element.querySelectorAll("input, select, button");
    const successor = [...(candidates ?? [])].find((each) => each.ariaLabel === focused?.ariaLabel);
    const isUsable = successor instanceof HTMLElement && successor.isConnected;
    (isUsable ? successor : this.panel).focus({ preventScroll: true });
  }
}
