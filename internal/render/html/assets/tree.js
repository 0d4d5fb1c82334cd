import { data } from "./data.js";

/** @typedef {"change" | "new" | "base"} Mode */

/** A flame's nodes, with the totals and links that drawing needs. Node 0 is the top, and its children are the roots. */
export class Tree {
  /** @param {import("./data.js").Flame} flame */
  constructor(flame) {
    const count = flame.depth.length;
    this.flame = flame;
    this.parent = new Int32Array(count);
    /** The first node after each node's subtree. */
    this.end = new Int32Array(count).fill(count);
    /** @type {number[]} */
    const open = [];
    flame.depth.forEach((depth, node) => {
      while (open.length > depth) this.end[open.pop() ?? 0] = node;
      this.parent[node] = open.at(-1) ?? -1;
      open.push(node);
    });
    const { base } = flame;
    this.new = this.totals(flame.new);
    this.base = base ? this.totals(base) : this.new;
    /** Each stack counts with the longer of its two times, so that one that vanished is still seen. */
    this.change = base ? this.totals(flame.new.map((own, node) => Math.max(own, base[node]))) : this.new;
  }

  /** @param {number[]} own */
  totals(own) {
    const totals = Float64Array.from(own);
    for (let node = own.length - 1; node > 0; node--) totals[this.parent[node]] += totals[node];
    return totals;
  }

  /** @param {number} node */
  name(node) {
    return data.names[this.flame.name[node]];
  }

  /**
   * Lists the children that have any time in a mode, widest first.
   * @param {number} node
   * @param {Mode} mode
   */
  children(node, mode) {
    const widths = this[mode];
    const children = [];
    for (let child = node + 1; child < this.end[node]; child = this.end[child]) {
      if (widths[child] > 0) children.push(child);
    }
    return children.sort((a, b) => widths[b] - widths[a]);
  }

  /**
   * Lists the nodes from the top down to a node.
   * @param {number} node
   */
  path(node) {
    const path = [];
    for (; node >= 0; node = this.parent[node]) path.push(node);
    return path.reverse();
  }

  /**
   * Finds the outermost nodes whose names hold a text, so that no time counts twice. A root's name is a sentence, and is passed over.
   * @param {string} text
   */
  search(text) {
    const wanted = text.toLowerCase();
    const names = data.names.map((name, id) => wanted !== "" && !(id in data.colors) && name.toLowerCase().includes(wanted));
    const outermost = [];
    for (let node = 1; node < this.end[0]; ) {
      const matches = names[this.flame.name[node]];
      if (matches) outermost.push(node);
      node = matches ? this.end[node] : node + 1;
    }
    return { outermost, has: (/** @type {number} */ node) => names[this.flame.name[node]] };
  }
}
