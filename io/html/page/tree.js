// One of the explorer's trees. A collapsed item shows its whole subtree's value, an open one only its own.
// Only the rows in sight exist as elements.
import { div, element, fill, onKeys, span } from "./dom.js";
import { clamp, percent, quantity } from "./format.js";

const rowHeight = 24;

/**
 * @typedef {object} Values
 * @property {Float64Array} own by item
 * @property {(item: number) => string} unit
 * @property {(item: number) => number} whole what counts as 100%, or 0 to show no share
 */

export class Tree {
  selected = 0;
  /** @type {number[]} */
  rows = [];
  /** @type {Uint8Array | undefined} by item, whether the search leaves it in */
  found;
  /** @type {(item: number) => boolean} with its subtree */
  isHidden = () => false;
  /** @type {(item: number) => number} a search selects the largest of the matches with the highest */
  priority = () => 0;

  /**
   * @param {string} title
   * @param {import("./hierarchy.js").Hierarchy} shape
   * @param {(item: number) => string} name
   * @param {() => void} changed called when the selection stands for other items
   */
  constructor(title, shape, name, changed) {
    this.id = title.toLowerCase().replace(" ", "-");
    this.shape = shape;
    this.name = name;
    this.changed = changed;
    this.open = new Uint8Array(shape.size);
    /** @type {Values} */
    this.values = { own: new Float64Array(shape.size), unit: () => "", whole: () => 0 };
    this.inclusive = this.values.own;

    this.search = element("input", { type: "search", placeholder: "Search", "aria-label": `Search ${title}` });
    this.content = div("rows");
    this.list = element("div", { class: "tree", id: this.id, role: "tree", "aria-label": title, tabindex: 0 });
    this.list.append(this.content);
    this.heading = element("header", {}, element("h2", {}, title), this.search);
    this.pane = element("section", { class: "card pane" }, this.heading, this.list);

    new ResizeObserver(() => this.scrollToSelection()).observe(this.list);
    this.list.addEventListener("scroll", () => this.render());
    this.list.addEventListener("click", (event) => this.click(event));
    this.search.addEventListener("input", () => this.find(this.search.value));
    onKeys(this.search, { Enter: () => this.list.focus(), ArrowDown: () => this.list.focus() });
    onKeys(this.list, {
      ArrowDown: () => this.move(1),
      ArrowUp: () => this.move(-1),
      PageDown: () => this.move(20),
      PageUp: () => this.move(-20),
      Home: () => this.move(-Infinity),
      End: () => this.move(Infinity),
      ArrowRight: () => (this.open[this.selected] ? this.move(1) : this.toggle(this.selected)),
      ArrowLeft: () => (this.open[this.selected] ? this.toggle(this.selected) : this.ascend()),
      Enter: () => this.toggle(this.selected),
      "*": () => this.openSubtree(),
      "/": () => this.search.focus(),
    });
    this.layOut();
  }

  /**
   * The items that the selection stands for.
   * @returns {import("./hierarchy.js").Span}
   */
  selection() {
    return this.open[this.selected] ? [this.selected, this.selected + 1] : this.shape.subtree(this.selected);
  }

  /** @param {number} item */
  valueOf(item) {
    return this.open[item] ? this.values.own[item] : this.inclusive[item];
  }

  /** @param {Values} values */
  show(values) {
    this.values = values;
    this.inclusive = this.shape.inclusive(values.own);
    this.render();
  }

  /**
   * Selects an item with all of its subtree, or by itself.
   * @param {number} item
   */
  reveal(item, isAlone = false) {
    this.search.value = "";
    this.found = undefined;
    for (const ancestor of this.shape.lineage(item)) this.open[ancestor] = Number(ancestor !== item);
    if (isAlone && !this.shape.isLeaf(item)) this.open[item] = 1;
    this.select(item);
  }

  /** @param {number} item */
  select(item) {
    this.selected = item;
    this.layOut();
    this.scrollToSelection();
    this.changed();
  }

  /** @param {number} item */
  toggle(item) {
    if (!this.shape.isLeaf(item)) this.open[item] ^= 1;
    const [begin, end] = this.shape.subtree(item);
    if (this.selected >= begin && this.selected < end) this.selected = item;
    this.layOut();
    this.render();
    this.changed();
  }

  openSubtree() {
    const [begin, end] = this.shape.subtree(this.selected);
    for (let item = begin; item < end; item++) this.open[item] = Number(!this.shape.isLeaf(item));
    this.select(begin);
  }

  ascend() {
    if (this.shape.parent[this.selected] >= 0) this.select(this.shape.parent[this.selected]);
  }

