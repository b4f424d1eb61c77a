// Who sends to whom, and who waits for whom.
import { writeAddress } from "./address.js";
import { heatLegend } from "./canvas.js";
import { page } from "./data.js";
import { button, choice, div, element, fill, hideTooltip, onKeys, rankField, table } from "./dom.js";
import { bytes, clamp, count, exactBytes, grouped, percent, rankRange, seconds } from "./format.js";
import { Grid } from "./grid.js";
import { sumOf } from "./hierarchy.js";
import { NumberReader } from "./packed.js";

const mostCells = 256;

/**
 * @param {import("./schema.js").PairSums} sums
 * @param {number} scale of the amounts
 */
function readPairs({ ranksEach, count: size, numbers }, scale) {
  const [reader, column] = [new NumberReader(numbers), () => new Float64Array(size)];
  const pairs = { ranksEach, rows: column(), columns: column(), amounts: column(), counts: column() };
  for (let pair = 0, row = 0; pair < size; pair++) {
    pairs.rows[pair] = ranksEach * (row += reader.next());
    pairs.columns[pair] = ranksEach * reader.next();
    pairs.amounts[pair] = scale * reader.next();
    pairs.counts[pair] = reader.next();
  }
  return pairs;
}

/**
 * @param {number} first
 * @param {number} size
 */
function ranksFrom(first, size) {
  return rankRange(first, Math.min(page.ranks, first + size) - 1);
}

/** The square of the matrix that is in sight, in ranks. Gestures move it by fractions. */
class Square {
  top = 0;
  left = 0;
  size = page.ranks;

  /**
   * @param {number} top
   * @param {number} left
   * @param {number} size
   */
  set(top, left, size) {
    this.size = clamp(size, Math.min(4, page.ranks), page.ranks);
    [this.top, this.left] = [top, left].map((first) => clamp(first, 0, page.ranks - this.size));
  }

  /**
   * @param {number} factor
   * @param {number[]} around the shares of the width and the height that stay in their place
   */
  zoom(factor, [x, y] = [0.5, 0.5]) {
    const shrinks = this.size - clamp(this.size * factor, Math.min(4, page.ranks), page.ranks);
    this.set(this.top + y * shrinks, this.left + x * shrinks, this.size - shrinks);
  }

  /**
   * As cells of `step` ranks.
   * @param {number} ranksEach the finest that the data have
   */
  cells(ranksEach) {
    const step = Math.max(ranksEach, 2 ** Math.ceil(Math.log2(this.size / mostCells)));
    const size = Math.ceil(Math.round(this.size) / step);
    const [top, left] = [this.top, this.left].map(
      (first) => step * Math.min(Math.round(first / step), Math.ceil(page.ranks / step) - size),
    );
    return { top, left, size, step };
  }
}

/**
 * @param {ReturnType<typeof readPairs>} pairs
 * @param {Float64Array} values by pair
 * @param {ReturnType<Square["cells"]>} cells
 */
function sumByCell({ rows, columns }, values, { top, left, size, step }) {
  const sums = new Float64Array(size * size);
  values.forEach((value, pair) => {
    const [y, x] = [Math.floor((rows[pair] - top) / step), Math.floor((columns[pair] - left) / step)];
    if (x >= 0 && y >= 0 && x < size && y < size) sums[y * size + x] += value;
  });
  return sums;
}

/**
 * @param {import("./schema.js").Matrix} matrix
 * @returns {import("./main.js").View}
 */
