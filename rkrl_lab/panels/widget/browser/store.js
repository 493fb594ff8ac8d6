// Unpacking charts from their bytes, and keeping the pictures that may be needed next.
// encoding.py explains the format.

/** @import { Chart, Numbers, PackedChart, StoredPicture } from "./types.js" */

/** @type {Record<string, new (buffer: ArrayBuffer, start: number, length: number) => object>} */
const ARRAY_TYPES = { u1: Uint8Array, u2: Uint16Array, f4: Float32Array, f8: Float64Array };
const NOT_A_NUMBER = 65535;

/** @type {WeakMap<PackedChart, Chart>} */
const unpackedCharts = new WeakMap();

/**
 * Return the chart in these bytes. The same bytes give the very same object each time, by which a
 * figure knows that it need not paint again.
 * @param {PackedChart} packed
 */
export function unpack(packed) {
  const known = unpackedCharts.get(packed);
  if (known) return known;
  const [text, arrays] = packed;
  // This copy starts at byte 0, so each array in it starts at a multiple of 8, as it must.
  const buffer = new Uint8Array(arrays.buffer, arrays.byteOffset, arrays.byteLength).slice().buffer;
  /** @type {Chart} */
  const chart = JSON.parse(new TextDecoder().decode(text), (_key, value) => {
    if (value?.kind === "Rounded") return numbersFromLevels(value);
    if (!value?.array) return value;
    const array = new ARRAY_TYPES[value.array](buffer, value.start, value.length);
    return Object.assign(array, { shape: value.shape });
  });
  unpackedCharts.set(packed, chart);
  return chart;
}

/**
 * Restore the coordinates of a moving mark, which were sent as whole numbers to save space.
 * @param {{levels: Numbers, low: number[], step: number[]}} rounded
 */
function numbersFromLevels({ levels, low, step }) {
  const numbers = new Float64Array(levels.length);
  for (let index = 0; index < levels.length; index++) {
    const column = index % low.length;
    const level = levels[index];
    numbers[index] = level === NOT_A_NUMBER ? NaN : low[column] + step[column] * level;
  }
  return numbers;
}

/** Pictures that are ready to show. A part that several of them share is kept only once. */
export class Store {
  /** @type {Map<string, StoredPicture>} */
  pictures = new Map();
  /** @type {Map<string, DataView>} By name. */
  parts = new Map();
  /** @type {Map<string, PackedChart>} By the names of their two parts, joined. */
  charts = new Map();

  /**
   * @param {string} key
   * @param {StoredPicture} picture
   * @param {string[]} names Of those of its parts that come with it. The store has the rest.
   * @param {DataView[]} parts
   */
  add(key, picture, names, parts) {
    for (const [index, name] of names.entries()) this.parts.set(name, parts[index]);
    for (const pair of Object.values(picture.parts)) {
      const [text, arrays] = pair.map((name) => this.parts.get(name));
      if (!text || !arrays) return; // they were sent before this browser tab was listening
      if (!this.charts.has(pair.join())) this.charts.set(pair.join(), [text, arrays]);
    }
    this.pictures.set(key, picture);
  }

  /**
   * Return the picture for these values of the controls, if there is one.
   * @param {Record<string, unknown>} values
   */
  find(values) {
    return [...this.pictures.values()].find((picture) =>
      Object.entries(picture.values).every(([key, value]) => values[key] === value),
    );
  }

  /**
   * Return one chart of a picture, if it has that chart.
   * @param {StoredPicture | undefined} picture
   * @param {string} name
   */
  chart(picture, name) {
    return this.charts.get(picture?.parts[name]?.join() ?? "");
  }

  /**
   * Drop these pictures, and whatever no other picture uses.
   * @param {string[]} keys
   */
  forget(keys) {
    for (const key of keys) this.pictures.delete(key);
    const pairs = [...this.pictures.values()].flatMap((picture) => Object.values(picture.parts));
    const usedParts = new Set(pairs.flat());
    const usedCharts = new Set(pairs.map((pair) => pair.join()));
    for (const name of this.parts.keys()) {
      if (!usedParts.has(name)) this.parts.delete(name);
    }
    for (const name of this.charts.keys()) {
      if (!usedCharts.has(name)) this.charts.delete(name);
    }
  }
}
