// Turns rows into pixels. Each column of pixels shows the shares of its time, so a call looks the same at any zoom, and
// none is too short to count.
import { rgb } from "./canvas.js";
import { clamp } from "./format.js";
import { states } from "./tracks.js";

/**
 * @typedef {import("./viewport.js").Viewport} Viewport
 * @typedef {import("./locations.js").Row} Row
 */

/** What a time is spent on, in the order of the states after `idle`. */
export const activities = ["computation", "mpi", "runtime", "waiting"];
const waitingActivity = 3;

/** The shares of each activity in even steps of a time, as the mean of some rows. */
export class Columns {
  /**
   * @param {Viewport} view
   * @param {number} from
   * @param {number} to
   * @param {number} width
   */
  constructor(view, from, to, width) {
    this.view = view;
    this.from = from;
    this.to = to;
    this.width = width;
    /** By column, then activity. */
    this.shares = new Float32Array(4 * (width + 1));
    /** By column, whether it has single calls. */
    this.isExact = new Uint8Array(width);
    const { begin, bins } = view.timeline;
    const last = (bins?.width ?? 1) - 1;
    const binAt = (/** @type {number} */ x) => (from + ((to - from) * x) / width - begin) / view.binWidth;
    this.firstBins = Int32Array.from({ length: width + 1 }, (_, x) =>
      clamp(Math.floor(binAt(x)), 0, last + Number(x === width)),
    );
    this.binSums = new Float32Array(4 * (last + 1));
  }

  /** @param {Row[]} rows */
  measure(rows) {
    const { view } = this;
    this.shares.fill(0);
    this.isExact.fill(0);
    this.addBins(
      rows.filter((row) => !view.isExact(row)),
      1 / rows.length,
    );
    for (const row of rows.filter((each) => view.isExact(each))) {
      for (const { bars } of view.tracks.of(row.location)) {
        this.addBars(view.tracks.within(bars, this.from, this.to), 1 / rows.length);
      }
      this.isExact.fill(1);
    }
    return this.shares;
  }

  /**
   * Puts single calls in the place of the averages.
   * @param {import("./hierarchy.js").Span} span
   */
  overlay([first, end]) {
    const { bars } = this.view.tracks;
    const x = (/** @type {number} */ time) =>
      clamp(((time - this.from) / (this.to - this.from)) * this.width, 0, this.width);
    const [left, right] = [Math.floor(x(bars.begin[first])), Math.ceil(x(bars.end[end - 1]))];
    this.shares.fill(0, 4 * left, 4 * right);
    this.isExact.fill(1, left, right);
    this.addBars([first, end], 1);
  }

  /**
   * @param {Row[]} rows
   * @param {number} weight
   */
  addBins(rows, weight) {
    const { bins } = this.view.timeline;
    if (!bins || rows.length === 0) return;
    const { firstBins, binSums, shares, width } = this;
    const [low, high] = [firstBins[0], Math.min(bins.width, firstBins[width] + 1)];
    binSums.fill(0, 4 * low, 4 * high);
    for (const row of rows) {
      bins.shares.forEach((column, activity) => {
        for (let bin = low; bin < high; bin++) binSums[4 * bin + activity] += column[row.bins * bins.width + bin];
      });
    }
    for (let x = 0; x < width; x++) {
      const end = Math.max(firstBins[x] + 1, firstBins[x + 1]);
      const scale = weight / (255 * (end - firstBins[x]));
      for (let at = 4 * firstBins[x]; at < 4 * end; at++) shares[4 * x + (at & 3)] += binSums[at] * scale;
    }
  }

  /**
   * @param {import("./hierarchy.js").Span} span
   * @param {number} weight
   */
  addBars([first, end], weight) {
    const { begin, end: ends, state, waiting, mpiShare } = this.view.tracks.bars;
    const { from } = this;
    const scale = this.width / (this.to - from);
    for (let bar = first; bar < end; bar++) {
      let left = (begin[bar] - from) * scale;
      const right = (ends[bar] - from) * scale;
      if (waiting[bar] > 0) this.cover(left, (left += waiting[bar] * scale), waitingActivity, weight);
      if (mpiShare[bar] > 0) this.cover(left, right, states.mpi - 1, (weight * mpiShare[bar]) / 10);
      if (state[bar] !== states.idle) this.cover(left, right, state[bar] - 1, weight * (1 - mpiShare[bar] / 10));
    }
  }

  /**
   * @param {number} left
   * @param {number} right
   * @param {number} activity
   * @param {number} weight
   */
  cover(left, right, activity, weight) {
    if (left < 0) left = 0;
    if (right > this.width) right = this.width;
    for (let x = left | 0; left < right; left = ++x) {
      this.shares[4 * x + activity] += ((right < x + 1 ? right : x + 1) - left) * weight;
    }
  }
}

/** An image that takes a band of rows at a time. */
export class Bands {
  /**
   * @param {number} width
   * @param {number} height
   */
  constructor(width, height) {
    this.image = new ImageData(width, Math.max(1, height));
    this.pixels = new Uint32Array(this.image.data.buffer);
    this.colors = activities.map(rgb);
  }

  /**
   * Splits each column by its shares, with waiting at the bottom. Beside single calls, averages step back.
   * @param {Columns} columns
   * @param {number} top
   * @param {number} height
   * @param {boolean} dimsAverages
   */
  stack({ shares, isExact, width }, top, height, dimsAverages = false) {
    const colors = this.colors.map(([red, green, blue]) => red | (green << 8) | (blue << 16));
    for (let x = 0; x < width; x++) {
      const alpha = (dimsAverages && !isExact[x] ? 90 : 255) << 24;
      let [y, sum] = [0, 0];
      for (let activity = waitingActivity; activity >= 0; activity--) {
        sum += shares[4 * x + activity];
        const end = Math.min(height, Math.max(Math.round(sum * height), Number(sum >= 0.01)));
        for (; y < end; y++) this.pixels[(top + height - 1 - y) * width + x] = colors[activity] | alpha;
      }
    }
  }

  /**
   * For a band that is too thin to split. Its waiting would drown in a plain mixture, so it is given more weight.
   * @param {Columns} columns
   * @param {number} top
   * @param {number} height
   * @param {number} fullWaiting the share that has the colour of waiting alone
   */
  blend({ shares, width }, top, height, fullWaiting) {
    const [first, second, third, last] = this.colors;
    for (let x = 0; x < width; x++) {
      const [a, b, c, waiting] = [shares[4 * x], shares[4 * x + 1], shares[4 * x + 2], shares[4 * x + 3]];
      const tint = a + b + c > 0 ? Math.min(1, waiting / fullWaiting) : 1;
      const rest = tint < 1 ? (1 - tint) / (a + b + c) : 0;
      let pixel = Math.min(255, 258 * (a + b + c + waiting)) << 24;
      for (let i = 0; i < 3; i++)
        pixel |= (rest * (a * first[i] + b * second[i] + c * third[i]) + tint * last[i] + 0.5) << (8 * i);
      this.pixels[top * width + x] = pixel;
    }
    for (let y = top + 1; y < top + height; y++) this.pixels.copyWithin(y * width, top * width, (top + 1) * width);
  }
}