export function matrixView(matrix) {
  const [messages, waiting] = [readPairs(matrix.messages, 1), readPairs(matrix.waiting, matrix.tick)];
  const sent = {
    pairs: messages,
    from: "sender",
    to: "receiver",
    about: "Point-to-point messages. Collectives are not counted.",
  };
  const measures = [
    { ...sent, title: "Bytes", values: messages.amounts, format: bytes, exact: exactBytes },
    { ...sent, title: "Messages", values: messages.counts, format: grouped, exact: grouped },
    {
      pairs: waiting,
      from: "waiting rank",
      to: "late rank",
      about: "Waiting for other ranks, by the rank whose arrival ended it.",
      title: "Waiting",
      values: waiting.amounts,
      format: seconds,
      exact: seconds,
    },
  ];
  const square = new Square();
  const [legend, list] = [div("legend"), div("scroll")];
  let [measure, isLogarithmic] = [measures[0], false];

  function drawCells() {
    const cells = square.cells(measure.pairs.ranksEach);
    const { top, left, size, step } = cells;
    const all = measures.map((each) =>
      each.pairs.ranksEach <= step ? sumByCell(each.pairs, each.values, cells) : undefined,
    );
    const values = all[measures.indexOf(measure)] ?? new Float64Array();
    const scale = isLogarithmic ? Math.log : Number;
    const high = values.reduce((most, value) => Math.max(most, value), 0);
    const low = isLogarithmic ? values.reduce((least, value) => (value > 0 ? Math.min(least, value) : least), high) : 0;
    /** @type {(title: string, first: number) => import("./grid.js").Axis} */
    const axis = (title, first) => ({ size, title, label: (index) => String(first + index * step) });
    grid.show({
      x: axis(measure.to, left),
      y: axis(measure.from, top),
      heat(x, y) {
        const value = values[y * size + x];
        return value <= 0 ? -1 : low === high ? 1 : (scale(value) - scale(low)) / (scale(high) - scale(low));
      },
      caption: (x, y) => (values[y * size + x] > 0 ? [measure.format(values[y * size + x])] : []),
      describe(x, y) {
        const [volume, sends, time] = all.map((sums) => sums?.[y * size + x]);
        const partner = ranksFrom(left + x * step, step);
        return [
          `${ranksFrom(top + y * step, step)} → ${partner}`,
          ...(volume === undefined ? [] : [`${exactBytes(volume)} in ${count(sends ?? 0, "message")}`]),
          ...(time === undefined ? [] : [`${seconds(time)} of waiting for ${partner}`]),
        ];
      },
    });
    const advice = step > measure.pairs.ranksEach ? " Zoom in for fewer." : "";
    fill(
      legend,
      high > 0 && heatLegend(measure.format(low), measure.format(high)),
      measure.about,
      step > 1 && ` Aggregated: each row and column sums ${count(step, "rank")}.${advice}`,
    );
  }

  function listPairs() {
    const { pairs, values, exact, from, to, title } = measure;
    const order = Array.from(values.keys()).filter((pair) => values[pair] > 0);
    order.sort((a, b) => values[b] - values[a] || pairs.rows[a] - pairs.rows[b] || pairs.columns[a] - pairs.columns[b]);
    const total = sumOf(values);
    const rows = order.slice(0, 50).map((pair) => {
      const [row, column] = [pairs.rows[pair], pairs.columns[pair]];
      const zoom = button(ranksFrom(row, pairs.ranksEach), "Zoom to this pair", () => goTo(row, column));
      return [
        page.ranks > 16 ? zoom : (zoom.textContent ?? ""),
        ranksFrom(column, pairs.ranksEach),
        exact(values[pair]),
        percent(values[pair] / total),
      ];
    });
    fill(
      list,
      div(
        "note",
        order.length > 0 ? `${exact(total)} in all, between ${count(order.length, "pair")}` : "None in this run.",
      ),
      order.length > 0 && table([from, to, title, "share"], rows, [2, 3]),
    );
  }

  /** @param {import("./address.js").Change} change */
  function changed(change) {
    const isPart = square.size < page.ranks;
    const [top, left, size] = [square.top, square.left, square.size].map((value) => isPart && Math.round(value));
    writeAddress({ measure: measure.title.toLowerCase(), scale: isLogarithmic && "log", top, left, size }, change);
    hideTooltip();
    measureChoice.press(measures.indexOf(measure));
    scaleChoice.press(Number(isLogarithmic));
    drawCells();
  }
  /** @type {(row: number, column: number) => void} */
  function goTo(row, column) {
    const size = 16 * measure.pairs.ranksEach;
    square.set(row - size / 2, column - size / 2, size);
    changed("jump");
  }
  /** @type {(factor: number, around?: number[]) => void} */
  const zoom = (factor, around) => (square.zoom(factor, around), changed("move"));
  const showAll = () => (square.set(0, 0, Infinity), changed("jump"));

  const grid = new Grid("Communication matrix. The arrow keys read its cells, and plus and minus zoom.", {
    zoom,
    pan([x, y]) {
      square.set(square.top + y * square.size, square.left + x * square.size, square.size);
      changed("move");
    },
    choose([x, y], share) {
      square.set(square.top + y * square.size, square.left + x * square.size, share * square.size);
      changed("jump");
    },
  });
  const titles = measures.map(({ title }) => title);
  const measureChoice = choice(
    "Measure",
    titles,
    (index) => ((measure = measures[index]), listPairs(), changed("jump")),
  );
  const scaleChoice = choice(
    "Scale",
    ["Linear", "Logarithmic"],
    (index) => ((isLogarithmic = index === 1), changed("jump")),
  );
  const field = rankField(page.ranks, (rank) => goTo(rank, rank));
  const heading = element(
    "header",
    {},
    element("h2", {}, "Matrix"),
    page.ranks > 16 && field,
    measureChoice.root,
    scaleChoice.root,
    page.ranks > 4 &&
      div(
        "choice",
        button("−", "Zoom out (−)", () => zoom(2)),
        button("+", "Zoom in (+), or drag over the matrix", () => zoom(0.5)),
        button("All", "Show all ranks (0)", showAll),
      ),
  );
  const root = div(
    "with-sidebar",
    element("section", { class: "card pane" }, heading, grid.plot, legend),
    element("section", { class: "card pane" }, element("header", {}, element("h2", {}, "Largest pairs")), list),
  );
  onKeys(root, { "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2), 0: showAll, g: () => field.focus() });
  return {
    root,
    open(parameters) {
      const number = (/** @type {string} */ name) => parseInt(parameters.get(name) ?? "");
      const fallback = measures[messages.rows.length > 0 || waiting.rows.length === 0 ? 0 : 2];
      measure = measures.find(({ title }) => title.toLowerCase() === parameters.get("measure")) ?? fallback;
      isLogarithmic = parameters.get("scale") === "log";
      square.set(number("top") || 0, number("left") || 0, number("size") || Infinity);
      listPairs();
      changed("none");
    },
  };
}
