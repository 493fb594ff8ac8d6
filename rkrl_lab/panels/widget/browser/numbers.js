// Small helpers for numbers.

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}

/**
 * Return the position in `numbers` of the one that is nearest to `value`.
 * @param {number[]} numbers
 * @param {number} value
 */
export function nearestIndex(numbers, value) {
  const distances = numbers.map((number) => Math.abs(number - value));
  return distances.indexOf(Math.min(...distances));
}

/**
 * Write a number down to the first digit of `precision`.
 * @param {number} value
 * @param {number} precision
 */
export function formatNumber(value, precision) {
  const lastPlace = Math.floor(Math.log10(precision || 1));
  const maximumFractionDigits = clamp(-lastPlace, 0, 20);
  return value.toLocaleString("en-US", { maximumFractionDigits }).replace("-", "−");
}

/**
 * A point with a NaN is a gap in a line, or lies outside a 3-D surface.
 * @param {number[]} point
 */
export function isKnown([x, y]) {
  return Number.isFinite(x) && Number.isFinite(y);
}
