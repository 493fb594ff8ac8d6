// A chart from its bytes: see `pack` in panels/widget/encoding.py.

/** @import { Chart } from "./types.js" */

/** @type {Record<string, new (buffer: ArrayBuffer, start: number, length: number) => object>} */
const ARRAYS = { u1: Uint8Array, f4: Float32Array, f8: Float64Array };
/** @type {WeakMap<DataView, Chart>} */
const unpacked = new WeakMap();

/** The same bytes give the very same object, which is then not painted again. @param {DataView} view */
export function unpack(view) {
  let chart = unpacked.get(view);
  if (chart) return chart;
  const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  const end = 4 + view.getUint32(0, true);
  const { buffer } = bytes.slice(end);
  chart = /** @type {Chart} */ (
    JSON.parse(new TextDecoder().decode(bytes.subarray(4, end)), (_, value) =>
      value?.array
        ? Object.assign(new ARRAYS[value.array](buffer, value.start, value.length), {
            shape: value.shape,
          })
        : value,
    )
  );
  unpacked.set(view, chart);
  return chart;
}
