// The ranks and their threads over time.
import { writeAddress } from "./address.js";
import { Surface, color, drawPixels } from "./canvas.js";
import { allFindings, page } from "./data.js";
import { button, checkbox, div, element, fill, hideTooltip, onKeys, rankField, span } from "./dom.js";
import { clamp } from "./format.js";
import { callRate, isPastDetail, zoomCommand } from "./timeline_command.js";
import { followPointer } from "./timeline_input.js";
import { goToBar, goToBlamed, goToFinding, goToRank, goToWait, stepBar, stepPath } from "./timeline_jumps.js";
import { blameList, waitList } from "./timeline_lists.js";
import { paintTimeline, wholeRunPixels } from "./timeline_paint.js";
import { describeBar, describeStep, timelineNote, waitLine } from "./timeline_text.js";
import { states } from "./tracks.js";
import { Viewport, layerNames } from "./viewport.js";

/**
 * The whole run in one bar, with a frame around the time in sight.
 * @param {Viewport} view
 * @param {() => void} moved
 */
function wholeRun(view, moved) {
  const { begin, end } = view.timeline;
  /** @type {{key: string, image: ImageData} | undefined} */
  let cache;
  const surface = new Surface("The whole run, averaged over all ranks", (pen) => {
    const [{ left, width }, height] = [view.frame, surface.height - 4];
    const key = `${width} ${color("text")}`;
    if (width === 1) return;
    if (cache?.key !== key) cache = { key, image: wholeRunPixels(view, width, height) };
    drawPixels(pen, cache.image, [left, 2, width, height]);
    pen.fillStyle = color("muted");
    pen.textAlign = "right";
    pen.fillText("whole run", left - 8, surface.height / 2);
    const [from, to] = [view.from, view.to].map((time) => left + ((time - begin) / (end - begin)) * width);
    pen.strokeStyle = color("focus");
    pen.lineWidth = 2;
    if (to - from < width - 1) pen.strokeRect(from, 1, Math.max(1, to - from), height + 2);
  });
  /** @param {PointerEvent} event */
  function follow({ buttons, offsetX }) {
    if (buttons !== 1) return;
    const length = view.to - view.from;
    view.setTimes(begin + ((offsetX - view.frame.left) / view.frame.width) * (end - begin) - length / 2, length);
    moved();
  }
  surface.canvas.addEventListener("pointerdown", follow);
  surface.canvas.addEventListener("pointermove", follow);
  surface.canvas.removeAttribute("tabindex");
  return surface;
}

/**
 * @param {Viewport} view
 * @param {(bar: number) => void} go
 */
function selectionText(view, go) {
  const lines = view.bar >= 0 ? describeBar(view, view.bar, 50) : view.step >= 0 ? describeStep(view) : [];
  if (lines.length === 0) return [div("muted", "Select a call to see what it waits for, and its messages.")];
  const [heading, time, ...rest] = lines;
  return [
    div("", element("strong", {}, heading.text), " ", span("muted", time.text)),
    ...rest.map(({ text, link, bar = -1 }) =>
      div(link ? "" : "muted", text, " ", bar >= 0 && link && button(link, "", () => go(bar))),
    ),
  ];
}

/** A command that can be copied. */
function commandOffer() {
  const [purpose, code] = [span(""), element("code", {})];
  const copy = button("Copy", "Copy the command", () => {
    getSelection()?.selectAllChildren(code);
    navigator.clipboard?.writeText(code.textContent ?? "").catch(() => {}); // it is selected all the same
  });
  const root = element("div", { class: "offer", hidden: "" }, purpose, code, copy);
  /** @param {ReturnType<typeof zoomCommand> | false} command */
  function show(command) {
    root.hidden = !command;
    if (!command) return;
    fill(purpose, command.isAll ? "For every call here, run" : "For every call in the middle of this, run");
    fill(code, command.text);
  }
  return { root, show };
}

/**
 * @param {import("./schema.js").Timeline} timeline
 * @returns {import("./main.js").View}
 */
