// The frame around the views.
import { chooseTheme, chosenTheme, flushAddress, readAddress } from "./address.js";
import { page } from "./data.js";
import { button, div, element, fill, hideTooltip, onKeys, span, table } from "./dom.js";
import { explorerView } from "./explorer.js";
import { count, seconds } from "./format.js";
import { matrixView } from "./matrix.js";
import { overviewView } from "./overview.js";
import { timelineView } from "./timeline.js";

/** @typedef {{root: HTMLElement, open: (parameters: URLSearchParams) => void}} View */

/** @returns {{name: string, title: string, make: () => View, view?: View}[]} those that the data allow */
function availableViews() {
  const { timeline, matrix } = page;
  return [
    { name: "overview", title: "Overview", make: overviewView },
    { name: "explorer", title: "Explorer", make: explorerView },
    ...(timeline ? [{ name: "timeline", title: "Timeline", make: () => timelineView(timeline) }] : []),
    ...(matrix ? [{ name: "communication", title: "Communication", make: () => matrixView(matrix) }] : []),
  ];
}

function keysDialog() {
  const keys = [
    ["Anywhere", "1 to 4", "choose a view"],
    ["", "T", "switch between light and dark"],
    ["Trees", "arrow keys, Enter", "move, open and close"],
    ["", "*", "open the whole subtree"],
    ["", "/", "search"],
    ["", "L", "go to the largest call path"],
    ["Timeline", "+ −, wheel, drag", "zoom in time"],
    ["", "] [", "show fewer or more ranks"],
    ["", "arrow keys, drag with Shift", "move"],
    ["", "N, P", "next or previous wait"],
    ["", "C", "go to the cause of the selected wait"],
    ["", "J, K", "previous or next call"],
    ["", ", .", "step along the critical path"],
    ["", "G", "go to a rank"],
    ["", "0", "show the whole run"],
    ["", "Esc", "select nothing"],
    ["Heat map, matrix", "arrow keys", "read a cell"],
    ["Matrix", "+ −, wheel, drag; 0; G", "zoom; show all ranks; go to a rank"],
  ];
  const close = element("form", { method: "dialog" }, element("button", {}, "Close"));
  return element("dialog", { "aria-label": "Keys" }, table(["where", "keys", "action"], keys, []), close);
}

function partialBanner() {
  const text = ` Any figure here may be wrong: ${page.whyPartial}.`;
  return element("div", { class: "partial", role: "alert" }, element("strong", {}, "Partial result."), text);
}

function focusBanner() {
  const joined = page.intervals > 1 && page.timeline !== null && " The timeline leaves out the time between them.";
  return element("div", { class: "focus", role: "note" }, page.focus, joined);
}

function profileBanner() {
  const text = " It does not show waiting or its causes, so the cost of uneven work is only a bound. A trace would.";
  return element("div", { class: "focus", role: "note" }, element("strong", {}, "This is a profile."), text);
}

/**
 * After a click on a control, the keys go on working where they did.
 * @param {HTMLElement} stage
 */
function keepKeys(stage) {
  const receivers = ".tree, canvas[tabindex]";
  /** @type {Element | undefined} */
  let last;
  function refocus() {
    const target = last?.isConnected ? last : (stage.querySelector(receivers) ?? stage);
    if (target instanceof HTMLElement && !document.querySelector("dialog[open]")) target.focus({ preventScroll: true });
  }
  const isAt = (/** @type {Event} */ { target }, /** @type {string} */ selector) =>
    target instanceof Element && target.closest(selector);
  addEventListener("focusin", (event) => (last = isAt(event, receivers) || last));
  // Whoever walks through the controls with the keyboard keeps the place there.
  addEventListener("click", (event) => {
    const isTyping = isAt(event, "select, input:not([type=checkbox])");
    if (!isTyping && (event.detail > 0 || document.activeElement === document.body)) refocus();
  });
  addEventListener("change", (event) => isAt(event, "select:hover") && refocus());
  addEventListener("close", refocus, { capture: true });
  return refocus;
}

function start() {
  const views = availableViews();
  const tabs = views.map(({ name, title }) => element("a", { href: `#${name}` }, title));
  const [stage, dialog] = [element("main", {}), keysDialog()];

  const refocus = keepKeys(stage);
  const preference = matchMedia("(prefers-color-scheme: dark)");

  function applyTheme() {
    const theme = chosenTheme() ?? (preference.matches ? "dark" : "light");
    if (document.documentElement.dataset.theme === theme) return;
    document.documentElement.dataset.theme = theme;
    dispatchEvent(new Event("themechange"));
  }
  function switchTheme() {
    chooseTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark");
    applyTheme();
  }
  preference.addEventListener("change", applyTheme);

  function navigate() {
    const { view: name, parameters } = readAddress(views.map((each) => each.name));
    applyTheme();
    const current = views.find((each) => each.name === name) ?? views[0];
    const view = (current.view ??= current.make());
    tabs.forEach((tab, index) => tab.setAttribute("aria-current", views[index] === current ? "page" : "false"));
    hideTooltip();
    if (!view.root.isConnected) {
      fill(stage, view.root);
      stage.scrollTop = 0;
      refocus();
    }
    view.open(parameters);
  }

  const facts = [
    count(page.ranks, "rank"),
    page.threads > page.ranks && count(page.threads, "thread"),
    seconds(page.assessment.duration),
    page.events > 0 && count(page.events, "event"),
  ];
  const masthead = element(
    "header",
    { class: "masthead" },
    element("span", { class: "brand", title: `Written by scout ${page.version}` }, "scout"),
    element("nav", { "aria-label": "Views" }, ...tabs),
    div("run", element("strong", {}, page.title), span("muted", facts.filter(Boolean).join(" · "))),
    button("Theme", "Switch between light and dark (T)", switchTheme),
    button("Keys", "List the keys (?)", () => dialog.showModal()),
  );
  document.title = `${page.title} – scout`;
  stage.tabIndex = -1;
  fill(
    document.body,
    masthead,
    page.whyPartial !== "" && partialBanner(),
    page.assessment.isProfile && profileBanner(),
    page.focus !== "" && focusBanner(),
    stage,
    dialog,
  );
  onKeys(document.body, {
    ...Object.fromEntries(tabs.map((tab, index) => [index + 1, () => tab.click()])),
    t: switchTheme,
    "?": () => dialog.showModal(),
  });
  for (const name of ["scroll", "pointerdown", "blur"])
    addEventListener(name, hideTooltip, { capture: name !== "blur" });
  for (const name of ["keyup", "pointerup"]) addEventListener(name, flushAddress);
  addEventListener("hashchange", navigate);
  navigate();
}

start();