  /** @param {number} rows */
  move(rows) {
    if (this.rows.length === 0) return;
    this.select(this.rows[clamp(this.rows.indexOf(this.selected) + rows, 0, this.rows.length - 1)]);
  }

  /** @param {MouseEvent} event */
  click({ target, detail }) {
    if (!(target instanceof Element)) return;
    const row = target.closest("[data-item]");
    if (!row) return;
    const item = Number(row.getAttribute("data-item"));
    if (target.matches(".twisty") || detail === 2) this.toggle(item);
    else this.select(item);
  }

  /**
   * Leaves the matches, their ancestors and their subtrees, and selects the largest match.
   * @param {string} text
   */
  find(text) {
    const wanted = text.trim().toLowerCase();
    if (!wanted) return this.reveal(this.selected);
    const { size, parent, end } = this.shape;
    const matches = new Float64Array(size).map((_, item) => Number(this.name(item).toLowerCase().includes(wanted)));
    const within = this.shape.inclusive(matches);
    this.found = new Uint8Array(size);
    let [best, matchEnd] = [-1, 0];
    const beatsBest = (/** @type {number} */ item) =>
      best < 0 || (this.priority(item) - this.priority(best) || this.inclusive[item] - this.inclusive[best]) > 0;
    for (let item = 0; item < size; item++) {
      if (matches[item]) matchEnd = Math.max(matchEnd, end[item]);
      if (matches[item] && beatsBest(item)) best = item;
      this.found[item] = Number(within[item] > 0 || item < matchEnd);
      if (within[item] > 0) this.open[item] = 0;
      if (within[item] > 0 && parent[item] >= 0) this.open[parent[item]] = 1;
    }
    if (best >= 0) this.open[best] = 0;
    this.select(best < 0 ? this.selected : best);
  }

  layOut() {
    this.rows = [];
    for (let item = 0; item < this.shape.size; item = this.open[item] ? item + 1 : this.shape.end[item]) {
      if (this.found?.[item] !== 0 && !this.isHidden(item)) this.rows.push(item);
    }
    this.content.style.height = `${Math.max(1, this.rows.length) * rowHeight}px`;
  }

  scrollToSelection() {
    const { list } = this;
    const top = this.rows.indexOf(this.selected) * rowHeight;
    const nearest = clamp(list.scrollTop, top + rowHeight - list.clientHeight, top);
    // A step scrolls by a row, and a jump lands in the middle.
    const isJump = Math.abs(nearest - list.scrollTop) > rowHeight;
    list.scrollTop = isJump ? rowHeight * Math.round((top - list.clientHeight / 2) / rowHeight) : nearest;
    this.render();
  }

  render() {
    const first = Math.floor(this.list.scrollTop / rowHeight);
    const items = this.rows.slice(first, first + Math.ceil(this.list.clientHeight / rowHeight) + 1);
    // Deep in a tree, the levels are drawn closer, and those above all rows in sight take no room.
    const depths = items.map((item) => this.shape.depth[item]);
    const base = Math.max(0, Math.min(...depths) - 2);
    const indent = Math.min(14, (0.3 * this.list.clientWidth) / (Math.max(...depths) - base + 1));
    fill(this.content, ...items.map((item, i) => this.row(item, first + i, (depths[i] - base) * indent)));
    if (this.rows.length === 0) fill(this.content, div("note", "Nothing matches."));
    this.list.setAttribute("aria-activedescendant", `${this.id}-${this.selected}`);
  }

  /**
   * @param {number} item
   * @param {number} position
   * @param {number} indent
   */
  row(item, position, indent) {
    const value = this.valueOf(item);
    const whole = this.values.whole(item);
    const share = whole === 0 ? 0 : value / whole;
    const bar = span("share", share !== 0 && percent(share));
    bar.style.setProperty("--share", `${clamp(share, 0, 1) * 100}%`);
    const row = element(
      "div",
      {
        id: `${this.id}-${item}`,
        class: this.inclusive[item] === 0 ? "row zero" : "row",
        role: "treeitem",
        "aria-level": this.shape.depth[item] + 1,
        "aria-selected": item === this.selected,
        "data-item": item,
        "data-value": value,
      },
      span("twisty"),
      element("span", { class: "name", title: this.name(item) }, this.name(item)),
      span("value", quantity(value, this.values.unit(item))),
      bar,
    );
    if (!this.shape.isLeaf(item)) row.setAttribute("aria-expanded", String(this.open[item] === 1));
    row.style.top = `${position * rowHeight}px`;
    row.style.paddingLeft = `${4 + indent}px`;
    return row;
  }
}
