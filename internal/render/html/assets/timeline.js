import { colorOf } from "./data.js";
import { find, make, onWidth } from "./dom.js";
import { formatPercent, formatRate, formatSeconds } from "./format.js";
import { Plot } from "./plots.js";
import { TimeWindow } from "./window.js";

const mostListedRoots = 5;
const smallestListedShare = 0.01;

/**
 * Lists the workload's own charts, the roots last.
 * @param {import("./data.js").Timeline} timeline
 */
function ownPanels({ measures, latency, roots, ofRequests, wall }) {
  const perSecond = (/** @type {number[]} */ values) => values.map((value, point) => (wall[point] > 0 ? value / wall[point] : 0));
  /** @type {import("./data.js").Panel[]} */
  const panels = measures.slice(0, 1).map(({ name, values }) => ({ title: `Throughput${name}`, kind: "work", lines: [{ name: "", values: perSecond(values) }] }));
  if (latency) panels.push({ title: "Latency", kind: "latency", lines: latency });
  const lines = roots.map((line) => ({ ...line, values: perSecond(line.values) }));
  panels.push({ title: ofRequests ? "Open requests, by root" : "Wall time, by root", kind: ofRequests ? "number" : "share", stacked: true, lines });
  return panels;
}

/**
 * Finds round ends for a chart's scale, shared with the other side's so that the two compare by eye.
 * @param {import("./data.js").Panel} panel
 * @param {import("./data.js").Timeline[]} timelines
 * @returns {[number, number]}
 */
function rangeOf(panel, timelines) {
  if (panel.kind === "share") return [0, 1];
  const panels = timelines.flatMap((timeline) => [...ownPanels(timeline), ...timeline.panels]).filter((other) => (panel.kind === "work" ? other.kind === "work" : other.title === panel.title));
  const heights = panels.flatMap(({ stacked, lines }) => (stacked ? (lines.at(0)?.values ?? []).map((_, point) => lines.reduce((sum, line) => sum + line.values[point], 0)) : lines.flatMap((line) => line.values)));
  const peak = heights.reduce((most, height) => Math.max(most, height), 0) || 1;
  const power = (/** @type {number} */ value) => 10 ** Math.floor(Math.log10(value));
  if (panel.kind === "latency") return [power(Math.min(peak, ...heights.filter((height) => height > 0))), 10 * power(peak)];
  const step = power(peak) / 2;
  return [0, Math.ceil(peak / step) * step];
}

/**
 * Makes a row of a list of roots. That for all the others has no line.
 * @param {number} share
 * @param {import("./data.js").Line} [line]
 */
function rootRow(share, line) {
  const cells = [make("b", {}, formatPercent(share)), make("span", {}, line?.name ?? "everything else")];
  if (line?.root === undefined) return make("div", { class: "root" }, ...cells);
  const bar = make("i", {});
  bar.style.width = `${100 * share}%`;
  bar.style.background = colorOf(line.root);
  return make("button", { class: "root", "data-root": String(line.root) }, ...cells, bar);
}

/** One side's charts, and the roots of the window that is selected in them. */
class Side {
  from = make("input", { type: "number", step: "any", name: "from" });
  to = make("input", { type: "number", step: "any", name: "to" });
  summary = make("output", {});
  roots = make("div", {});
  flags = make("code", {});
  /** @type {[number, number] | null} */
  shaded = null;

  /**
   * @param {import("./data.js").Timeline} timeline
   * @param {import("./data.js").Timeline[]} all
   * @param {() => void} onChange
   */
  constructor(timeline, all, onChange) {
    this.timeline = timeline;
    this.onChange = onChange;
    const alike = all.filter((other) => other.measures.at(0)?.unit === timeline.measures.at(0)?.unit);
    const own = ownPanels(timeline);
    this.plots = [...own, ...timeline.panels].map(
      (panel, at) => new Plot(timeline, panel, { range: rangeOf(panel, alike), first: at === 0, onSelect: (from, to) => this.choose(from, to) }),
    );
    const charts = this.plots.map((plot) => plot.element);
    const title = make("h3", {}, `${timeline.side} `, make("small", {}, timeline.caption));
    this.element = make(
      "div",
      { class: "side", "data-side": timeline.side },
      make("div", { class: "tools" }, title, make("span", {}, make("label", {}, "from ", this.from), make("label", {}, " to ", this.to, " s"))),
      make("div", {}, ...charts.slice(0, own.length), ...this.stallMarks()),
      make("div", { class: "window" }, this.summary, this.roots, this.flags),
      make("div", {}, ...charts.slice(own.length)),
    );
    this.from.onchange = this.to.onchange = () => this.choose(Number(this.from.value), Number(this.to.value || Infinity));
    for (const plot of this.plots) {
      plot.element.ondblclick = () => this.choose(0, Infinity);
      // A click makes uPlot drop its own selection, though the window stands.
      plot.element.onmouseup = () => setTimeout(() => plot.highlight(this.shaded));
    }
    this.window = new TimeWindow(timeline, 0, timeline.wall.length);
    this.select(0, Infinity);
  }

