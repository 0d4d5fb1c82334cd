import { colorOf } from "./data.js";
import { canvasFont, find, keepHeight, onWidth, themeColor } from "./dom.js";
import { formatPercent, formatSeconds } from "./format.js";
import { Tree } from "./tree.js";

/** @typedef {{node: number, depth: number, x: number, width: number, color: string}} Box */

const rowHeight = 20;
const narrowestBox = 2;
const narrowestLabel = 26;

/** The flame graph, drawn from the top down, with its search and zoom. */
export class FlameGraph {
  section = find("#flame", HTMLElement);
  canvas = find("#flame canvas", HTMLCanvasElement);
  modes = find("#flame-mode", HTMLSelectElement);
  query = find("#flame-search", HTMLInputElement);
  reset = find("#flame-reset", HTMLButtonElement);
  status = find("#flame-status", HTMLElement);
  tree = new Tree({ depth: [], name: [], new: [], tick: 0, ofRequests: false });
  /** @type {Box[]} */
  boxes = [];
  zoomed = 0;
  /** The node that the keys move from. */
  cursor = 0;

  constructor() {
    this.canvas.onmousemove = (event) => this.describe(this.nodeAt(event) ?? this.cursor);
    this.canvas.onmouseleave = () => this.describe(this.cursor);
    this.canvas.onclick = (event) => this.zoom(this.nodeAt(event) ?? this.zoomed);
    this.canvas.onkeydown = (event) => this.press(event);
    this.reset.onclick = () => this.zoom(0);
    this.modes.onchange = () => this.zoom(this.zoomed);
    this.query.oninput = () => this.draw();
    this.query.onkeydown = (event) => {
      if (event.key === "Enter") this.zoomToMatch();
    };
    onWidth(this.section, () => this.draw());
  }

  get wanted() {
    return this.query.value.trim();
  }

  get mode() {
    return this.tree.flame.base ? /** @type {import("./tree.js").Mode} */ (this.modes.value) : "new";
  }

  get whole() {
    return this.tree.flame.ofRequests ? "requests' time" : "wall time";
  }

  /**
   * Keeps the zoom if only the times differ from those shown.
   * @param {import("./data.js").Flame | null} flame
   */
  show(flame) {
    this.section.hidden = !flame;
    if (!flame) return;
    const zoomed = flame.depth === this.tree.flame.depth ? this.zoomed : 0;
    this.tree = new Tree(flame);
    this.modes.hidden = !flame.base;
    this.zoom(zoomed);
  }

  /** @param {number} root its index in the names */
  showRoot(root) {
    if (this.section.hidden) return;
    const node = this.tree.children(0, "change").find((child) => this.tree.flame.name[child] === root) ?? 0;
    if (this.tree[this.mode][node] === 0) this.modes.value = "change";
    this.zoom(node);
    this.canvas.focus({ preventScroll: true });
  }

  /** @param {number} node */
  zoom(node) {
    while (node > 0 && this.tree[this.mode][node] === 0) node = this.tree.parent[node];
    this.zoomed = this.cursor = node;
    this.reset.disabled = node === 0;
    this.draw();
  }

  zoomToMatch() {
    const widths = this.tree[this.mode];
    const { outermost } = this.tree.search(this.wanted);
    if (outermost.length > 0) this.zoom(outermost.reduce((a, b) => (widths[b] > widths[a] ? b : a)));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { tree, cursor, mode } = this;
    const siblings = cursor > 0 ? tree.children(tree.parent[cursor], mode) : [];
    const at = siblings.indexOf(cursor);
    /** @type {Record<string, number | undefined>} */
    const targets = {
      ArrowUp: Math.max(0, tree.parent[cursor]),
      ArrowDown: tree.children(cursor, mode)[0],
      ArrowLeft: siblings[at - 1],
      ArrowRight: siblings[at + 1],
      Enter: cursor,
      Escape: 0,
    };
    if (!Object.hasOwn(targets, event.key)) return;
    event.preventDefault();
    this.cursor = targets[event.key] ?? cursor;
    const drawn = this.boxes.some((box) => box.node === this.cursor);
    if (drawn && event.key.startsWith("Arrow")) this.draw();
    else this.zoom(this.cursor);
  }

  /** @param {MouseEvent} event */
  nodeAt({ offsetX, offsetY }) {
    const depth = Math.floor(offsetY / rowHeight);
    return this.boxes.find((box) => box.depth === depth && box.x <= offsetX && offsetX < box.x + box.width)?.node;
  }

  /** @param {number} node */
  describe(node) {
    const { tree, mode } = this;
    const time = (/** @type {number} */ ticks) => formatSeconds(ticks * tree.flame.tick);
    const figures =
      mode === "change"
        ? `${time(tree.base[node])} → ${time(tree.new[node])} (${this.growth(node)})`
        : `${time(tree[mode][node])}, ${formatPercent(tree[mode][node] / (tree[mode][0] || 1))} of the ${this.whole}`;
    const path = tree.path(node);
    const root = path.length > 2 ? `, in ${tree.name(path[1])}` : "";
    this.status.textContent = `${tree.name(node)}: ${figures}${root}`;
    keepHeight(this.status);
  }

