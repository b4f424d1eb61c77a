// How a mouse and fingers move through a plot. All positions are in its CSS pixels.
import { element, hideTooltip } from "./dom.js";

/**
 * @typedef {[x: number, y: number]} Point
 *
 * @typedef {object} Gestures
 * @property {(at: Point) => void} hover
 * @property {(at: Point, isTouch: boolean) => void} tap
 * @property {(by: Point) => void} pan
 * @property {(factors: Point, at: Point) => void} pinch above 1 to see more
 * @property {(factor: number, at: Point, event: WheelEvent) => void} wheel
 * @property {(from: Point, to: Point) => [Point, Point]} box the corners of what a drag would choose
 * @property {(corners: [Point, Point]) => void} choose
 */

/**
 * A drag with the mouse chooses a box, or with Shift pans. One finger pans, and two zoom.
 * @param {HTMLCanvasElement} canvas
 * @param {Gestures} gestures
 * @returns {HTMLElement} which shows the box, and belongs beside the canvas
 */
export function followGestures(canvas, gestures) {
  const band = element("div", { class: "band", hidden: "" });
  /** @type {Map<number, Point>} */
  const pressed = new Map();
  /** @type {{start: Point, choosesBox: boolean, hasMoved: boolean} | undefined} */
  let drag;
  /** @type {(event: MouseEvent) => Point} */
  const pointOf = ({ clientX, clientY }) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };

  /** @type {(last: Point, at: Point, other: Point) => void} */
  function pinch(last, at, other) {
    // Fingers that are nearly in line along one axis say nothing about the other.
    const factor = (/** @type {number} */ axis) => {
      const [before, now] = [last, at].map((point) => Math.abs(point[axis] - other[axis]));
      return Math.min(before, now) > 30 ? before / now : 1;
    };
    gestures.pinch([factor(0), factor(1)], other);
  }

  canvas.style.touchAction = "none";
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    pressed.set(event.pointerId, pointOf(event));
    const choosesBox = event.pointerType === "mouse" && event.button === 0 && !event.shiftKey;
    drag = { start: pointOf(event), choosesBox, hasMoved: pressed.size > 1 };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const [at, last] = [pointOf(event), pressed.get(event.pointerId)];
    if (!drag || !last) return event.pointerType === "touch" || gestures.hover(at);
    drag.hasMoved ||= Math.hypot(at[0] - drag.start[0], at[1] - drag.start[1]) > (drag.choosesBox ? 4 : 8);
    if (!drag.hasMoved) return;
    hideTooltip();
    const other = [...pressed].find(([id]) => id !== event.pointerId);
    pressed.set(event.pointerId, at);
    if (other) return pinch(last, at, other[1]);
    if (!drag.choosesBox) return gestures.pan([last[0] - at[0], last[1] - at[1]]);
    const [[left, top], [right, bottom]] = gestures.box(drag.start, at);
    band.style.cssText = `left: ${left}px; top: ${top}px; width: ${right - left}px; height: ${bottom - top}px`;
    band.hidden = false;
  });
  for (const name of /** @type {const} */ (["pointerup", "pointercancel"])) {
    canvas.addEventListener(name, (event) => {
      if (!pressed.delete(event.pointerId) || !drag) return;
      band.hidden = true;
      if (name === "pointercancel") return;
      if (!drag.hasMoved) gestures.tap(pointOf(event), event.pointerType === "touch");
      else if (drag.choosesBox) gestures.choose(gestures.box(drag.start, pointOf(event)));
    });
  }
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      hideTooltip();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) gestures.pan([event.deltaX, 0]);
      else gestures.wheel(1.002 ** event.deltaY, pointOf(event), event);
    },
    { passive: false },
  );
  return band;
}
