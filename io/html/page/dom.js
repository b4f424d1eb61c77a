// Builds elements. Strings become text nodes, so nothing from a trace is ever parsed as markup.

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean>} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const result = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) result.setAttribute(name, String(value));
  fill(result, ...children);
  return result;
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/**
 * @param {string} className
 * @param {Child[]} children
 */
export function div(className, ...children) {
  return element("div", { class: className }, ...children);
}

/**
 * @param {string} className
 * @param {Child[]} children
 */
export function span(className, ...children) {
  return element("span", { class: className }, ...children);
}

/**
 * @param {string} label
 * @param {string} title
 * @param {() => void} action
 */
export function button(label, title, action) {
  const result = element("button", { type: "button", title }, label);
  result.addEventListener("click", action);
  return result;
}

/**
 * A row of buttons, of which one is pressed.
 * @param {string} label
 * @param {string[]} options
 * @param {(index: number) => void} choose
 */
export function choice(label, options, choose) {
  const buttons = options.map((option, index) => button(option, "", () => choose(index)));
  /** @param {number} index */
  const press = (index) => buttons.forEach((each, i) => each.setAttribute("aria-pressed", String(i === index)));
  return { root: element("div", { class: "choice", role: "group", "aria-label": label }, ...buttons), press };
}

/**
 * @param {Child[]} content of its label
 * @param {(isOn: boolean) => void} change
 */
export function checkbox(content, change) {
  const box = element("input", { type: "checkbox" });
  box.addEventListener("change", () => change(box.checked));
  return { box, label: element("label", {}, box, ...content) };
}

/**
 * A field that takes the number of a rank. It hands the keys back to its view afterwards.
 * @param {number} ranks
 * @param {(rank: number) => void} go
 */
export function rankField(ranks, go) {
  const label = "Go to rank";
  const field = element("input", {
    type: "number",
    min: 0,
    max: ranks - 1,
    required: "",
    placeholder: label,
    "aria-label": label,
  });
  /** @param {boolean} goes */
  function finish(goes) {
    if (goes && !field.reportValidity()) return;
    if (goes) go(field.valueAsNumber);
    field.value = "";
    const canvas = field.closest(".pane")?.querySelector("canvas[tabindex]");
    if (canvas instanceof HTMLElement) canvas.focus({ preventScroll: true });
  }
  onKeys(field, { Enter: () => finish(true), Escape: () => finish(false) });
  return field;
}

/**
 * A sentence whose names of code stand between backticks.
 * @param {string} text
 */
export function prose(text) {
  const unbroken = (/** @type {string} */ words) => words.replace(/(\d) ([mµn]?s)\b/g, "$1\u00a0$2");
  return text.split("`").map((part, index) => (index % 2 === 1 ? element("code", {}, part) : unbroken(part)));
}

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 * @param {number[]} numeric the columns that hold numbers
 */
export function table(headings, rows, numeric) {
  /** @type {(tag: "th" | "td", cells: Child[]) => HTMLElement} */
  const row = (tag, cells) =>
    element("tr", {}, ...cells.map((cell, i) => element(tag, numeric.includes(i) ? { class: "number" } : {}, cell)));
  const body = element("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return element("table", {}, element("thead", {}, row("th", headings)), body);
}

/**
 * Calls `action` on a key in `actions`, and keeps the browser from acting on it too.
 * @param {HTMLElement} target
 * @param {Record<string, () => void>} actions
 */
export function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    const isTyping = event.target instanceof HTMLInputElement && event.target.type !== "checkbox";
    if (isTyping && event.target !== target) return;
    event.preventDefault();
    event.stopPropagation();
    actions[event.key]();
  });
}

const tooltip = element("div", { class: "tooltip", role: "status", hidden: "" });

/**
 * @param {number} x in the window
 * @param {number} y
 * @param {string[]} lines the first is the heading
 */
export function showTooltip(x, y, [heading, ...lines]) {
  fill(tooltip, element("strong", {}, heading), ...lines.map((line) => div("", line)));
  if (!tooltip.isConnected) document.body.append(tooltip);
  tooltip.hidden = false;
  /** @type {(at: number, size: number, room: number) => string} */
  const beside = (at, size, room) => `${at + 14 + size < room ? at + 14 : Math.max(0, at - 14 - size)}px`;
  tooltip.style.left = beside(x, tooltip.offsetWidth, innerWidth);
  tooltip.style.top = beside(y, tooltip.offsetHeight, innerHeight);
}

export function hideTooltip() {
  tooltip.hidden = true;
}
