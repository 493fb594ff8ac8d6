// The input for each kind of control. Each gives its element, and a function that shows a value.

import { html, write } from "./dom.js";

/** @import { Control, Value } from "./types.js" */

/** @typedef {{element: HTMLElement, show: (value: Value) => void}} Input */

/** A box that is left alone while the user types in it. @param {string} label @param {(text: string) => void} enter */
function textBox(label, enter) {
  const box = html("input", {
    type: "text",
    "aria-label": label,
    spellcheck: "false",
    autocomplete: "off",
  });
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

/** @type {Record<string, (control: Control, set: (value: Value) => void) => Input>} */
export const INPUTS = {
  Slider({ name, hint, stops, texts, live }, set) {
    const range = html("input", { type: "range", max: stops.length - 1, "aria-label": name });
    const typed = textBox(`${name}, typed`, (text) => {
      const number = Number(text.replace("−", "-"));
      set(text.trim() && Number.isFinite(number) ? number : text);
    });
    typed.box.disabled = texts.length > 0;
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
    const label = html("span", { class: "rk-name" }, name);
    return {
      element: html(
        "div",
        { class: "rk-slider" },
        label,
        typed.box,
        range,
        html("small", {}, hint),
      ),
      show(value) {
        if (held || typeof value !== "number") return;
        const gaps = stops.map((stop) => Math.abs(stop - value));
        range.value = String(gaps.indexOf(Math.min(...gaps)));
        current = value;
        read(value);
      },
    };
  },
  Choice({ name, hint, options }, set) {
    const menu = html(
      "select",
      { "aria-label": name },
      ...options.flatMap((text, value) => (text === null ? [] : [html("option", { value }, text)])),
    );
    menu.onchange = () => set(Number(menu.value));
    const label = html("span", { class: "rk-name" }, name);
    return {
      element: html(
        "label",
        { class: "rk-choice", title: hint },
        label,
        menu,
        html("small", {}, hint),
      ),
      show: (value) => (menu.value = String(value)),
    };
  },
  Numbers({ name, hint, parts }, set) {
    const enter = () => set(parts.length ? boxes.map(({ box }) => box.value) : boxes[0].box.value);
    const boxes = parts.length
      ? parts.map((part) => textBox(`${name}: ${part}`, enter))
      : [textBox(name, enter)];
    const labels = boxes.map(({ box }, k) =>
      html("label", {}, html("span", {}, parts[k] ?? ""), box),
    );
    const label = html("span", { class: "rk-name" }, name);
    return {
      element: html(
        "div",
        { class: "rk-numbers", title: hint },
        label,
        ...labels,
        html("small", {}, hint),
      ),
      show(value) {
        if (typeof value !== "string") return; // as it was typed
        const texts = parts.length ? value.split(",") : [value];
        for (const [k, { show }] of boxes.entries()) show(texts[k]?.trim() ?? "");
      },
    };
  },
  Fixed({ name, hint }) {
    const [label, text] = [html("span", { class: "rk-name" }, name), html("span")];
    return {
      element: html("div", { class: "rk-fixed", title: hint }, label, " ", text),
      show: (value) => write(text, String(value)),
    };
  },
  Toggle({ name, hint }, set) {
    const button = html("button", { title: hint });
    write(button, name);
    button.onclick = () => set(button.ariaPressed !== "true");
    return {
      element: html("div", {}, button),
      show: (value) => (button.ariaPressed = String(value)),
    };
  },
};
