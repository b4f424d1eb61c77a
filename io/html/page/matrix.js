// Who sends to whom, and who waits for whom.
import { heatLegend } from "./canvas.js";
import { page } from "./data.js";
import { choice, div, element, fill, table } from "./dom.js";
import { amount, bytes, count, percent, rankGroup, seconds } from "./format.js";
import { Grid } from "./grid.js";
import { sumOf } from "./hierarchy.js";

/**
 * @param {import("./schema.js").Matrix} matrix
 * @returns {import("./main.js").View}
 */
export function matrixView(matrix) {
  const { ranksEach } = matrix;
  const size = Math.ceil(page.ranks / ranksEach);
  /** @param {Float32Array} values */
  function dense(values) {
    const cells = new Float64Array(size * size);
    values.forEach((value, i) => (cells[matrix.cell[i]] = value));
    return cells;
  }
  const sent = { from: "sender", to: "receiver", about: "Point-to-point messages. Collectives are not counted." };
  const measures = [
    { ...sent, title: "Bytes", cells: dense(matrix.bytes), format: bytes },
    {
      ...sent,
      title: "Messages",
      cells: dense(matrix.messages),
      format: (/** @type {number} */ n) => `${amount(n)} message${n === 1 ? "" : "s"}`,
    },
    {
      title: "Waiting",
      cells: dense(matrix.waiting),
      format: seconds,
      from: "waiting rank",
      to: "late rank",
      about: "Waiting in messages and collectives, by the rank whose arrival ended it.",
    },
  ];
  const grid = new Grid("Communication matrix. The arrow keys read its cells.");
  const [legend, pairs] = [div("legend"), div("scroll")];
  /** @param {number} index */
  const ranks = (index) => rankGroup(index, ranksEach, page.ranks);
  let [measure, isLogarithmic] = [measures[0], false];

  function draw() {
    const { cells, format, from, to, about } = measure;
    const order = Array.from(matrix.cell).filter((cell) => cells[cell] > 0);
    order.sort((a, b) => cells[b] - cells[a] || a - b);
    const scale = isLogarithmic ? Math.log : Number;
    const [high, low] = [cells[order[0]], isLogarithmic ? cells[order[order.length - 1]] : 0];
    /** @param {string} title */
    const axis = (title) => ({ size, title, label: (/** @type {number} */ index) => String(index * ranksEach) });
    grid.show({
      x: axis(to),
      y: axis(from),
      heat(x, y) {
        const value = cells[y * size + x];
        return value <= 0 ? -1 : low === high ? 1 : (scale(value) - scale(low)) / (scale(high) - scale(low));
      },
      caption: (x, y) => (cells[y * size + x] > 0 ? [format(cells[y * size + x]).replace(/ messages?/, " ×")] : []),
      describe(x, y) {
        const [volume, messages, waiting] = measures.map((each) => each.format(each.cells[y * size + x]));
        return [`${ranks(y)} → ${ranks(x)}`, `${volume} in ${messages}`, `${waiting} of waiting for ${ranks(x)}`];
      },
    });
    fill(
      legend,
      order.length > 0 && heatLegend(format(low), format(high)),
      about,
      ranksEach > 1 && ` Aggregated: each row and column sums ${count(ranksEach, "rank")}.`,
    );
    const total = sumOf(cells);
    const rows = order
      .slice(0, 50)
      .map((cell) => [
        ranks(Math.floor(cell / size)),
        ranks(cell % size),
        format(cells[cell]),
        percent(cells[cell] / total),
      ]);
    fill(
      pairs,
      div(
        "note",
        order.length > 0 ? `${format(total)} in all, between ${count(order.length, "pair")}` : "None in this run.",
      ),
      order.length > 0 && table([from, to, measure.title, "share"], rows, [2, 3]),
    );
  }

  const titles = measures.map(({ title }) => title);
  const heading = element(
    "header",
    {},
    element("h2", {}, "Communication matrix"),
    choice("Measure", titles, (index) => ((measure = measures[index]), draw())),
    choice("Scale", ["Linear", "Logarithmic"], (index) => ((isLogarithmic = index === 1), draw())),
  );
  const root = div(
    "with-sidebar",
    element("section", { class: "card pane" }, heading, div("plot", grid.surface.canvas), legend),
    element("section", { class: "card pane" }, element("header", {}, element("h2", {}, "Largest pairs")), pairs),
  );
  return { root, open: draw };
}
