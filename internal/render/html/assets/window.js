/** The points of a timeline from first up to last, and their sums. */
export class TimeWindow {
  /**
   * @param {import("./data.js").Timeline} timeline
   * @param {number} first
   * @param {number} last
   */
  constructor(timeline, first, last) {
    this.timeline = timeline;
    this.first = first;
    this.last = last;
    this.isWhole = last - first === timeline.wall.length;
  }

  /** @param {number[]} values */
  sum(values) {
    return values.slice(this.first, this.last).reduce((sum, value) => sum + value, 0);
  }

  /**
   * Sums the work as a report does: bytes that are written at one time and read at another count once, as a copy's do.
   * @param {import("./data.js").Measure} measure
   */
  work({ values, read, written }) {
    if (!read || !written) return this.sum(values);
    const apart = this.sum(read.map((bytes, point) => Math.max(bytes, written[point])));
    return apart > 0 ? (this.sum(values) * Math.max(this.sum(read), this.sum(written))) / apart : 0;
  }

  /** @param {import("./data.js").Measure} measure */
  throughput(measure) {
    return this.work(measure) / this.sum(this.timeline.wall) || 0;
  }

  /** Returns the measure of work that suits most of the window's time, which is the one that its report takes. */
  measure() {
    const { measures, chosen, wall } = this.timeline;
    const votes = measures.map((_, at) => this.sum(wall.map((seconds, point) => (chosen[point] === at ? seconds : 0))));
    return measures.at(votes.indexOf(Math.max(...votes)));
  }

  /**
   * Returns each node's own time.
   * @param {import("./data.js").Flame} flame
   * @param {number} scale
   */
  ownTimes(flame, scale) {
    const own = flame.depth.map(() => 0);
    const { firstPart } = this.timeline;
    for (const part of flame.parts?.slice(firstPart + this.first, firstPart + this.last) ?? []) {
      for (let at = 0; part && at < part.length; at += 2) own[part[at]] += part[at + 1] * scale;
    }
    return own;
  }
}

/**
 * Cuts a flame to the window of one side, or to those of two at equal work. Without a count of work, they get equal lengths.
 * @param {import("./data.js").Flame} flame
 * @param {TimeWindow[]} windows
 * @returns {import("./data.js").Flame}
 */
export function flameWithin(flame, windows) {
  const [base, next] = [windows[0], windows[windows.length - 1]];
  const cut = { ...flame, new: next.ownTimes(flame, 1), base: undefined, ofRequests: next.timeline.ofRequests };
  if (windows.length === 1) return cut;
  const measure = next.measure();
  const alike = base.timeline.measures.find((other) => other.name === measure?.name && other.unit === measure.unit);
  const byWork = measure && alike ? next.work(measure) / base.work(alike) : 0;
  const byLength = next.sum(next.timeline.wall) / base.sum(base.timeline.wall);
  return { ...cut, base: base.ownTimes(flame, [byWork, byLength].find((scale) => scale > 0 && scale < Infinity) ?? 1) };
}