  /** Makes a mark for each stall, which selects its time. */
  stallMarks() {
    const { stalls, edges } = this.timeline;
    if (stalls.length === 0) return [];
    const place = (/** @type {number} */ time) => 100 * Math.min(1, Math.max(0, (time - edges[0]) / (edges[edges.length - 1] - edges[0])));
    const marks = stalls.map(({ name, start, end }) => {
      const mark = make("button", { title: name });
      mark.style.left = `${place(start)}%`;
      mark.style.width = `${place(end) - place(start)}%`;
      mark.onclick = () => this.choose(start, end);
      return mark;
    });
    const legend = make("div", { class: "legend" }, make("b", {}, `Stalls: ${stalls.length}`), make("span", {}, "Choose one to select its time."));
    return [legend, make("div", { class: "stalls" }, ...marks)];
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  choose(from, to) {
    this.select(from, to);
    this.onChange();
  }

  /**
   * Selects the points that are nearest to two times: at least one.
   * @param {number} from
   * @param {number} to
   */
  select(from, to) {
    const { edges, side } = this.timeline;
    const points = edges.length - 1;
    const nearest = (/** @type {number} */ time) => edges.slice(1).filter((edge, at) => (edges[at] + edge) / 2 < time).length;
    const first = Math.min(nearest(from), points - 1);
    const last = Math.max(nearest(to), first + 1);
    this.window = new TimeWindow(this.timeline, first, last);
    this.shaded = this.window.isWhole ? null : [edges[first], edges[last]];
    // Rounded inwards, since the flags take in every slice that they touch.
    this.from.value = String(Math.ceil(edges[first] * 1000 - 1e-6) / 1000);
    this.to.value = String(Math.floor(edges[last] * 1000 + 1e-6) / 1000);
    const prefix = side ? `--${side}-` : "--";
    this.flags.textContent = this.shaded && `${prefix}from ${this.from.value} ${prefix}to ${this.to.value}`;
    this.summary.textContent = this.describe(this.window);
    this.listRoots(this.window);
    for (const plot of this.plots) plot.highlight(this.shaded);
  }

  /** @param {TimeWindow} window */
  describe(window) {
    const { edges, wall, whole } = this.timeline;
    const [seconds, measure] = [window.sum(wall), window.measure()];
    const length = `${window.isWhole ? "All" : "Window"}: ${formatSeconds(edges[window.last] - edges[window.first])}`;
    if (seconds === 0) return `${length}, of which nothing was recorded`;
    const rate = window.isWhole ? whole : measure && formatRate(window.throughput(measure), measure.unit) + measure.name;
    return rate ? `${length} at ${rate}` : length;
  }

  /** @param {TimeWindow} window */
  listRoots(window) {
    const all = this.timeline.roots.map((line) => ({ line, seconds: window.sum(line.values) })).sort((a, b) => b.seconds - a.seconds);
    const whole = all.reduce((sum, { seconds }) => sum + seconds, 0);
    const listed = all.filter(({ line, seconds }) => line.root !== -1 && seconds > smallestListedShare * whole).slice(0, mostListedRoots);
    const rest = listed.reduce((rest, { seconds }) => rest - seconds, whole) / whole;
    this.roots.replaceChildren(...listed.map(({ line, seconds }) => rootRow(seconds / whole, line)), ...(rest >= smallestListedShare / 2 ? [rootRow(rest)] : []));
  }

  draw() {
    for (const plot of this.plots) plot.fit();
    // uPlot takes its new size in a microtask.
    queueMicrotask(() => this.plots.forEach((plot) => plot.highlight(this.shaded)));
  }
}

/**
 * Fills the timeline's section.
 * @param {import("./data.js").Timeline[]} timelines
 * @param {() => void} onChange is called when a window changes
 */
export function showTimelines(timelines, onChange) {
  const section = find("#timeline", HTMLElement);
  const sides = timelines.map((timeline) => new Side(timeline, timelines, onChange));
  section.hidden = sides.length === 0;
  find("#timeline .sides", HTMLElement).append(...sides.map((side) => side.element));
  const draw = () => sides.forEach((side) => side.draw());
  draw();
  onWidth(section, draw);
  const selectAll = () => {
    for (const side of sides) if (!side.window.isWhole) side.select(0, Infinity);
    onChange();
  };
  return { draw, selectAll, windows: () => sides.map((side) => side.window) };
}
