// A grid of coloured cells that the pointer and the arrow keys can read: the heat map, and the matrix.
import { Surface, color, drawPixels, heatRamp, labelStep, rgb } from "./canvas.js";
import { div, hideTooltip, onKeys, showTooltip } from "./dom.js";
import { clamp } from "./format.js";
import { followGestures } from "./gestures.js";

/**
 * @typedef {object} Axis
 * @property {number} size
 * @property {string} title
 * @property {(index: number) => string} label
 *
 * @typedef {object} Cells
 * @property {Axis} x
 * @property {Axis} y
 * @property {(x: number, y: number) => number | undefined} heat from 0 to 1; negative if empty; undefined for no cell
 * @property {(x: number, y: number) => string[]} describe
 * @property {(x: number, y: number) => string[]} caption what a large cell says
 * @property {(x: number, y: number) => void} [pick]
 *
 * @typedef {object} Zooming of a square grid. Positions and sizes are shares of its side.
 * @property {(factor: number, around: number[]) => void} zoom
 * @property {(by: number[]) => void} pan
 * @property {(corner: number[], size: number) => void} choose
 */

export class Grid {
  /** @type {Cells | undefined} */
  cells;
  /** @type {[number, number] | undefined} */
  cursor;
  frame = { left: 0, top: 0, cell: 1 };

  /**
   * @param {string} label
   * @param {Zooming} [zooming]
   */
  constructor(label, zooming) {
    this.surface = new Surface(label, (pen) => this.paint(pen));
    const { canvas } = this.surface;
    this.plot = div("plot", canvas);
    const pick = () => this.cursor && this.cells?.pick?.(...this.cursor);
    if (zooming) {
      this.plot.append(followGestures(canvas, this.gestures(zooming)));
    } else {
      canvas.addEventListener("pointermove", (event) => this.pointAt([event.offsetX, event.offsetY]));
      canvas.addEventListener("click", (event) => (this.pointAt([event.offsetX, event.offsetY]), pick()));
    }
    canvas.addEventListener("pointerleave", (event) => event.pointerType === "touch" || this.point(-1, -1));
    canvas.addEventListener("blur", () => this.point(-1, -1));
    onKeys(canvas, {
      ArrowLeft: () => this.step(-1, 0),
      ArrowRight: () => this.step(1, 0),
      ArrowUp: () => this.step(0, -1),
      ArrowDown: () => this.step(0, 1),
      Enter: pick,
    });
  }

  /**
   * @param {Zooming} zooming
   * @returns {import("./gestures.js").Gestures}
   */
  gestures({ zoom, pan, choose }) {
    const side = () => this.frame.cell * (this.cells?.x.size ?? 1);
    const shares = (/** @type {number[]} */ [x, y]) =>
      [x - this.frame.left, y - this.frame.top].map((at) => clamp(at / side(), 0, 1));
    return {
      hover: (at) => this.pointAt(at),
      tap: (at) => this.pointAt(at),
      pan: (by) => pan(by.map((distance) => distance / side())),
      pinch: ([x, y], at) => zoom(x === 1 || y === 1 ? x * y : Math.sqrt(x * y), shares(at)),
      wheel: (factor, at) => zoom(factor, shares(at)),
      box([x0, y0], [x1, y1]) {
        const size = Math.max(Math.abs(x1 - x0), Math.abs(y1 - y0));
        const [left, top] = [x1 < x0 ? x0 - size : x0, y1 < y0 ? y0 - size : y0];
        return [
          [left, top],
          [left + size, top + size],
        ];
      },
      choose: ([corner, [right]]) => choose(shares(corner), (right - corner[0]) / side()),
    };
  }

  /** @param {Cells} cells */
  show(cells) {
    this.cells = cells;
    this.surface.drawSoon();
  }

