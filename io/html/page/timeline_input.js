// What the pointer does in the timeline.
import { showTooltip, hideTooltip } from "./dom.js";
import { clamp } from "./format.js";
import { followGestures } from "./gestures.js";
import { goToRank } from "./timeline_jumps.js";
import { bandAt } from "./timeline_paint.js";
import { barAtPoint, describePoint, mostBlamed } from "./timeline_text.js";

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import("./viewport.js").Viewport} view
 * @param {(change: import("./address.js").Change) => void} changed
 */
export function followPointer(canvas, view, changed) {
  /** @param {import("./gestures.js").Point} at */
  function hover([x, y]) {
    const { left, top } = canvas.getBoundingClientRect();
    const lines = describePoint(view, x, y);
    if (lines.length > 0) showTooltip(left + x, top + y, lines);
    else hideTooltip();
  }
  const heightShare = (/** @type {number} */ y) => clamp((y - view.frame.top) / view.frame.height, 0, 1);

  return followGestures(canvas, {
    hover,
    tap([x, y], isTouch) {
      const rows = bandAt(view, view.rowAt(y));
      const isBeside = x < view.frame.left || x > view.frame.left + view.frame.width;
      if (isBeside && rows.length > 0) goToRank(view, mostBlamed(view, rows));
      else [view.bar, view.step] = [barAtPoint(view, x, y), -1];
      changed("move");
      if (isTouch && !isBeside && view.bar < 0) hover([x, y]);
    },
    pan([dx, dy]) {
      view.pan(dx / view.frame.width);
      view.setRows(view.top + (dy / view.frame.height) * view.count, view.count);
      changed("move");
    },
    pinch([across, down], [x, y]) {
      view.zoom(across, view.time(x));
      view.zoomRows(down, heightShare(y));
      changed("move");
    },
    wheel(factor, [x, y], { altKey }) {
      if (x < view.frame.left || altKey) view.zoomRows(factor, heightShare(y));
      else view.zoom(factor, view.time(x));
      changed("move");
    },
    box([x0, y0], [x1, y1]) {
      const { left, top, width, height } = view.frame;
      const hasRows = view.count > 32 && Math.abs(y1 - y0) > 24;
      const [from, to] = [Math.min(x0, x1), Math.max(x0, x1)].map((x) => clamp(x, left, left + width));
      const hasTime = to - from > 4;
      return [
        [hasTime ? from : left, hasRows ? Math.max(top, Math.min(y0, y1)) : top],
        [hasTime ? to : left + width, hasRows ? Math.min(top + height, Math.max(y0, y1)) : top + height],
      ];
    },
    choose([[left, top], [right, bottom]]) {
      view.setTimes(view.time(left), view.time(right) - view.time(left));
      view.setRows(view.top + heightShare(top) * view.count, (heightShare(bottom) - heightShare(top)) * view.count);
      changed("jump");
    },
  });
}
