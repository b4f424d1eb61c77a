// Canvases that follow their size and the theme, and the colours to paint them with.
import { element, hideTooltip, span } from "./dom.js";
import { clamp } from "./format.js";

/** @param {string} name of a colour in the style sheet */
export function color(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {string} name */
export function rgb(name) {
  const hex = color(name);
  return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
}

/** @returns {(share: number) => number[]} the colour of a heat map, whose lightness alone tells the value */
export function heatRamp() {
  const stops = [0, 1, 2, 3, 4].map((stop) => rgb(`heat-${stop}`));
  return (share) => {
    const at = clamp(share, 0, 1) * 4;
    const low = Math.min(3, Math.floor(at));
    return stops[low].map((value, i) => value + (stops[low + 1][i] - value) * (at - low));
  };
}

/**
 * @param {string} low
 * @param {string} high
 */
export function heatLegend(low, high) {
  return span("heat-legend", low, span("ramp"), high);
}

/** @typedef {CanvasRenderingContext2D} Pen */

export class Surface {
  width = 0;
  height = 0;
  frame = 0;

  /**
   * @param {string} label for screen readers
   * @param {(pen: Pen) => void} paint in CSS pixels
   */
  constructor(label, paint) {
    this.canvas = element("canvas", { role: "img", "aria-label": label, tabindex: 0 });
    this.paint = paint;
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    addEventListener("themechange", () => this.draw());
    // A finger leaves as soon as it has tapped.
    this.canvas.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hideTooltip());
    this.canvas.addEventListener("blur", hideTooltip);
  }

  /** With the next frame, however often it is asked for until then. */
  drawSoon() {
    this.frame ||= requestAnimationFrame(() => this.draw());
  }

  draw() {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    const { canvas } = this;
    const pen = canvas.getContext("2d");
    if (!pen || canvas.clientWidth === 0 || canvas.clientHeight === 0) return;
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    pen.textBaseline = "middle";
    this.paint(pen);
  }
}

/**
 * Stretches an image over a rectangle, and keeps its pixels sharp.
 * @param {Pen} pen
 * @param {ImageData} image
 * @param {[number, number, number, number]} rectangle
 */
export function drawPixels(pen, image, rectangle) {
  const source = element("canvas", { width: image.width, height: image.height });
  source.getContext("2d")?.putImageData(image, 0, 0);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(source, ...rectangle);
}

/**
 * The power of two by which to step through rows or columns, so that their labels do not collide.
 * @param {number} cell its size
 * @param {number} label its size
 */
export function labelStep(cell, label) {
  return 2 ** Math.max(0, Math.ceil(Math.log2(label / cell)));
}
