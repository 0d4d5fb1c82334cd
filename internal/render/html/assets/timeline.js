import { find, make, onWidth } from "./dom.js";
import { formatPercent, formatRate, formatSeconds } from "./format.js";
import { integrate, Plot } from "./plots.js";

const smallestListedShare = 0.005;

/**
 * Lists all of a timeline's charts, the workload's own first.
 * @param {import("./data.js").Timeline} timeline
 */
function panelsOf(timeline) {
  /** @type {import("./data.js").Panel[]} */
  const own = [{ title: "Ledger", kind: "ledger", lines: timeline.ledger ?? [] }];
  if (timeline.throughput) own.unshift({ title: "Throughput", kind: "work", lines: [{ name: "", values: timeline.throughput }] });
  return [...own, ...timeline.panels];
}

/**
 * Finds a round top for a chart, shared with the other side's so that the two compare by eye.
 * @param {import("./data.js").Panel} panel
 * @param {import("./data.js").Timeline[]} timelines
 */
function topOf(panel, timelines) {
  if (panel.kind === "share" || panel.kind === "ledger") return 1;
  const lines = timelines.flatMap(panelsOf).flatMap((other) => (other.title === panel.title ? other.lines : []));
  const peak = Math.max(...lines.map((line) => Math.max(...line.values))) || 1;
  const step = 10 ** Math.floor(Math.log10(peak)) / 2;
  return Math.ceil(peak / step) * step;
}

/** One run's charts, and the ledger of the window that is selected in them. */
class Side {
  from = make("input", { type: "number", step: "any", name: "from" });
  to = make("input", { type: "number", step: "any", name: "to" });
  summary = make("output", {});
  bar = make("div", { class: "window-bar" });
  causes = make("div", { class: "window-causes" });
  flags = make("code", {});
  /** @type {[number, number] | null} */
  window = null;

  /**
   * @param {import("./data.js").Timeline} timeline
   * @param {import("./data.js").Timeline[]} all
   */
  constructor(timeline, all) {
    this.timeline = timeline;
    const alike = all.filter((other) => other.unit === timeline.unit);
    this.plots = panelsOf(timeline).map(
      (panel, at) => new Plot(timeline, panel, { top: topOf(panel, alike), first: at === 0, onSelect: (from, to) => this.select(from, to) }),
    );
    const title = make("h3", {}, `${timeline.side} `, make("small", {}, timeline.caption));
    const tools = make("div", { class: "tools" }, title, make("label", {}, "from ", this.from), make("label", {}, "to ", this.to, " s"));
    const ledger = make("div", { class: "window" }, this.summary, this.bar, this.causes, this.flags);
    this.element = make("div", { class: "side", "data-side": timeline.side }, tools, ledger, ...this.plots.map((plot) => plot.element));
    this.from.onchange = this.to.onchange = () => this.select(Number(this.from.value), Number(this.to.value || Infinity));
    for (const plot of this.plots) {
      plot.element.ondblclick = () => this.select(0, Infinity);
      // A click makes uPlot drop its own selection, though the window stands.
      plot.element.onmouseup = () => setTimeout(() => plot.highlight(this.window));
    }
    this.select(0, Infinity);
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
    this.window = last - first < points ? [edges[first], edges[last]] : null;
    // Rounded inwards, since the flags take in every slice that they touch.
    this.from.value = String(Math.ceil(edges[first] * 1000 - 1e-6) / 1000);
    this.to.value = String(Math.floor(edges[last] * 1000 + 1e-6) / 1000);
    const prefix = side ? `--${side}-` : "--";
    this.flags.textContent = this.window && `${prefix}from ${this.from.value} ${prefix}to ${this.to.value}`;
    this.showLedger(first, last);
    for (const plot of this.plots) plot.highlight(this.window);
  }

  /**
   * @param {number} first
   * @param {number} last
   */
  showLedger(first, last) {
    const { edges, throughput, unit } = this.timeline;
    const ledger = (this.timeline.ledger ?? []).map((line) => ({ cause: line.name, seconds: integrate(line.values, edges, first, last) }));
    const wall = ledger.reduce((sum, entry) => sum + entry.seconds, 0);
    const listed = ledger.filter((entry) => entry.seconds > smallestListedShare * wall);
    const rate = throughput && wall > 0 ? ` at ${formatRate(integrate(throughput, edges, first, last) / wall, unit)}` : "";
    this.summary.textContent = `${this.window ? "Window" : "All"}: ${formatSeconds(wall)}${rate}`;
    const text = (/** @type {typeof ledger[0]} */ entry) => `${entry.cause} ${formatPercent(entry.seconds / wall)}`;
    this.bar.replaceChildren(
      ...listed.map((entry) => {
        const part = make("span", { "data-cause": entry.cause, title: text(entry) });
        part.style.flex = String((100 * entry.seconds) / wall);
        return part;
      }),
    );
    listed.sort((a, b) => b.seconds - a.seconds);
    this.causes.replaceChildren(...listed.map((entry) => make("span", { class: "label", "data-cause": entry.cause }, text(entry))));
  }

  draw() {
    for (const plot of this.plots) plot.fit();
    // uPlot takes its new size in a microtask.
    queueMicrotask(() => this.plots.forEach((plot) => plot.highlight(this.window)));
  }
}

/**
 * Fills the timeline's section, and returns a function that draws it again.
 * @param {import("./data.js").Timeline[]} timelines
 */
export function showTimelines(timelines) {
  const section = find("#timeline", HTMLElement);
  const sides = timelines.map((timeline) => new Side(timeline, timelines));
  section.hidden = sides.length === 0;
  find("#timeline .sides", HTMLElement).append(...sides.map((side) => side.element));
  const draw = () => sides.forEach((side) => side.draw());
  draw();
  onWidth(section, draw);
  return draw;
}
