// The input for each kind of control.

import { cssColour, html, setText } from "./dom.js";
import { nearestIndex } from "./numbers.js";

/** @import { Control, Value } from "./types.js" */

/**
 * An input's element, and the function that makes it show a value.
 * @typedef {{element: HTMLElement, show: (value: Value) => void}} Input
 * @typedef {(value: Value) => void} SetValue Passes on a value that the user has chosen.
 */

/** A box for typing, which is as wide as its text. */
class TextBox {
  element = html("input", { type: "text", spellcheck: "false", autocomplete: "off" });
  shownText = "";
  isEdited = false;

  /**
   * @param {string} label
   * @param {(text: string) => void} submit Called on Enter, or on leaving a box that was edited.
   */
  constructor(label, submit) {
    const { element } = this;
    const finishEditing = () => {
      if (!this.isEdited) return;
      this.isEdited = false;
      submit(element.value);
    };
    element.ariaLabel = label;
    element.oninput = () => {
      this.isEdited = true;
      this.fitWidth();
    };
    // The "change" event would not do: it never comes if the same text is typed again.
    element.onblur = finishEditing;
    element.onkeydown = (event) => {
      if (event.key === "Enter") finishEditing();
    };
  }

  /**
   * Show a text. What the user is typing is left alone, unless the value has really changed.
   * @param {string} text
   */
  show(text) {
    if (this.isEdited && text === this.shownText) return;
    this.isEdited = false;
    this.shownText = text;
    if (this.element.value === text) return;
    this.element.value = text;
    this.fitWidth();
  }

  fitWidth() {
    this.element.style.setProperty("--letters", String(this.element.value.length));
  }
}

/**
 * Put a control's inputs between its name and its hint.
 * @param {Control} control
 * @param {(Node | string)[]} inputs
 */
function withNameAndHint({ kind, name, hint }, ...inputs) {
  const tag = kind === "Choice" ? "label" : "div";
  const attributes = { class: `rk-${kind.toLowerCase()}`, title: kind === "Slider" ? "" : hint };
  const nameElement = html("span", { class: "rk-name" }, name);
  return html(tag, attributes, nameElement, ...inputs, html("small", {}, hint));
}

/**
 * @param {Control} control
 * @param {SetValue} set
 * @returns {Input}
 */
function sliderInput(control, set) {
  const { name, stops, texts, live } = control;
  // The range's own value is the number of a stop.
  const range = html("input", { type: "range", max: stops.length - 1, "aria-label": name });
  range.style.setProperty("--accent", cssColour(control.colour));
  const box = new TextBox(`${name}, typed`, (text) => {
    const number = Number(text.replace("−", "-"));
    const isNumber = text.trim() !== "" && Number.isFinite(number);
    set(isNumber ? number : text); // the kernel explains what is wrong with other text
  });
  box.element.disabled = texts.length > 0;
  let panelValue = NaN; // what the panel holds, which during a drag may differ from the thumb
  let isDragging = false;

  /** @param {number} value */
  const display = (value) => {
    const stop = nearestIndex(stops, value);
    const rounded = Number.isInteger(value) ? value : Number(value.toPrecision(4));
    const text = texts[stop] ?? String(rounded);
    range.value = String(stop);
    range.ariaValueText = text;
    range.style.setProperty("--filled", `${(100 * stop) / (stops.length - 1)}%`);
    box.show(text);
  };
  range.oninput = () => {
    const value = stops[range.valueAsNumber];
    display(value);
    if (live || !isDragging) set(value);
  };
  // The "change" event would not do: it never comes if a drag ends where it began.
  range.onpointerdown = () => {
    isDragging = true;
    const listeners = new AbortController();
    const endDrag = () => {
      listeners.abort();
      isDragging = false;
      const hasMoved = range.valueAsNumber !== nearestIndex(stops, panelValue);
      if (hasMoved && !live) set(stops[range.valueAsNumber]);
      else display(panelValue);
    };
    window.addEventListener("pointerup", endDrag, { capture: true, signal: listeners.signal });
    window.addEventListener("pointercancel", endDrag, { capture: true, signal: listeners.signal });
  };

  return {
    element: withNameAndHint(control, box.element, range),
    show(value) {
      if (typeof value !== "number") return; // text that the kernel is about to refuse
      panelValue = value;
      if (!isDragging) display(value);
    },
  };
}

