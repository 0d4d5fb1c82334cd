// These write figures as the text reports do.

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const wholeNumber = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @param {number} value */
export function formatNumber(value) {
  return (Math.abs(value) < 100 ? threeDigits : wholeNumber).format(value);
}

/**
 * @param {number} value
 * @param {string[]} units each a thousand times the one before
 */
export function formatScaled(value, units) {
  let at = 0;
  for (; at < units.length - 1 && Math.abs(value) >= 999.5; at++) value /= 1000;
  return formatNumber(value) + units[at];
}

/** @param {number} seconds */
export function formatSeconds(seconds) {
  return seconds === 0 ? "0 s" : formatScaled(seconds * 1e9, [" ns", " µs", " ms", " s"]);
}

/**
 * @param {number} perSecond
 * @param {string} unit
 */
export function formatRate(perSecond, unit) {
  return unit === "bytes" ? formatScaled(perSecond, [" B/s", " kB/s", " MB/s", " GB/s", " TB/s"]) : `${formatNumber(perSecond)} ${unit}/s`;
}

/** @param {number} ratio */
export function formatPercent(ratio) {
  const size = Math.abs(100 * ratio);
  return size < 0.05 ? "0%" : `${(100 * ratio).toFixed(size < 0.95 ? 1 : 0)}%`;
}