  /** @param {number} node */
  growth(node) {
    const seconds = (this.tree.new[node] - this.tree.base[node]) * this.tree.flame.tick;
    return (seconds < 0 ? "−" : "+") + formatSeconds(Math.abs(seconds));
  }

  /**
   * Places the zoomed node and its ancestors across the whole width, and what is wide enough to see beneath it.
   * @param {number} width
   */
  layOut(width) {
    const { tree, mode } = this;
    const path = tree.path(this.zoomed);
    const scale = width / tree[mode][this.zoomed];
    const boxes = path.map((node, depth) => ({ node, depth, x: 0, width, color: colorOf(depth > 0 ? tree.flame.name[path[1]] : -1) }));
    for (let at = path.length - 1; at < boxes.length; at++) {
      const parent = boxes[at];
      let { x } = parent;
      for (const node of tree.children(parent.node, mode)) {
        const width = tree[mode][node] * scale;
        if (width < narrowestBox) break;
        boxes.push({ node, depth: parent.depth + 1, x, width, color: parent.depth > 0 ? parent.color : colorOf(tree.flame.name[node]) });
        x += width;
      }
    }
    return boxes;
  }

  draw() {
    const { canvas, tree, mode } = this;
    const pen = canvas.getContext("2d");
    if (this.section.hidden || !pen) return;
    this.boxes = this.layOut(canvas.clientWidth);
    const height = rowHeight * (1 + (this.boxes.at(-1)?.depth ?? 0));
    // Browsers refuse a canvas that is much taller.
    const ratio = Math.min(devicePixelRatio, 16000 / height);
    canvas.width = canvas.clientWidth * ratio;
    canvas.height = height * ratio;
    canvas.style.height = `${height}px`;
    pen.scale(ratio, ratio);
    pen.font = canvasFont(12);
    pen.textBaseline = "middle";

    const ink = themeColor("ink");
    const found = tree.search(this.wanted);
    for (const box of this.boxes) this.paint(pen, box, ink, this.wanted !== "" && !found.has(box.node));
    const cursor = this.boxes.find((box) => box.node === this.cursor);
    if (cursor && this.cursor > 0) {
      pen.globalAlpha = 1;
      pen.strokeStyle = ink;
      pen.strokeRect(cursor.x + 0.5, cursor.depth * rowHeight + 0.5, Math.max(1, cursor.width - 2), rowHeight - 2);
    }

    const side = mode === "base" ? "base" : "new";
    const matched = found.outermost.reduce((sum, node) => sum + tree[side][node], 0) / (tree[side][0] || 1);
    const verdict = found.outermost.length > 0 ? `Matches hold ${formatPercent(matched)} of the ${tree.flame.base ? `${side} ` : ""}${this.whole}.` : "Nothing matches.";
    find("#flame-matches", HTMLElement).textContent = this.wanted && verdict;
    find("#flame-key", HTMLElement).textContent = mode === "change" ? "The solid part of a box is time added; an underlined part is time saved." : "";
    this.describe(this.cursor);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Box} box
   * @param {string} ink
   * @param {boolean} dimmed
   */
  paint(pen, { node, depth, x, width, color }, ink, dimmed) {
    const { tree } = this;
    const y = depth * rowHeight;
    const inner = width > 3 ? width - 1 : width;
    const change = this.mode === "change";
    const grown = change ? (tree.new[node] - tree.base[node]) / tree.change[node] : 1;
    pen.fillStyle = dimmed ? colorOf(-1) : color;
    pen.globalAlpha = dimmed ? 0.12 : 0.18;
    pen.fillRect(x, y, inner, rowHeight - 1);
    pen.globalAlpha = dimmed ? 0.08 : 0.5;
    if (grown > 0) pen.fillRect(x, y, inner * grown, rowHeight - 1);
    pen.globalAlpha = dimmed ? 0.3 : 1;
    if (grown < 0) pen.fillRect(x, y + rowHeight - 4, -inner * grown, 3);
    if (width < narrowestLabel) return;

    const room = inner - 8;
    let label = tree.name(node);
    const withGrowth = `${label}  ${this.growth(node)}`;
    if (change && pen.measureText(withGrowth).width <= room) label = withGrowth;
    for (let need; label.length > 2 && (need = pen.measureText(label).width) > room; ) {
      label = `${label.slice(0, Math.max(1, Math.floor((label.length * room) / need) - 1))}…`;
    }
    pen.fillStyle = ink;
    pen.globalAlpha = dimmed ? 0.5 : 1;
    pen.fillText(label, x + 4, y + rowHeight / 2);
  }
}