/**
 * @param {Control} control
 * @param {SetValue} set
 * @returns {Input}
 */
function menuInput(control, set) {
  const menu = html("select", { "aria-label": control.name });
  for (const [value, text] of control.options.entries()) {
    if (text !== null) menu.append(html("option", { value }, text)); // a saved page lacks some
  }
  menu.onchange = () => set(Number(menu.value));
  return {
    element: withNameAndHint(control, menu),
    show(value) {
      menu.value = String(value);
    },
  };
}

/**
 * A row of tabs. The Tab key reaches only the chosen one, and the arrow keys move between them.
 * @param {Control} control
 * @param {SetValue} set
 * @returns {Input}
 */
function tabsInput(control, set) {
  /** @type {HTMLButtonElement[]} */
  const tabs = [];
  for (const [value, text] of control.options.entries()) {
    if (text === null) continue;
    const tab = html("button", { role: "tab", value }, text);
    tab.onclick = () => set(value);
    tab.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step) return;
      const neighbour = tabs[(tabs.indexOf(tab) + step + tabs.length) % tabs.length];
      neighbour.focus();
      neighbour.click();
    };
    tabs.push(tab);
  }
  return {
    element: html("div", { role: "tablist", "aria-label": control.name }, ...tabs),
    show(value) {
      for (const tab of tabs) {
        const isChosen = tab.value === String(value);
        tab.ariaSelected = String(isChosen);
        tab.tabIndex = isChosen ? 0 : -1;
      }
    },
  };
}

/**
 * One box for each named part, or else one box for all the numbers with commas between them.
 * @param {Control} control
 * @param {SetValue} set
 * @returns {Input}
 */
function numbersInput(control, set) {
  const { name, parts } = control;
  const hasParts = parts.length > 0;
  const submit = () => {
    const texts = boxes.map((box) => box.element.value);
    set(hasParts ? texts : texts[0]);
  };
  const boxNames = hasParts ? parts.map((part) => `${name}: ${part}`) : [name];
  const boxes = boxNames.map((boxName) => new TextBox(boxName, submit));
  const labels = boxes.map((box, index) =>
    html("label", {}, html("span", {}, parts[index] ?? ""), box.element),
  );
  return {
    element: withNameAndHint(control, ...labels),
    show(value) {
      if (typeof value !== "string") return; // the boxes' own texts, on their way to the kernel
      const texts = hasParts ? value.split(",") : [value];
      for (const [index, box] of boxes.entries()) box.show(texts[index].trim());
    },
  };
}

/**
 * @param {Control} control
 * @param {SetValue} set
 * @returns {Input}
 */
function toggleInput({ name, hint }, set) {
  const button = html("button", { title: hint }, name);
  button.onclick = () => set(button.ariaPressed !== "true");
  return {
    element: html("div", {}, button),
    show(value) {
      button.ariaPressed = String(value);
    },
  };
}

/**
 * @param {Control} control
 * @returns {Input}
 */
function fixedText(control) {
  const text = html("span");
  return {
    element: withNameAndHint(control, " ", text),
    show: (value) => setText(text, String(value)),
  };
}

/**
 * @param {Control} control
 * @param {SetValue} set
 * @returns {Input}
 */
export function makeInput(control, set) {
  switch (control.kind) {
    case "Slider":
      return sliderInput(control, set);
    case "Choice":
      return control.place === "tabs" ? tabsInput(control, set) : menuInput(control, set);
    case "Numbers":
      return numbersInput(control, set);
    case "Toggle":
      return toggleInput(control, set);
    default:
      return fixedText(control);
  }
}
