// Making elements. Text only ever enters as text nodes and attributes.

/** @import { Look } from "./types.js" */
/** @typedef {Record<string, string | number | undefined>} Attributes */

/** @type {Look} Filled in by encoding.py. */
export const look = { roles: {}, shapes: {}, colourMap: [] };

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {(Node | string)[]} children
 */
export function dress(element, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Attributes} attributes @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return dress(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag @param {Attributes} attributes @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A role's colour in the present theme. @param {string} name */
export function colour(name) {
  return name in look.roles ? `var(--rk-${name}, ${look.roles[name]})` : name || "none";
}

/** Write text only if it differs, which spares a layout and keeps a selection. @param {Node} node @param {string} text */
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** A number to the first digit of `precision`. @param {number} value @param {number} precision */
export function numberText(value, precision) {
  const decimals = Math.min(20, Math.max(0, -Math.floor(Math.log10(precision || 1))));
  return value.toLocaleString("en-US", { maximumFractionDigits: decimals }).replace("-", "−");
}

/** The position of the number that is nearest. @param {number[]} numbers @param {number} value */
export function nearestStop(numbers, value) {
  const gaps = numbers.map((number) => Math.abs(number - value));
  return gaps.indexOf(Math.min(...gaps));
}

const ruler = /** @type {CanvasRenderingContext2D} */ (html("canvas").getContext("2d"));

/** The widest of some texts, in pixels. @param {string[]} texts @param {string} font */
export function textWidth(texts, font) {
  ruler.font = font;
  return Math.max(0, ...texts.map((text) => ruler.measureText(text).width));
}