  /** @param {number[]} at in pixels */
  pointAt([x, y]) {
    const { left, top, cell } = this.frame;
    this.point(Math.floor((x - left) / cell), Math.floor((y - top) / cell));
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  step(dx, dy) {
    if (!this.cells) return;
    const [x, y] = this.cursor ?? [-dx, -dy];
    this.point(clamp(x + dx, 0, this.cells.x.size - 1), clamp(y + dy, 0, this.cells.y.size - 1));
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  point(x, y) {
    const { cells, frame } = this;
    if (!cells) return;
    const inside = x >= 0 && y >= 0 && x < cells.x.size && y < cells.y.size;
    if (String(this.cursor) !== String(inside ? [x, y] : undefined)) this.surface.drawSoon();
    this.cursor = inside ? [x, y] : undefined;
    if (!inside || cells.heat(x, y) === undefined) return hideTooltip();
    const box = this.surface.canvas.getBoundingClientRect();
    const [left, top] = [frame.left + (x + 0.8) * frame.cell, frame.top + (y + 0.8) * frame.cell];
    showTooltip(box.left + left, box.top + top, cells.describe(x, y));
  }

  /** @param {import("./canvas.js").Pen} pen */
  paint(pen) {
    if (!this.cells) return;
    const { x, y, heat } = this.cells;
    const { width, height } = this.surface;
    const margin = { left: (y.title ? 30 : 10) + pen.measureText(y.label(y.size - 1)).width, top: x.title ? 38 : 20 };
    const cell = Math.min((width - margin.left - 12) / x.size, (height - margin.top - 4) / y.size, 120);
    const left = Math.round(Math.max(margin.left, (width - cell * x.size) / 2));
    const top = Math.round(margin.top + (height - margin.top - cell * y.size) / 2);
    this.frame = { left, top, cell };

    const image = new ImageData(x.size, y.size);
    const [ramp, empty] = [heatRamp(), rgb("empty")];
    for (let index = 0; index < x.size * y.size; index++) {
      const share = heat(index % x.size, Math.floor(index / x.size));
      if (share === undefined) continue;
      image.data.set(share < 0 ? empty : ramp(share), 4 * index);
      image.data[4 * index + 3] = 255;
    }
    drawPixels(pen, image, [left, top, cell * x.size, cell * y.size]);
    if (cell >= 8) {
      for (let i = 1; i < x.size; i++) pen.clearRect(Math.round(left + i * cell) - 1, top, 1, cell * y.size);
      for (let i = 1; i < y.size; i++) pen.clearRect(left, Math.round(top + i * cell) - 1, cell * x.size, 1);
    }
    if (cell >= 50) this.paintCaptions(pen, this.cells);
    this.paintAxes(pen, this.cells, margin.left);
    if (this.cursor && this.cursor[0] < x.size && this.cursor[1] < y.size) {
      pen.strokeStyle = color("text");
      pen.lineWidth = 2;
      pen.strokeRect(left + this.cursor[0] * cell, top + this.cursor[1] * cell, cell, cell);
    }
  }

  /**
   * @param {import("./canvas.js").Pen} pen
   * @param {Cells} cells
   */
  paintCaptions(pen, { x, y, heat, caption }) {
    const { left, top, cell } = this.frame;
    const ramp = heatRamp();
    pen.textAlign = "center";
    for (let index = 0; index < x.size * y.size; index++) {
      const [column, row] = [index % x.size, Math.floor(index / x.size)];
      const share = heat(column, row);
      if (share === undefined) continue;
      const isLight = ramp(share)[1] > 135;
      pen.fillStyle = share < 0 ? color("muted") : isLight ? "#10141a" : "#ffffff";
      caption(column, row).forEach((line, i, { length }) => {
        pen.fillText(
          line,
          left + (column + 0.5) * cell,
          top + (row + 0.5) * cell + 14 * (i - (length - 1) / 2),
          cell - 4,
        );
      });
    }
  }

  /**
   * @param {import("./canvas.js").Pen} pen
   * @param {Cells} cells
   * @param {number} margin to the left
   */
  paintAxes(pen, { x, y }, margin) {
    const { left, top, cell } = this.frame;
    pen.fillStyle = color("muted");
    pen.textAlign = "right";
    for (let i = 0; i < y.size; i += labelStep(cell, 18)) pen.fillText(y.label(i), left - 6, top + (i + 0.5) * cell);
    pen.textAlign = "center";
    const step = labelStep(cell, pen.measureText(x.label(x.size - 1)).width + 12);
    for (let i = 0; i < x.size; i += step) pen.fillText(x.label(i), left + (i + 0.5) * cell, top - 9);
    pen.fillText(x.title, left + (cell * x.size) / 2, top - 27);
    pen.save();
    pen.translate(left - margin + 10, top + (cell * y.size) / 2);
    pen.rotate(-Math.PI / 2);
    pen.fillText(y.title, 0, 0);
    pen.restore();
  }
}
