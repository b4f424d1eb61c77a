// Numbers as people read them, always with their unit.

/** @param {number} value */
function threeDigits(value) {
  const size = Math.abs(value);
  return value.toFixed(size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

/** @param {number} value */
export function grouped(value) {
  return Math.round(value).toLocaleString("en-US");
}

/** @type {[number, string][]} */
const timeUnits = [
  [1, "s"],
  [1e-3, "ms"],
  [1e-6, "µs"],
  [1e-9, "ns"],
];

/** @param {number} value */
function timeUnit(value) {
  return timeUnits.find(([scale]) => Math.abs(value) >= scale * 0.9995) ?? timeUnits[3];
}

/** @param {number} value */
export function seconds(value) {
  if (Math.abs(value) < 5e-12) return "0 s";
  if (Math.abs(value) >= 999.5) return `${grouped(value)} s`;
  const [scale, unit] = timeUnit(value);
  return `${threeDigits(value / scale)} ${unit}`;
}

/**
 * A point in time, with the digits that tell it from one that is `step` later.
 * @param {number} time
 * @param {number} step
 * @param {number} latest of the times that are shown together, which share a unit
 */
export function moment(time, step, latest = time) {
  const [scale, unit] = timeUnit(Math.max(latest, step));
  const digits = clamp(Math.ceil(-Math.log10(step / scale) - 1e-9), 0, 9);
  return `${(time / scale).toFixed(digits)} ${unit}`;
}

/** @param {number} value */
export function bytes(value) {
  const power = clamp(Math.floor(Math.log10(Math.abs(value) / 0.9995) / 3), 0, 5);
  return power === 0 ? `${grouped(value)} B` : `${threeDigits(value / 1000 ** power)} ${" kMGTP"[power]}B`;
}

/** @param {number} value */
export function exactBytes(value) {
  return `${grouped(value)} B`;
}

/**
 * A count, which the page may hold in single precision: it has all of its digits only below ten million.
 * @param {number} value
 */
export function amount(value) {
  const power = clamp(Math.floor(Math.log10(Math.abs(value) / 0.9995) / 3), 2, 5);
  if (Math.abs(value) >= 1e7) return `${threeDigits(value / 1000 ** power)} ${" kMGTP"[power]}`;
  return Number.isInteger(value) || Math.abs(value) >= 100 ? grouped(value) : value.toPrecision(3);
}

/** @param {number} share of 1 */
export function percent(share) {
  const size = Math.abs(share);
  if (size > 0 && size < 0.0005) return "<0.1%";
  return `${(share * 100).toFixed(size === 0 || size >= 0.0995 ? 0 : 1)}%`;
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function count(value, noun) {
  return `${grouped(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/**
 * @param {number} value
 * @param {string} scaledUnit of a metric, such as "sec" or, for a counter, "10^-6 s"
 */
export function quantity(value, scaledUnit) {
  const [, base = 1, exponent = 0, unit] = /^(?:(2|10)\^(-?\d+) )?(.*)$/s.exec(scaledUnit) ?? [];
  const plain = value * Number(base) ** Number(exponent);
  const time = /^(|m|u|µ|n)(?:s|secs?|seconds?)$/.exec(unit);
  if (time) return seconds(plain * ({ m: 1e-3, u: 1e-6, µ: 1e-6, n: 1e-9 }[time[1]] ?? 1));
  if (/^(b|bytes?)$/i.test(unit)) return bytes(plain);
  return `${amount(plain)} ${["occ", "#", ""].includes(unit) ? "×" : unit}`;
}

/**
 * @param {number} first
 * @param {number} last
 */
export function rankRange(first, last) {
  return first === last ? `rank ${first}` : `ranks ${first}–${last}`;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}
