// The explorer's selection over the ranks, or over a Cartesian topology.
import { heatLegend } from "./canvas.js";
import { page } from "./data.js";
import { div, element, fill } from "./dom.js";
import { quantity } from "./format.js";
import { Grid } from "./grid.js";

/**
 * @typedef {object} Layout
 * @property {import("./grid.js").Axis} x
 * @property {import("./grid.js").Axis} y
 * @property {(x: number, y: number) => {group: number, place?: string} | undefined} at
 */

/** @returns {Layout} the groups in reading order, or each rank's threads below each other if that fits */
function rankLayout() {
  const { rank } = page.groups;
  const threads = rank.length / page.ranks;
  if (threads > 1 && page.ranks <= 64 && rank.every((each, group) => each === Math.floor(group / threads))) {
    return {
      x: { size: page.ranks, title: "rank", label: String },
      y: { size: threads, title: "thread", label: String },
      at: (x, y) => ({ group: x * threads + y }),
    };
  }
  const isFew = rank.length <= 12;
  const columns = isFew ? Math.min(4, rank.length) : 2 ** Math.ceil(Math.log2(rank.length) / 2);
  return {
    x: { size: columns, title: "", label: () => "" },
    y: {
      size: Math.ceil(rank.length / columns),
      title: isFew ? "" : "first rank of the row",
      label: (y) => (isFew ? "" : String(rank[y * columns])),
    },
    at: (x, y) => (y * columns + x < rank.length ? { group: y * columns + x } : undefined),
  };
}

/**
 * The last two dimensions make a plane, and the planes are laid out in reading order with a gap between them.
 * @param {import("./schema.js").Topology} topology
 * @returns {Layout}
 */
function topologyLayout({ names, sizes, group }) {
  const [width, height] = [sizes.at(-1) ?? 1, sizes.at(-2) ?? 1];
  const planes = group.length / (width * height);
  const across = Math.min(planes, Math.ceil(Math.sqrt((2 * planes * height) / width)));
  /** @type {(size: number, tiles: number, title?: string) => import("./grid.js").Axis} */
  const axis = (size, tiles, title = "") => ({
    size: tiles * (size + 1) - 1,
    title,
    label: (index) => (title && index % (size + 1) < size ? String(index % (size + 1)) : ""),
  });
  return {
    x: axis(width, across, names.at(-1)),
    y: axis(height, Math.ceil(planes / across), names.at(-2)),
    at(x, y) {
      const [column, row] = [x % (width + 1), y % (height + 1)];
      const plane = Math.floor(y / (height + 1)) * across + Math.floor(x / (width + 1));
      const cell = (plane * height + row) * width + column;
      if (column === width || row === height || !(group[cell] >= 0)) return undefined;
      let stride = group.length;
      const position = sizes.map((size) => Math.floor(cell / (stride /= size)) % size);
      return { group: group[cell], place: `at (${position.join(", ")})` };
    },
  };
}

/**
 * @param {Layout} layout
 * @returns {Layout} on its side if it is tall, since the pane is wide
 */
function landscape({ x, y, at }) {
  return y.size > x.size ? { x: y, y: x, at: (column, row) => at(row, column) } : { x, y, at };
}

/**
 * @param {Layout} layout
 * @returns {Layout} cut into lines like a text if it is a long strip, whose cells would be too small to see
 */
function wrapped({ x, y, at }) {
  if (x.size <= 16 || x.size <= 6 * y.size) return { x, y, at };
  const line = y.size === 1 ? 1 : y.size + 1;
  const width = 2 ** Math.round(Math.log2(x.size * line) / 2);
  /** @param {number} row */
  const firstOf = (row) => Math.floor(row / line) * width;
  return {
    x: { size: width, title: "", label: (column) => `+${column}` },
    y: {
      size: Math.ceil(x.size / width) * line - (line - y.size),
      title: x.title,
      label: (row) => (row % line === 0 ? x.label(firstOf(row)) : ""),
    },
    at: (column, row) =>
      row % line < y.size && firstOf(row) + column < x.size ? at(firstOf(row) + column, row % line) : undefined,
  };
}

/**
 * @param {(group: number) => string} name
 * @param {(group: number) => void} pick
 * @param {() => void} changedLayout
 */
export function heatMap(name, pick, changedLayout) {
  const layouts = [...page.topologies.map(topologyLayout).map(landscape), rankLayout()].map(wrapped);
  const titles = [...page.topologies.map(({ name, sizes }) => `${name} (${sizes.join(" × ")})`), "By rank"];
  const options = titles.map((title) => element("option", {}, title));
  const menu = element("select", { "aria-label": "Layout of the heat map" }, ...options);
  const grid = new Grid("Heat map of the selection. The arrow keys read its cells.");
  const legend = div("legend");
  const { size } = page.groups;
  const isGrouped = size.some((each) => each > 1);
  let means = new Float64Array(size.length);
  let unit = "";

  function draw() {
    const { x, y, at } = layouts[menu.selectedIndex];
    // Among many, small differences are the pattern to see. Among a few, they should look small.
    const [least, high] = [Math.min(...means), Math.max(...means)];
    const low = means.length > 12 && high - least > 0.005 * high ? least : Math.min(0, least);
    /** @param {number} group */
    const value = (group) => quantity(means[group], unit) + (isGrouped ? " on average" : "");
    fill(legend, heatLegend(quantity(low, unit), quantity(high, unit)), isGrouped && "mean per thread");
    grid.show({
      x,
      y,
      heat(column, row) {
        const cell = at(column, row);
        return cell && (means[cell.group] === 0 ? -1 : (means[cell.group] - low) / (high - low || 1));
      },
      describe(column, row) {
        const { group = 0, place } = at(column, row) ?? {};
        return [name(group), value(group), ...(place ? [place] : [])];
      },
      caption(column, row) {
        const { group = 0 } = at(column, row) ?? {};
        return [`rank ${page.groups.rank[group]}`, quantity(means[group], unit)];
      },
      pick(column, row) {
        const cell = at(column, row);
        if (cell) pick(cell.group);
      },
    });
  }
  menu.addEventListener("change", () => (draw(), changedLayout()));

  const heading = element("header", {}, element("h2", {}, "Heat map"), layouts.length > 1 && menu);
  return {
    pane: element("section", { class: "card pane heat-map" }, heading, grid.plot, legend),
    menu,
    /** @type {(sums: Float64Array, newUnit: string) => void} */
    show(sums, newUnit) {
      means = sums.map((sum, group) => sum / size[group]);
      unit = newUnit;
      draw();
    },
  };
}
