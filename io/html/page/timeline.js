// The ranks over time, and the list of the worst waits.
import { Surface, color, drawPixels } from "./canvas.js";
import { page, pathName, pathTrail } from "./data.js";
import { button, div, element, fill, onKeys, span } from "./dom.js";
import { clamp, count, moment, seconds } from "./format.js";
import { Viewport } from "./lanes.js";
import { followKeys, followPointer } from "./timeline_input.js";
import { paintTimeline, wholeRunPixels } from "./timeline_paint.js";

const gutter = 92;

/** @param {number} wait */
export function timelineLink(wait) {
  return `#timeline?wait=${wait}`;
}

/**
 * The whole run in one bar, with a frame around the time in sight.
 * @param {Viewport} view
 * @param {() => void} redraw
 */
function wholeRun(view, redraw) {
  const { begin, end } = view.timeline;
  /** @type {{key: string, image: ImageData} | undefined} */
  let cache;
  const surface = new Surface("The whole run, averaged over all ranks", (pen) => {
    const [width, height] = [Math.max(1, surface.width - gutter - 12), surface.height - 4];
    const key = `${width} ${color("text")}`;
    if (cache?.key !== key) cache = { key, image: wholeRunPixels(view, width, height) };
    drawPixels(pen, cache.image, [gutter, 2, width, height]);
    pen.fillStyle = color("muted");
    pen.textAlign = "right";
    pen.fillText("whole run", gutter - 8, surface.height / 2);
    const [left, right] = [view.from, view.to].map((time) => gutter + ((time - begin) / (end - begin)) * width);
    pen.strokeStyle = color("focus");
    pen.lineWidth = 2;
    if (right - left < width - 1) pen.strokeRect(left, 1, Math.max(1, right - left), height + 2);
  });
  /** @param {PointerEvent} event */
  function follow({ buttons, offsetX }) {
    if (buttons !== 1) return;
    const length = view.to - view.from;
    view.setTimes(begin + ((offsetX - gutter) / view.frame.width) * (end - begin) - length / 2, length);
    redraw();
  }
  surface.canvas.addEventListener("pointerdown", follow);
  surface.canvas.addEventListener("pointermove", follow);
  surface.canvas.tabIndex = -1;
  return surface;
}

/**
 * @param {import("./schema.js").Instance} wait
 * @param {number} index
 * @param {number} end of the run
 */
function waitEntry(wait, index, end) {
  return element(
    "a",
    { class: "entry", href: timelineLink(index), title: pathTrail(wait.path, 8) },
    div("spread", span("name", pathName(wait.path)), element("strong", {}, seconds(wait.seconds))),
    div("muted", `Rank ${wait.rank} waits for rank ${wait.cause}`),
    div("muted", `${wait.name}, at ${moment(wait.begin, end / 2000, end)}`),
  );
}

/**
 * @param {Viewport} view
 * @param {ReturnType<typeof paintTimeline>} painted
 */
function timelineNote(view, { showsCalls, showsBins, hidesMessages }) {
  const { ranksEach, isComplete } = view.timeline;
  const averages = `averaged over bins of ${seconds(view.binWidth)}${ranksEach > 1 ? ` and ${count(ranksEach, "rank")}` : ""}`;
  return [
    `${seconds(view.to - view.from)} in sight.`,
    !showsCalls && `Aggregated: ${averages}. ${isComplete ? "Zoom in" : "Choose a wait"} to see single calls.`,
    showsCalls && (showsBins ? `Single MPI calls, and elsewhere ${averages}.` : "Single MPI calls."),
    view.lanes.length < page.ranks && view.wait && `${view.lanes.length} of ${count(page.ranks, "rank")}.`,
    hidesMessages && "Zoom in to see the messages.",
    page.threads > page.ranks && "Each rank is shown by its master thread.",
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * @param {import("./schema.js").Timeline} timeline
 * @returns {import("./main.js").View}
 */
export function timelineView(timeline) {
  const view = new Viewport(timeline);
  const layers = { criticalPath: true, messages: true };
  const [note, caption] = [div("note"), element("h2", {})];
  const entries = timeline.waits.map((wait, index) => waitEntry(wait, index, timeline.end));
  const chosen = () => (view.wait ? timeline.waits.indexOf(view.wait) : -1);

  const lanes = new Surface("Ranks over time. Plus and minus zoom, and the arrow keys move.", (pen) => {
    const laneHeight = Math.min(100, (lanes.height - 32) / view.lanes.length);
    view.frame = { left: gutter, top: 28, width: Math.max(1, lanes.width - gutter - 12), laneHeight };
    fill(note, timelineNote(view, paintTimeline(pen, view, layers)));
    bar.draw();
  });
  let frame = 0;
  function redraw() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => lanes.draw());
  }
  const bar = wholeRun(view, redraw);

  /** @param {URLSearchParams} parameters */
  function open(parameters) {
    const wait = timeline.waits[Number(parameters.get("wait") ?? NaN)];
    if (wait) view.focus(wait);
    else view.showAll();
    // A short run is mostly the start of MPI, which is not what its reader came for.
    const isMostlyStart = timeline.started - timeline.begin > (timeline.end - timeline.begin) / 3;
    if (!wait && isMostlyStart && !parameters.has("all"))
      view.setTimes(timeline.started, timeline.end - timeline.started);
    fill(
      caption,
      wait
        ? `Rank ${wait.rank} waits ${seconds(wait.seconds)} in ${pathName(wait.path)} for rank ${wait.cause}`
        : "Timeline",
    );
    entries.forEach((entry, index) => entry.setAttribute("aria-current", String(index === chosen())));
    entries[chosen()]?.scrollIntoView({ block: "nearest" });
    lanes.draw();
  }
  function reset() {
    location.hash = "timeline?all";
    open(new URLSearchParams("all"));
  }
  /** @param {number} step */
  const stepWait = (step) => entries[clamp(chosen() + step, 0, entries.length - 1)]?.click();

  /** @type {(layer: keyof layers, label: string) => HTMLElement} */
  const toggle = (layer, label) => {
    const box = element("input", { type: "checkbox", checked: "" });
    box.addEventListener("change", () => ((layers[layer] = box.checked), redraw()));
    return element("label", {}, box, span(`swatch ${layer}`), label);
  };
  /** @type {(name: string, label: string) => HTMLElement} */
  const key = (name, label) => span("key", span(`swatch ${name}`), label);
  const band = element("div", { class: "band", hidden: "" });
  const chart = element(
    "section",
    { class: "card pane" },
    element(
      "header",
      {},
      caption,
      button("−", "Zoom out (−)", () => (view.zoom(2), redraw())),
      button("+", "Zoom in (+), or drag over the timeline", () => (view.zoom(0.5), redraw())),
      button("Whole run", "Show the whole run (0)", reset),
    ),
    div("whole-run", bar.canvas),
    div("plot lanes", lanes.canvas, band),
    div(
      "legend",
      key("computation", "Computing"),
      key("mpi", "MPI"),
      key("waiting", "Waiting"),
      toggle("criticalPath", "Critical path"),
      toggle("messages", "Messages"),
    ),
    note,
  );
  const list = element(
    "section",
    { class: "card pane" },
    element("header", {}, element("h2", {}, "Worst waits")),
    div("scroll", ...entries, entries.length === 0 && div("note", "No rank waits for another.")),
  );
  const root = div("with-sidebar", chart, list);
  followPointer(lanes.canvas, band, view, redraw);
  followKeys(root, view, redraw);
  onKeys(root, { 0: reset, n: () => stepWait(1), p: () => stepWait(-1) });
  return { root, open };
}
