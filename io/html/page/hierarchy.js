// The shape of a tree whose items are numbered depth first, so that a subtree is a range. It may be very deep.

/** @typedef {[begin: number, end: number]} Span */

export class Hierarchy {
  /** @param {ArrayLike<number>} parent by item; -1 for a root */
  constructor(parent) {
    this.parent = parent;
    this.size = parent.length;
    this.depth = Int32Array.from(parent, () => 0);
    /** By item, the first item after its subtree. */
    this.end = Int32Array.from(parent, (_, item) => item + 1);
    for (let item = 0; item < this.size; item++) {
      if (parent[item] >= 0) this.depth[item] = this.depth[parent[item]] + 1;
    }
    for (let item = this.size - 1; item >= 0; item--) {
      if (parent[item] >= 0) this.end[parent[item]] = Math.max(this.end[parent[item]], this.end[item]);
    }
  }

  /**
   * @param {number} item
   * @returns {Span}
   */
  subtree(item) {
    return [item, this.end[item]];
  }

  /** @param {number} item */
  isLeaf(item) {
    return this.end[item] === item + 1;
  }

  /**
   * The root of an item, and so on down to the item.
   * @param {number} item
   */
  lineage(item) {
    const items = [];
    for (; item >= 0; item = this.parent[item]) items.push(item);
    return items.reverse();
  }

  /**
   * By item, the sum over its subtree.
   * @param {Float64Array} own
   */
  inclusive(own) {
    const sums = own.slice();
    for (let item = this.size - 1; item >= 0; item--) if (this.parent[item] >= 0) sums[this.parent[item]] += sums[item];
    return sums;
  }
}

/**
 * The first index below `size` at which `reached` holds; it must hold from there on.
 * @param {number} size
 * @param {(index: number) => boolean} reached
 */
export function firstIndex(size, reached) {
  let [low, high] = [0, size];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (reached(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** @param {ArrayLike<number>} values */
export function indexOfLargest(values) {
  let best = 0;
  for (let index = 1; index < values.length; index++) if (values[index] > values[best]) best = index;
  return best;
}

/** @param {Float64Array} values */
export function sumOf(values) {
  return values.reduce((sum, value) => sum + value, 0);
}
