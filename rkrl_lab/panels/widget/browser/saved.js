// A saved page, where finished pictures answer in place of a kernel: see pages.py.

import { Link } from "./link.js";
import { Store } from "./store.js";
import { renderPanel } from "./widget.js";

/** @import { Changes, Page, Request, Stored, Value } from "./types.js" */
/** @typedef {[Changes, string]} Entry The controls' values, and the name of their picture. */

/** A part from the page itself, or else from a file. @param {string} name @param {string} folder */
async function readPart(name, folder = "") {
  const text = atob(document.getElementById(name)?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let k = 0; k < text.length; k++) bytes[k] = text.charCodeAt(k);
  const { body } = text ? new Response(bytes) : await fetch(`${folder}/${name}`);
  return new Response(body?.pipeThrough(new DecompressionStream("gzip")));
}

/** Those whose value is nearest, in their order. @param {Entry[]} entries @param {string} key @param {Value} value */
function nearest(entries, key, value) {
  const gaps = entries.map(([values]) =>
    values[key] === value ? 0 : Math.abs(Number(values[key]) - Number(value)) || Infinity,
  );
  const least = Math.min(...gaps);
  return entries.filter((_, k) => gaps[k] === least);
}

class SavedModel {
  store = new Store();
  /** @type {Record<string, (...details: any[]) => void>} */ listeners = {};
  /** @type {Stored | undefined} */ shown = undefined;
  /** @type {Partial<Page>} What a kernel would add to the picture. */
  extras = { saved: true, buttons: [], drawers: [], drawer: { name: "", text: "" }, answered: "" };

  /** @param {Entry[]} entries @param {string} folder */
  constructor(entries, folder) {
    this.entries = entries;
    this.folder = folder;
  }

  /** @param {string} name */
  get(name) {
    if (name !== "_page") return this.store.chart(this.shown, name.replace("_chart ", ""));
    return JSON.stringify({ ...this.shown, ...this.extras });
  }

  /** @param {string} event @param {(...details: any[]) => void} listener */
  on(event, listener) {
    this.listeners[event] = listener;
  }

  /** @param {Request & {id?: string}} request */
  async send({ id, set: { camera, ...changes } = {} }) {
    if (!id) return; // background work
    let complaint = "";
    try {
      if (camera) this.extras.camera = String(camera);
      this.shown = await this.load(this.choose(changes));
      this.loadAround(Object.keys(changes)[0]);
    } catch {
      complaint = "That picture could not be loaded. Check the connection, and move it again.";
    }
    Object.assign(this.extras, { answered: id, complaint });
    this.listeners["change:_page"]();
  }

  /** The picture that obeys a move, and keeps most of the rest. @param {Changes} changes */
  choose(changes) {
    const resets = this.shown?.controls?.some((c) => c.key in changes && c.place === "top");
    const kept = Object.entries((!resets && this.shown?.values) || {});
    let entries = this.entries;
    for (const [key, value] of [...Object.entries(changes), ...kept]) {
      entries = nearest(entries, key, value);
    }
    return entries[0];
  }

  /** @param {Entry} entry @returns {Promise<Stored>} */
  async load([values, name]) {
    const { store, folder } = this;
    const known = store.pictures.get(name);
    if (known) return { ...known, values };
    const picture = { ...(await (await readPart(name, folder)).json()), values };
    const names = Object.values(picture.parts).flat();
    const parts = names.map(
      async (part) =>
        store.parts.get(part) ?? new DataView(await (await readPart(part, folder)).arrayBuffer()),
    );
    store.add(name, picture, names, await Promise.all(parts));
    return picture;
  }

  /** Hold all the stops of a control, nearest first, and nothing else. @param {string} [key] */
  async loadAround(key) {
    const here = this.shown?.values;
    if (!key || !here) return;
    /** @param {Entry} entry */
    const gap = ([values]) => Math.abs(Number(values[key]) - Number(here[key]));
    const line = this.entries
      .filter(([values]) => Object.keys(here).every((k) => k === key || values[k] === here[k]))
      .sort((a, b) => gap(a) - gap(b));
    const others = [...this.store.pictures.keys()].filter((k) => !line.some((e) => e[1] === k));
    if (others.length) this.store.forget(others);
    for (const entry of line) {
      if (this.shown?.values !== here) return;
      await this.load(entry).catch(() => {}); // it is said if the user goes there
    }
  }
}

export async function openSavedPage() {
  const { pictures, folder } = await (await readPart("index")).json();
  const model = new SavedModel(pictures, folder);
  const dark = matchMedia("(prefers-color-scheme: dark)");
  dark.onchange = () => document.documentElement.classList.toggle("prefers-dark", dark.matches);
  dark.dispatchEvent(new Event("change"));
  document.body.classList.toggle("rkrl-embedded", window !== top); // whose height follows its own
  model.shown = await model.load(pictures[0]);
  const link = new Link(model);
  renderPanel(link, document.body);
  if (!folder) model.loadAround(link.page.mainSlider);
}
