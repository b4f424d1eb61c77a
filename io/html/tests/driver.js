// Opens pages in a browser, and does there what a reader would. Nothing here waits for a fixed time.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

export const wide = { width: 1400, height: 900 };
export const phone = { width: 360, height: 740, hasTouch: true };

/** `name` is "chromium" or "firefox-esr". Neither has any business on the network. */
export function launch(name) {
  const executablePath = execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();
  const common = { executablePath, timeout: 120_000, protocolTimeout: 120_000 };
  return name === "chromium"
    ? puppeteer.launch({
        ...common,
        pipe: true,
        args: [
          "--no-sandbox",
          "--disable-gpu",
          "--disable-ipc-flooding-protection",
          "--host-resolver-rules=MAP * ~NOTFOUND",
        ],
      })
    : puppeteer.launch({
        ...common,
        browser: "firefox",
        extraPrefsFirefox: {
          "network.dns.disabled": true,
          "fission.autostart": false,
          "dom.navigation.navigationRateLimit.count": 0,
          "dom.navigation.locationChangeRateLimit.count": 0,
        },
      });
}

export function assertNear(actual, expected, tolerance, what = "") {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${what}: ${actual} is not ${expected}`);
}

/** The first time in a text, in seconds. */
export function secondsIn(text) {
  const [, number, unit] = /(\d[\d.,]*)\s(s|ms|µs|ns)\b/.exec(text);
  return Number(number.replaceAll(",", "")) * { s: 1, ms: 1e-3, µs: 1e-6, ns: 1e-9 }[unit];
}

/** The page shows three digits. */
export function assertShows(text, seconds) {
  assertNear(secondsIn(text), seconds, 0.00501 * seconds + 1e-11, text);
}

export class Reader {
  /** What a page must never do: log, fail, open a dialog, or ask for another resource. */
  incidents = [];

  constructor(tab, directory) {
    this.tab = tab;
    this.directory = directory;
    tab.setDefaultTimeout(60_000);
    tab.on("console", (message) => this.incidents.push(message.text()));
    tab.on("pageerror", (error) => this.incidents.push(error.stack));
    tab.on("dialog", (dialog) => (this.incidents.push(dialog.message()), dialog.dismiss()));
    tab.on("request", (request) => /^(file|about|data):/.test(request.url()) || this.incidents.push(request.url()));
  }

  /** Loads a page anew. */
  async open(name, hash = "", viewport = wide) {
    if (viewport !== this.viewport) await this.tab.setViewport((this.viewport = viewport));
    this.loads = (this.loads ?? 0) + 1;
    await this.tab.goto(`${pathToFileURL(join(this.directory, name, "scout.html"))}?${this.loads}${hash}`);
    await this.tab.waitForSelector("main > *");
    await this.painted();
  }

  painted() {
    return this.tab.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  }

  /** Does something that leads to another address, and waits until the page has followed. */
  async follow(action) {
    await this.tab.evaluate(() => {
      window.followed = new Promise((done) => addEventListener("hashchange", () => done(), { once: true }));
    });
    await action();
    await this.tab.evaluate(() => window.followed);
    await this.painted();
  }

  go(hash) {
    return this.follow(() => this.tab.evaluate((hash) => void (location.hash = hash), hash));
  }

  back() {
    return this.follow(() => this.tab.evaluate(() => history.back()));
  }

  /** Waits until the address has a parameter, and returns all of them. */
  async address(name) {
    await this.tab.waitForFunction((name) => new URLSearchParams(location.hash.split("?")[1]).has(name), {}, name);
    return Object.fromEntries(new URLSearchParams(await this.tab.evaluate(() => location.hash.split("?")[1])));
  }

  texts(selector) {
    return this.tab.$$eval(selector, (all) =>
      all.filter((each) => each.checkVisibility()).map((each) => each.innerText),
    );
  }

  async text(selector) {
    return (await this.texts(selector))[0] ?? "";
  }

  /** Clicks the first element whose text starts with a label. Whether a tap makes a click depends on its timing. */
  async click(selector, label = "") {
    const { x, y, isLink } = await this.tab.$$eval(
      selector,
      (all, label) => {
        const target = all.find((each) => each.textContent.startsWith(label));
        target.scrollIntoView({ block: "nearest" });
        const box = target.getBoundingClientRect();
        return {
          x: box.left + box.width / 2,
          y: box.top + box.height / 2,
          isLink: Boolean(target.hash) && target.hash !== location.hash,
        };
      },
      label,
    );
    const act = () => this.tab.mouse.click(x, y);
    await (isLink ? this.follow(act) : act().then(() => this.painted()));
  }

  show(view) {
    return this.click("nav a", view);
  }

  async press(...keys) {
    for (const key of keys) await this.tab.keyboard.press(key);
    await this.painted();
  }

  async hover({ x, y }) {
    await this.tab.mouse.move(Math.round(x), Math.round(y));
    return this.text(".tooltip");
  }

  /**
   * Where a canvas has some of the style sheet's colours: how many pixels, the box around them in the window, and their
   * runs in one line or one column of the window.
   */
  find(selector, names, { x, y } = {}) {
    return this.tab.$eval(
      selector,
      (canvas, names, x, y) => {
        const wanted = names.map((name) => {
          const hex = getComputedStyle(canvas).getPropertyValue(`--${name}`).trim();
          return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
        });
        const { width, height } = canvas;
        const copy = new OffscreenCanvas(width, height).getContext("2d");
        copy.drawImage(canvas, 0, 0);
        const { data } = copy.getImageData(0, 0, width, height);
        const origin = canvas.getBoundingClientRect();
        const found = { count: 0, left: Infinity, top: Infinity, right: 0, bottom: 0, runs: [] };
        for (let at = 0; at < width * height; at++) {
          const [left, top] = [(at % width) + Math.round(origin.left), Math.floor(at / width) + Math.round(origin.top)];
          if (data[4 * at + 3] < 250 || (x && left !== Math.round(x)) || (y && top !== Math.round(y))) continue;
          if (!wanted.some((rgb) => rgb.every((value, i) => Math.abs(data[4 * at + i] - value) < 3))) continue;
          found.count++;
          [found.left, found.right] = [Math.min(found.left, left), Math.max(found.right, left + 1)];
          [found.top, found.bottom] = [Math.min(found.top, top), Math.max(found.bottom, top + 1)];
          const along = x ? top : left;
          if (found.runs.at(-1)?.[1] === along) found.runs.at(-1)[1]++;
          else if (x || y) found.runs.push([along, along + 1]);
        }
        return found;
      },
      names,
      x ?? 0,
      y ?? 0,
    );
  }

  /** Gives the point of the timeline for a row of those in sight, and a share of the time in sight. */
  async timeline(rows) {
    const colors = ["computation", "mpi", "runtime", "waiting"];
    const { left, right } = await this.find(".whole-run canvas", [...colors, "focus"]);
    const { top, height } = await this.tab.$eval(".lanes canvas", (canvas) => canvas.getBoundingClientRect().toJSON());
    const each = Math.min(96, (height - 32) / rows);
    return Object.assign(
      (row, share = 0.5) => ({ x: left + share * (right - left), y: top + 28 + (row + 0.75) * each }),
      { width: right - left },
    );
  }
}