export function timelineView(timeline) {
  const view = new Viewport(timeline);
  const [note, selection, offer, rate] = [div("note"), div("selection"), commandOffer(), callRate()];
  const worst = waitList(view);
  const barOfWait = timeline.waits.map((wait) => view.tracks.barAt(wait.location, wait.begin + view.tracks.unit / 2));
  const chosenWait = () => (view.bar < 0 ? -1 : barOfWait.indexOf(view.bar));

  const rows = new Surface("Ranks over time. Plus and minus zoom, and the arrow keys move.", (pen) => {
    const painted = paintTimeline(pen, view, rows);
    fill(note, timelineNote(view, painted));
    offer.show(isPastDetail(view, painted.detail) && zoomCommand(view, rate));
    overview.draw();
  });
  const overview = wholeRun(view, () => changed("move"));

  /** @param {import("./address.js").Change} change */
  function changed(change) {
    hideTooltip();
    writeAddress(view.state(), change);
    fill(selection, ...selectionText(view, (bar) => jump(() => goToBar(view, bar))()));
    worst.entries.forEach((entry, index) => entry.setAttribute("aria-current", String(index === chosenWait())));
    for (const name of layerNames) layers[name].box.checked = view.layers[name];
    sorting.box.checked = view.isSorted;
    rows.drawSoon();
  }
  /** @type {(action: () => unknown) => () => void} */
  const jump = (action) => () => (action(), changed("jump"));
  /** @type {(action: () => unknown) => () => void} */
  const move = (action) => () => (action(), changed("move"));

  /** @param {URLSearchParams} parameters */
  function open(parameters) {
    const [wait, finding, rank] = ["wait", "finding", "blame"].map((name) => parseInt(parameters.get(name) ?? ""));
    // An entry of a list leaves the layers and the order as they are.
    const { hide, sort } = Number.isNaN(wait) && Number.isNaN(rank) ? {} : view.state();
    if (hide) parameters.set("hide", String(hide));
    if (sort) parameters.set("sort", String(sort));
    view.restore(parameters);
    if (wait in timeline.waits) goToWait(view, timeline.waits[wait]);
    if (finding in allFindings()) goToFinding(view, allFindings()[finding]);
    if (rank in view.blame) goToBlamed(view, rank);
    changed("none");
    if (root.scrollHeight > innerHeight) chart.scrollIntoView({ block: "nearest" });
  }
  const showAll = jump(() => {
    view.setRanks();
    view.setTimes(timeline.begin, Infinity);
  });
  /** @param {number} direction */
  function stepWait(direction) {
    const index = clamp(chosenWait() + direction, 0, timeline.waits.length - 1);
    if (index in timeline.waits) goToWait(view, timeline.waits[index]);
    worst.entries[index]?.parentElement?.scrollTo(0, worst.entries[index].offsetTop - worst.entries[0].offsetTop - 100);
  }
  function goToCause() {
    const { bar: cause = -1 } = view.tracks.bars.waiting[view.bar] > 0 ? waitLine(view, view.bar) : {};
    if (cause >= 0) goToBar(view, cause);
  }

  /** @type {(name: (typeof layerNames)[number], label: string) => ReturnType<typeof checkbox>} */
  const layer = (name, label) =>
    checkbox([name !== "threads" && span(`swatch ${name}`), label], (isOn) => {
      view.layers[name] = isOn;
      if (name === "threads") view.setRanks(view.ranks);
      changed("jump");
    });
  const layers = {
    path: layer("path", "Critical path"),
    messages: layer("messages", "Messages"),
    threads: layer("threads", "Threads and streams"),
  };
  const sorting = checkbox(["Sort rows"], (isOn) => {
    view.isSorted = isOn;
    view.setRanks(view.ranks);
    changed("jump");
  });
  const [previousStep, nextStep] = [-1, 1].map((direction) => jump(() => stepPath(view, direction)));
  const field = rankField(page.ranks, (rank) => jump(() => goToRank(view, rank))());
  /** @type {(name: string, label: string) => HTMLElement} */
  const key = (name, label) => span("key", span(`swatch ${name}`), label);
  const hasRuntime = view.tracks.bars.state.includes(states.runtime) || timeline.bins?.shares[2].some(Boolean);
  const chart = element(
    "section",
    { class: "card pane chart" },
    element(
      "header",
      {},
      element("h2", {}, "Timeline"),
      page.ranks > 8 && field,
      view.tracks.critical.length > 0 &&
        div(
          "choice",
          button("‹", "Step back along the critical path (,)", previousStep),
          button("Critical path ›", "Step along the critical path (.)", nextStep),
        ),
      div(
        "choice",
        button(
          "−",
          "Zoom out (−)",
          move(() => view.zoom(2)),
        ),
        button(
          "+",
          "Zoom in (+), or drag over the timeline",
          move(() => view.zoom(0.5)),
        ),
      ),
      button("Whole run", "Show the whole run and all ranks (0)", showAll),
    ),
    div("whole-run", overview.canvas),
    div("plot lanes", rows.canvas, followPointer(rows.canvas, view, changed)),
    div(
      "legend",
      key("computation", "Computing"),
      key("mpi", "MPI"),
      hasRuntime && key("runtime", "Other runtimes and I/O"),
      key("waiting", "Waiting"),
      layers.path.label,
      layers.messages.label,
      view.locations.hasThreads && layers.threads.label,
    ),
    note,
    offer.root,
    selection,
  );
  const root = div("with-sidebar", chart, div("stack", blameList(view, sorting.label), worst.pane));
  onKeys(root, {
    "+": move(() => view.zoom(0.5)),
    "=": move(() => view.zoom(0.5)),
    "-": move(() => view.zoom(2)),
    ArrowLeft: move(() => view.pan(-0.2)),
    ArrowRight: move(() => view.pan(0.2)),
    ArrowUp: move(() => view.setRows(view.top - Math.ceil(view.count / 4), view.count)),
    ArrowDown: move(() => view.setRows(view.top + Math.ceil(view.count / 4), view.count)),
    "]": move(() => view.zoomRows(0.5)),
    "[": move(() => view.zoomRows(2)),
    0: showAll,
    n: jump(() => stepWait(1)),
    p: jump(() => stepWait(-1)),
    j: move(() => stepBar(view, -1)),
    k: move(() => stepBar(view, 1)),
    c: jump(goToCause),
    ",": previousStep,
    ".": nextStep,
    g: () => field.focus(),
    Escape: move(() => (view.bar = view.step = view.rank = -1)),
  });
  return { root, open };
}
