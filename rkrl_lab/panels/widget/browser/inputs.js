// The input for each kind of control. Each gives its element, and a function that shows a value.

import { colour, html, nearestStop, write } from "./dom.js";

/** @import { Control, Value } from "./types.js" */

/** @typedef {{element: HTMLElement, show: (value: Value) => void}} Input */

/** A box that is left alone while the user types in it. @param {string} label @param {(text: string) => void} enter */
function textBox(label, enter) {
  const box = html("input", { type: "text", spellcheck: "false", autocomplete: "off" });
  box.ariaLabel = label;
  let typing = false;
  box.oninput = () => (typing = true);
  box.onblur = () => (typing = false);
  box.onchange = () => {
    typing = false;
    enter(box.value);
  };
  /** @param {string} text */
  const show = (text) => {
    if (typing || box.value === text) return;
    box.value = text;
    box.style.setProperty("--letters", String(text.length));
  };
  return { box, show };
}

/** Inputs between their name and their hint. @param {Control} control @param {(Node | string)[]} inputs */
function labelled({ kind, name, hint }, ...inputs) {
  const parts = [html("span", { class: "rk-name" }, name), ...inputs, html("small", {}, hint)];
  const attributes = { class: `rk-${kind.toLowerCase()}`, title: kind === "Slider" ? "" : hint };
  return html(kind === "Choice" ? "label" : "div", attributes, ...parts);
}

/** @type {Record<string, (control: Control, set: (value: Value) => void) => Input>} */
export const INPUTS = {
  Slider(control, set) {
    const { name, stops, texts, live } = control;
    const range = html("input", { type: "range", max: stops.length - 1, "aria-label": name });
    const typed = textBox(`${name}, typed`, (text) => {
      const number = Number(text.replace("−", "-"));
      set(text.trim() && Number.isFinite(number) ? number : text);
    });
    typed.box.disabled = texts.length > 0;
    range.style.setProperty("--accent", colour(control.colour));
    let [held, current] = [false, NaN];
    /** @param {number} value */
    const read = (value) => {
      range.ariaValueText =
        texts[stops.indexOf(value)] ??
        String(Number.isInteger(value) ? value : +value.toPrecision(4));
      range.style.setProperty("--filled", `${(100 * Number(range.value)) / (stops.length - 1)}%`);
      typed.show(range.ariaValueText);
    };
    range.oninput = () => {
      held = !live;
      read(stops[Number(range.value)]);
      if (live) set(stops[Number(range.value)]);
    };
    range.onchange = () => {
      held = false;
      if (stops[Number(range.value)] !== current) set(stops[Number(range.value)]);
    };
    return {
      element: labelled(control, typed.box, range),
      show(value) {
        if (held || typeof value !== "number") return;
        range.value = String(nearestStop(stops, value));
        current = value;
        read(value);
      },
    };
  },
  Choice(control, set) {
    const menu = html("select", { "aria-label": control.name });
    for (const [value, text] of control.options.entries()) {
      if (text !== null) menu.append(html("option", { value }, text)); // a saved page lacks some
    }
    menu.onchange = () => set(Number(menu.value));
    return { element: labelled(control, menu), show: (value) => (menu.value = String(value)) };
  },
  Numbers(control, set) {
    const { name, parts } = control;
    const enter = () => set(parts.length ? boxes.map(({ box }) => box.value) : boxes[0].box.value);
    const names = parts.length ? parts.map((part) => `${name}: ${part}`) : [name];
    const boxes = names.map((each) => textBox(each, enter));
    const labels = boxes.map(({ box }, k) =>
      html("label", {}, html("span", {}, parts[k] ?? ""), box),
    );
    return {
      element: labelled(control, ...labels),
      show(value) {
        if (typeof value !== "string") return; // as it was typed
        const texts = parts.length ? value.split(",") : [value];
        for (const [k, { show }] of boxes.entries()) show(texts[k]?.trim() ?? "");
      },
    };
  },
  Fixed(control) {
    const text = html("span");
    return { element: labelled(control, " ", text), show: (value) => write(text, String(value)) };
  },
  Toggle({ name, hint }, set) {
    const button = html("button", { title: hint }, name);
    button.onclick = () => set(button.ariaPressed !== "true");
    return {
      element: html("div", {}, button),
      show: (value) => (button.ariaPressed = String(value)),
    };
  },
};
