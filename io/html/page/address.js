// The address holds the whole view, so that a reload, the back button and a mailed link all come to the same.

/**
 * @typedef {Record<string, string | number | false | undefined>} State what is false or empty is left out
 * @typedef {"none" | "move" | "jump"} Change a jump is a step in the history, and so is a run of moves
 */

/** Browsers refuse an address that changes with every frame. */
const shortestPause = 120;
const pauseOfRun = 1000;

const address = {
  view: "",
  /** @type {"light" | "dark" | undefined} if the reader has chosen one */
  theme: undefined,
  /** @type {Map<string, URLSearchParams>} by view, where it was left */
  states: new Map(),
  lastMove: -Infinity,
  lastWrite: -Infinity,
  timer: 0,
};

/**
 * A view that is named alone opens as it was left.
 * @param {string[]} views the first is the default
 */
export function readAddress(views) {
  clearTimeout(address.timer);
  address.timer = 0;
  const [name, query] = location.hash.slice(1).split("?");
  const parameters = new URLSearchParams(query);
  const theme = parameters.get("theme");
  if (theme === "light" || theme === "dark") address.theme = theme;
  parameters.delete("theme");
  address.view = views.includes(name) ? name : views[0];
  address.lastMove = -Infinity;
  const last = String(parameters) === "" && address.states.get(address.view);
  return { view: address.view, parameters: new URLSearchParams(last || parameters) };
}

/** @param {"pushState" | "replaceState"} method */
function writeHistory(method) {
  clearTimeout(address.timer);
  address.timer = 0;
  address.lastWrite = performance.now();
  const parameters = new URLSearchParams(address.states.get(address.view));
  if (address.theme) parameters.set("theme", address.theme);
  const hash = `#${address.view}?${parameters}`.replaceAll("%2C", ",").replace(/\?$/, "");
  if (hash !== location.hash) history[method](null, "", hash);
}

/**
 * @param {State} state of the current view
 * @param {Change} change
 */
export function writeAddress(state, change) {
  const now = performance.now();
  const isStep = change === "jump" || (change === "move" && now - address.lastMove > pauseOfRun);
  if (isStep) flushAddress();
  address.lastMove = change === "move" ? now : -Infinity;
  const entries = Object.entries(state).filter(([, value]) => value || value === 0);
  address.states.set(address.view, new URLSearchParams(entries.map(([name, value]) => [name, String(value)])));
  if (isStep || change === "none" || now - address.lastWrite > shortestPause) {
    writeHistory(isStep ? "pushState" : "replaceState");
  } else {
    address.timer ||= setTimeout(() => writeHistory("replaceState"), shortestPause);
  }
}

/** Writes what is still held back. */
export function flushAddress() {
  if (address.timer !== 0) writeHistory("replaceState");
}

export function chosenTheme() {
  return address.theme;
}

/** @param {"light" | "dark"} theme */
export function chooseTheme(theme) {
  address.theme = theme;
  writeHistory("replaceState");
}
