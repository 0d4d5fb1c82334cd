import { colorOf } from "./data.js";
import { canvasFont, keepHeight, make, themeColor } from "./dom.js";
import { formatNumber, formatPercent, formatRate, formatScaled, formatSeconds } from "./format.js";
import { TimeWindow } from "./window.js";

/** @typedef {import("./data.js").Timeline} Timeline */
/** @typedef {import("./data.js").Panel} Panel */

// Greens and greys, which no cause has. Dashes tell the lines apart without colour.
const lineColors = ["#14967f", "#858d99", "#7fb33a", "#4fc3b0", "#b3b9c2"];
const lineDashes = [[], [5, 2], [2, 2], [8, 3], []];
const longestLegend = 6;
const narrowestName = 28;
// In pixels. A finger moves a little as it taps or starts to scroll.
const shortestDrag = 16;

/** One chart of a timeline, with a legend that follows the cursor. */
export class Plot {
  legend = make("div", { class: "legend" });
  element = make("div", { class: "plot" }, this.legend);
  /** @type {[number, number] | null} */
  window = null;

  /**
   * @param {Timeline} timeline
   * @param {Panel} panel
   * @param {{range: [number, number], first: boolean, onSelect: (from: number, to: number) => void}} options
   */
  constructor(timeline, panel, { range, first, onSelect }) {
    this.timeline = timeline;
    this.panel = panel;
    this.first = first;
    const { edges } = timeline;
    /** The time that each point's value is a mean over. */
    this.weights = timeline.panels.includes(panel) ? timeline.wall.map((wall, point) => (wall > 0 ? edges[point + 1] - edges[point] : 0)) : timeline.wall;
    const axis = { stroke: () => themeColor("faint"), font: canvasFont(11), ticks: { show: false }, grid: { stroke: () => themeColor("line"), width: 1 } };
    const { stacked } = panel;
    const logarithmic = panel.kind === "latency";
    const series = panel.lines.map((_, at) => this.style(at));
    const columns = stacked ? cumulate(panel.lines) : panel.lines.map((line) => line.values.map((value) => (logarithmic && value <= 0 ? null : value)));
    // The tallest band is drawn first, and the others over it.
    if (stacked) [series, columns].forEach((list) => list.reverse());
    const timed = stacked || panel === timeline.panels.at(-1);
    this.chart = new uPlot(
      {
        width: 300,
        height: (stacked ? 124 : panel.kind === "work" || logarithmic ? 96 : 60) + (timed ? 16 : 0),
        padding: [first && timeline.phases.length > 0 ? 18 : 6, 20, timed ? 0 : 6, 0],
        legend: { show: false },
        scales: { x: { time: false }, y: { range, distr: logarithmic ? 3 : 1 } },
        axes: [
          { ...axis, size: timed ? 22 : 0, gap: 4, values: (_, ticks) => ticks.map((tick) => (timed ? `${Number(tick.toFixed(3))} s` : "")) },
          { ...axis, size: 68, gap: 4, splits: range, filter: (_, splits) => splits, values: () => range.map((value) => (value === 0 ? "0" : this.format(value, true))) },
        ],
        series: [{}, ...series],
        cursor: { y: false, points: { show: false }, drag: { x: true, y: false, setScale: false }, sync: { key: `side ${timeline.side}`, setSeries: false, filters: { pub: (type) => type === "mousemove" || type === "mouseleave" } } },
        hooks: {
          setCursor: [(chart) => this.showLegend(chart.cursor.left ?? -1)],
          setSelect: [(chart) => chart.select.width > 0 && onSelect(chart.posToVal(chart.select.left, "x"), chart.posToVal(chart.select.left + chart.select.width, "x"))],
          draw: [(chart) => markPhases(chart, timeline, first)],
        },
      },
      // A step needs a value at its far edge too.
      [edges, ...columns.map((values) => [...values, values[values.length - 1]])],
      this.element,
    );
    this.selectByTouch(onSelect);
    this.showLegend(-1);
  }

  /**
   * uPlot follows only the mouse.
   * @param {(from: number, to: number) => void} onSelect
   */
  selectByTouch(onSelect) {
    const { over } = this.chart;
    let start = 0;
    over.onpointerdown = (event) => {
      start = event.offsetX;
    };
    over.onpointermove = ({ pointerType, offsetX }) => {
      if (pointerType !== "touch" || Math.abs(offsetX - start) < shortestDrag) return;
      onSelect(this.chart.posToVal(Math.min(start, offsetX), "x"), this.chart.posToVal(Math.max(start, offsetX), "x"));
    };
  }

  /** @param {number} at */
  color(at) {
    return this.panel.stacked ? colorOf(this.panel.lines[at].root ?? -1) : lineColors[at % lineColors.length];
  }

  /**
   * @param {number} at
   * @returns {import("uplot").Series}
   */
  style(at) {
    const shape = { paths: uPlot.paths.stepped?.({ align: 1 }), points: { show: false } };
    const color = this.color(at);
    if (this.panel.stacked) return { ...shape, fill: color, width: 0 };
    return { ...shape, stroke: color, width: 1.5, dash: lineDashes[at % lineDashes.length], fill: this.panel.lines.length === 1 ? `${color}26` : undefined };
  }

