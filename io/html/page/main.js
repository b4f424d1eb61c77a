// The frame around the views. The address names the view and its selection, so links and the back button work.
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
    ["", "arrow keys", "move"],
    ["", "N, P", "next or previous wait"],
    ["", "0", "show the whole run"],
    ["Heat map, matrix", "arrow keys", "read a cell"],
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

function start() {
  const views = availableViews();
  const tabs = views.map(({ name, title }) => element("a", { href: `#${name}` }, title));
  const [stage, dialog] = [element("main", {}), keysDialog()];

  /** @param {boolean} isDark */
  function setTheme(isDark) {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    dispatchEvent(new Event("themechange"));
  }
  const switchTheme = () => setTheme(document.documentElement.dataset.theme !== "dark");
  const preference = matchMedia("(prefers-color-scheme: dark)");
  preference.addEventListener("change", () => setTheme(preference.matches));
  setTheme(preference.matches);

  function navigate() {
    const [name, query] = location.hash.slice(1).split("?");
    const current = views.find((each) => each.name === name) ?? views[0];
    const view = (current.view ??= current.make());
    tabs.forEach((tab, index) => tab.setAttribute("aria-current", views[index] === current ? "page" : "false"));
    hideTooltip();
    if (!view.root.isConnected) {
      fill(stage, view.root);
      stage.scrollTop = 0;
      // The keys of a view work at once.
      const target = view.root.querySelector(".tree, canvas[tabindex='0']") ?? stage;
      if (target instanceof HTMLElement) target.focus({ preventScroll: true });
    }
    view.open(new URLSearchParams(query));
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
    page.focus !== "" && focusBanner(),
    stage,
    dialog,
  );
  onKeys(document.body, {
    ...Object.fromEntries(tabs.map((tab, index) => [index + 1, () => tab.click()])),
    t: switchTheme,
    "?": () => dialog.showModal(),
  });
  addEventListener("hashchange", navigate);
  navigate();
}

start();
