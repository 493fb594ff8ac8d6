// Charts from their bytes, and the pictures that are at hand: see encoding.py.

/** @import { Chart, Packed, Stored } from "./types.js" */

/** @type {Record<string, new (buffer: ArrayBuffer, start: number, length: number) => object>} */
const ARRAYS = { u1: Uint8Array, f4: Float32Array, f8: Float64Array };
/** @type {WeakMap<Packed, Chart>} */
const unpacked = new WeakMap();

/** The same bytes give the very same object, which is then not painted again. @param {Packed} packed */
export function unpack(packed) {
  const known = unpacked.get(packed);
  if (known) return known;
  const [text, numbers] = packed;
  const { buffer } = new Uint8Array(numbers.buffer, numbers.byteOffset, numbers.byteLength).slice();
  /** @type {Chart} */
  const chart = JSON.parse(new TextDecoder().decode(text), (_, value) => {
    if (!value?.array) return value;
    const array = new ARRAYS[value.array](buffer, value.start, value.length);
    return Object.assign(array, { shape: value.shape });
  });
  unpacked.set(packed, chart);
  return chart;
}

export class Store {
  /** @type {Map<string, Stored>} */ pictures = new Map();
  /** @type {Map<string, DataView>} */ parts = new Map();
  /** @type {Map<string, Packed>} */ charts = new Map();

  /** @param {string} key @param {Stored} picture @param {string[]} names @param {DataView[]} parts */
  add(key, picture, names, parts) {
    for (const [k, name] of names.entries()) this.parts.set(name, parts[k]);
    for (const pair of Object.values(picture.parts)) {
      const [text, numbers] = pair.map((name) => this.parts.get(name));
      if (!text || !numbers) return; // they were sent before this tab was listening
      if (!this.charts.has(String(pair))) this.charts.set(String(pair), [text, numbers]);
    }
    this.pictures.set(key, picture);
  }

  /** @param {Stored | undefined} picture @param {string} name */
  chart(picture, name) {
    return this.charts.get(String(picture?.parts[name]));
  }

  /** @param {string[]} keys */
  forget(keys) {
    for (const key of keys) this.pictures.delete(key);
    const pairs = [...this.pictures.values()].flatMap(({ parts }) => Object.values(parts));
    const used = new Set([...pairs.flat(), ...pairs.map(String)]);
    for (const kept of [this.parts, this.charts]) {
      for (const name of kept.keys()) if (!used.has(name)) kept.delete(name);
    }
  }
}
