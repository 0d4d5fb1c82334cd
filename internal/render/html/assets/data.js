// The data that the Go side puts in the page. Times are in seconds.

/** @typedef {{name: string, meaning: string, color: string}} Cause */

/**
 * A tree in preorder, as parallel lists. Each node's own time is in ticks.
 * @typedef {{depth: number[], name: number[], new: number[], base?: number[], tick: number}} Flame
 */

/** @typedef {{name: string, values: number[]}} Line */
/** @typedef {{title: string, kind: "share" | "rate" | "number" | "work" | "ledger", lines: Line[]}} Panel */

/**
 * Point i lasts from edges[i] to edges[i + 1].
 * @typedef {object} Timeline
 * @property {string} side
 * @property {string} caption
 * @property {number[]} edges
 * @property {{name: string, start: number, end: number}[]} phases
 * @property {string} unit
 * @property {number[] | null} throughput
 * @property {Line[] | null} ledger
 * @property {Panel[]} panels
 */

/** @type {{causes: Cause[], names: string[], flames: (Flame | null)[], timelines: Timeline[] | null}} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

const causeColors = new Map(data.causes.map((cause) => [cause.name, cause.color]));

/** @param {string} cause */
export function colorOf(cause) {
  return causeColors.get(cause) ?? "#8b9198";
}
