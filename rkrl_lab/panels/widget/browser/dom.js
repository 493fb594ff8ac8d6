// Small helpers for making elements. Text enters the page only as text nodes and attributes, so a
// user's column name can never be read as HTML.

/** @import { Palette } from "./types.js" */
/** @typedef {Record<string, string | number | undefined>} Attributes */

/**
 * Python fills this in: see assets.py.
 * @type {Palette}
 */
export const palette = { colours: {}, shapes: {}, colourMap: [] };

/**
 * Set an element's attributes, and add children to it. An undefined attribute is left out.
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function setUp(element, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...children);
  return element;
}

/**
 * Make an HTML element.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return setUp(document.createElement(tag), attributes, children);
}

/**
 * Make an SVG element.
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return setUp(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Make these the children of `parent`. One that is already in its place keeps the focus.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function setChildren(parent, children) {
  for (const child of [...parent.children]) {
    if (!children.includes(child)) child.remove();
  }
  for (const [position, child] of children.entries()) {
    const occupant = parent.children[position] ?? null;
    if (occupant !== child) parent.insertBefore(child, occupant);
  }
}

/**
 * Write text only if it has changed, which saves a layout and keeps the user's selection.
 * @param {Node} node
 * @param {string} text
 */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/**
 * Return a colour for CSS. A named colour follows the theme, and "" is no colour at all.
 * @param {string} name
 */
export function cssColour(name) {
  if (name in palette.colours) return `var(--rk-${name}, ${palette.colours[name]})`;
  return name || "none";
}

const ruler = /** @type {CanvasRenderingContext2D} */ (html("canvas").getContext("2d"));

/**
 * Return the width of a text, in pixels.
 * @param {string} text
 * @param {string} font
 */
export function textWidth(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width;
}