  /**
   * @param {number} value
   * @param {boolean} brief
   */
  format(value, brief) {
    const { kind } = this.panel;
    const unit = this.timeline.measures.at(0)?.unit ?? "";
    if (kind === "share") return formatPercent(value);
    if (kind === "latency") return value > 0 ? formatSeconds(value) : "–";
    if (kind === "number") return formatNumber(Number(value.toFixed(2)));
    if (kind === "work" && (!brief || unit === "bytes")) return formatRate(value, unit);
    return formatScaled(value, ["/s", "k/s", "M/s", "G/s"]);
  }

  /**
   * Shows the values under the cursor, or else the means of the window.
   * @param {number} left the cursor's place, or less than 0
   */
  showLegend(left) {
    const { edges } = this.timeline;
    const time = left < 0 ? NaN : this.chart.posToVal(left, "x");
    const point = edges.findIndex((edge) => edge > time) - 1;
    const [from, to] = point < 0 ? (this.window?.map((edge) => edges.indexOf(edge)) ?? [0, edges.length - 1]) : [point, point + 1];
    const { kind, stacked, lines } = this.panel;
    const entries = lines.map((line, at) => ({ at, name: line.name, value: meanOf(line.values, this.weights, from, to) }));
    if (kind === "work") entries[0].value = new TimeWindow(this.timeline, from, to).throughput(this.timeline.measures[0]);
    // Percentiles have no mean.
    const known = kind !== "latency" || to - from === 1;
    const total = stacked && kind === "number" ? `: ${this.format(entries.reduce((sum, entry) => sum + entry.value, 0), false)} in all` : "";
    if (entries.length > longestLegend || stacked) entries.sort((a, b) => b.value - a.value);
    // The other roots are listed under their chart.
    const items = entries.slice(0, stacked ? 1 : longestLegend).map(({ at, name, value }) => {
      const key = make("i", {});
      key.style.background = this.color(at);
      return make("span", {}, key, known ? `${name && `${name}: `}${this.format(value, false)}` : name);
    });
    const phase = this.timeline.phases.find(({ start, end }) => start <= time && time < end);
    const place = this.first && point >= 0 ? `at ${time.toFixed(2)} s${phase ? `, in ${phase.name}` : ""}` : "";
    this.legend.replaceChildren(make("b", {}, this.panel.title + total), ...items, make("span", {}, place));
    keepHeight(this.legend);
  }

  fit() {
    this.legend.style.minHeight = "";
    this.chart.setSize({ width: this.element.clientWidth, height: this.chart.height });
  }

  /** @param {[number, number] | null} window */
  highlight(window) {
    this.window = window;
    this.showLegend(this.chart.cursor.left ?? -1);
    const [left, right] = window ? window.map((time) => this.chart.valToPos(time, "x")) : [0, 0];
    this.chart.setSelect({ left, width: right - left, top: 0, height: window ? this.chart.over.clientHeight : 0 }, false);
  }
}

/**
 * Averages the points from one edge up to another.
 * @param {number[]} values
 * @param {number[]} weights
 * @param {number} from
 * @param {number} to
 */
function meanOf(values, weights, from, to) {
  let [sum, weight] = [0, 0];
  for (let point = from; point < to; point++) [sum, weight] = [sum + values[point] * weights[point], weight + weights[point]];
  return weight > 0 ? sum / weight : 0;
}

/** @param {import("./data.js").Line[]} lines */
function cumulate(lines) {
  /** @type {number[]} */
  let level = [];
  return lines.map((line) => (level = line.values.map((value, point) => value + (level[point] ?? 0))));
}

/**
 * @param {import("uplot")} chart
 * @param {Timeline} timeline
 * @param {boolean} named
 */
function markPhases(chart, timeline, named) {
  const { ctx: pen, bbox } = chart;
  const place = (/** @type {number} */ time) => Math.min(Math.max(chart.valToPos(time, "x", true), bbox.left), bbox.left + bbox.width);
  pen.save();
  const [faint, ink] = [themeColor("faint"), themeColor("ink")];
  pen.fillStyle = faint;
  pen.font = canvasFont(11 * uPlot.pxRatio);
  pen.textAlign = "left";
  pen.textBaseline = "top";
  for (const phase of timeline.phases) {
    const [left, right] = [place(phase.start), place(phase.end)];
    if (right <= left) continue;
    pen.globalAlpha = 0.3;
    for (const edge of [left, right]) pen.fillRect(Math.round(edge), bbox.top, 1, bbox.height);
    if (!named) continue;
    pen.fillRect(left, 0, Math.max(1, right - left - 1), bbox.top - 3 * uPlot.pxRatio);
    if (right - left < narrowestName * uPlot.pxRatio) continue;
    pen.globalAlpha = 1;
    pen.save();
    pen.beginPath();
    pen.rect(left, 0, right - left - 2, bbox.top);
    pen.clip();
    pen.fillStyle = ink;
    pen.fillText(phase.name, left + 4 * uPlot.pxRatio, 2);
    pen.restore();
  }
  pen.restore();
}
