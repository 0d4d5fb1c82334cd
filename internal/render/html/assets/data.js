// The data that the Go side puts in the page. Times are in seconds.

/**
 * A tree in preorder, as parallel lists. Each node's own time is in ticks.
 * Parts has a list for each point of the timelines, of nodes and their own times in turn.
 * @typedef {{depth: number[], name: number[], new: number[], base?: number[], parts?: (number[] | null)[], tick: number, ofRequests: boolean}} Flame
 */

/** @typedef {{name: string, values: number[], root?: number}} Line */
/** @typedef {{title: string, kind: "share" | "rate" | "number" | "work" | "latency", stacked?: boolean, lines: Line[]}} Panel */
/** @typedef {Line & {unit: string, read?: number[], written?: number[]}} Measure */
/** @typedef {{name: string, start: number, end: number}} Mark */

/**
 * Point i lasts from edges[i] to edges[i + 1].
 * @typedef {object} Timeline
 * @property {string} side
 * @property {string} caption
 * @property {number[]} edges
 * @property {number[]} wall
 * @property {Mark[]} phases
 * @property {Mark[]} stalls
 * @property {string} whole
 * @property {Measure[]} measures
 * @property {number[]} chosen
 * @property {Line[]} roots
 * @property {boolean} ofRequests
 * @property {Line[] | null} latency
 * @property {Panel[]} panels
 * @property {number} firstPart
 */

/** @type {{names: string[], colors: Record<number, string>, flames: (Flame | null)[], timelines: Timeline[] | null}} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @param {number} root its index in the names, or -1 for none */
export function colorOf(root) {
  return data.colors[root] ?? "#8b9198";
}
