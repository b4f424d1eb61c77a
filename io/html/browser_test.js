// Drives scout.html in Chromium. tests/page/browser_test.cpp runs this on a directory of pages that it has made.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const directory = process.argv[2];
const readJson = (name) => JSON.parse(readFileSync(join(directory, name), "utf8"));
const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic"],
});

/** Opens a page, and fails if it logs anything, opens a dialog or asks for any other resource. */
function withPage(title, name, use, options = {}) {
  return test(title, async () => {
    const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, ...options });
    const address = pathToFileURL(join(directory, name, "scout.html")).href;
    const incidents = [];
    page.on("console", (message) => incidents.push(message.text()));
    page.on("pageerror", (error) => incidents.push(error.stack));
    page.on("dialog", (dialog) => (incidents.push(dialog.message()), dialog.dismiss()));
    page.on("request", (request) => request.url() !== address && incidents.push(request.url()));
    page.setDefaultTimeout(20000);
    await page.goto(address);
    try {
      await use(page);
    } finally {
      await page.close();
      assert.deepEqual(incidents, []);
    }
  });
}

const painted = (page) => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
const text = (page, selector) => page.locator(selector).first().innerText();

async function show(page, view) {
  await page.getByRole("link", { name: view, exact: true }).click();
  await page.waitForSelector(`nav a[aria-current=page]:text-is("${view}")`);
  await painted(page);
}

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
  await painted(page);
}

/** The middle of the widest run of one of the style sheet's colours in a lane of the timeline, and its share of the lane. */
function findColor(page, name, lane) {
  return page.locator(".lanes canvas").evaluate(
    (canvas, [name, lane]) => {
      const hex = getComputedStyle(canvas).getPropertyValue(`--${name}`).trim();
      const wanted = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
      const y = 28 + 100 * lane + 24;
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      const { data } = copy.getImageData(92, y, canvas.width - 104, 1);
      let [count, run, widest, middle] = [0, 0, 0, 0];
      for (let x = 0; x < data.length / 4; x++) {
        run = wanted.every((value, i) => Math.abs(data[4 * x + i] - value) < 3) ? run + 1 : 0;
        count += Math.sign(run);
        if (run > widest) [widest, middle] = [run, x - run / 2];
      }
      const box = canvas.getBoundingClientRect();
      return { x: box.left + 92 + middle, y: box.top + y, share: count / (data.length / 4) };
    },
    [name, lane],
  );
}

async function hoverColor(page, name, lane) {
  const { x, y } = await findColor(page, name, lane);
  await page.mouse.move(x, y);
  return text(page, ".tooltip");
}

function assertNear(actual, expected, tolerance, what) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${what}: ${actual} is not ${expected}`);
}

await withPage("the overview tells what scout.json does", "example", async (page) => {
  const { findings, efficiency } = readJson("example/scout.json");
  assert.equal(await page.locator(".stack > .finding").count(), findings.length);
  assert.match(await text(page, ".finding h3"), /^assemble on rank 0 /);
  assert.equal(await text(page, ".finding .loss strong"), `${Math.round(100 * findings[0].gain.share)}%`);
  assert.match(await text(page, ".finding .chain"), /assemble.*late sender\s+MPI_Recv/s);
  assert.equal(await text(page, ".factor .number"), `${Math.round(100 * efficiency.parallel)}%`);
  assert.equal(await page.locator(".partial, .focus").count(), 0);
});

await withPage("a finding leads to its wait in the timeline, and back", "example", async (page) => {
  await page.getByRole("link", { name: "Show in the timeline" }).first().click();
  await page.waitForSelector(".entry[aria-current=true]");
  assert.match(await text(page, ".pane h2"), /^Rank 1 waits [\d.]+ ms in MPI_Recv for rank 0$/);
  assert.match(await hoverColor(page, "waiting", 1), /^MPI_Recv on rank 1.*of it waiting.*receives from rank 0/s);
  assert.match(await hoverColor(page, "computation", 0), /^Computing on rank 0.*assemble/s);
  await page.goBack();
  await page.getByRole("link", { name: "Show in the explorer" }).first().click();
  assert.match(await text(page, "#metrics [aria-selected=true]"), /^Delay costs/);
  assert.match(await text(page, "#call-paths [aria-selected=true]"), /^assemble/);
});

for (const name of ["example", "hybrid"]) {
  await withPage(`the explorer has the values of the report of ${name}`, name, async (page) => {
    const expected = readJson(`${name}/expected.json`);
    await show(page, "Explorer");
    await page.locator("#system").focus();
    await press(page, "Home", "*");
    const actual = await page.evaluate((expected) => {
      const values = (selector) => Array.from(document.querySelectorAll(selector), (row) => Number(row.dataset.value));
      return expected.map(({ metric, path }) => {
        history.replaceState(null, "", `#explorer?metric=${metric}&path=${path}`);
        dispatchEvent(new Event("hashchange"));
        return [
          ...values(":is(#metrics, #call-paths) [aria-selected=true]"),
          ...values("#system .row:not([aria-expanded])"),
        ];
      });
    }, expected);
    assert.ok(expected.length > 100);
    expected.forEach(({ metric, path, values }, i) => {
      assert.equal(actual[i].length, values.length);
      // Values by location are single precision.
      const tolerance = (at) => (at < 2 ? 1e-10 : 1e-6) * Math.abs(values[0]) + 1e-13;
      values.forEach((value, at) => assertNear(actual[i][at], value, tolerance(at), `${metric} at ${path}, ${at}`));
    });
  });
}

// In "hostile", rank 0 computes for 60 s and sends 2,000 B in 10 s. Rank 1 computes for 20 s, then receives until 80 s.
await withPage("items are inclusive when collapsed and exclusive when open", "hostile", async (page) => {
  await show(page, "Explorer");
  await press(page, "Home", "ArrowLeft");
  assert.match(await text(page, "#metrics [aria-selected=true]"), /^Time\s+150 s/);
  await page.locator("#call-paths").focus();
  await press(page, "Home");
  assert.match(await text(page, "#call-paths [aria-selected=true]"), /^main\s+0 s/);
  await press(page, "ArrowLeft");
  assert.match(await text(page, "#call-paths [aria-selected=true]"), /^main\s+150 s/);
  await press(page, "/");
  await page.keyboard.type("mpi_recv");
  assert.deepEqual(await page.locator("#call-paths .name").allInnerTexts(), ["main", "MPI_Recv"]);
  assert.deepEqual((await page.locator("#system .value").allInnerTexts()).slice(-2), ["0 s", "60.0 s"]);
  await page.getByLabel("Search Metrics").fill("late sender");
  await page.locator("#metrics .row", { hasText: "Late Sender" }).first().click();
  assert.match(await text(page, ".definition"), /mpi_latesender\s+\w+.{20}/s);
  await page.locator(".heat-map canvas").focus();
  await press(page, "ArrowRight", "ArrowRight");
  assert.match(await text(page, ".tooltip"), /^rank 1\s+40.0 s/);
});

await withPage("the timeline and the matrix show the run", "hostile", async (page) => {
  await press(page, "3");
  await page.waitForSelector(".lanes");
  await painted(page);
  for (const [name, lane, seconds] of [
    ["computation", 0, 60],
    ["mpi", 0, 10],
    ["waiting", 1, 40],
    ["mpi", 1, 20],
  ]) {
    assertNear((await findColor(page, name, lane)).share, seconds / 80, 0.01, `${name} on rank ${lane}`);
  }
  await press(page, "+");
  assert.match(await text(page, ".pane .note"), /^40.0 s in sight/);
  await press(page, "0");
  const { x, y } = await findColor(page, "waiting", 1);
  await page.mouse.move(x - 100, y);
  await page.mouse.down();
  await page.mouse.move(x + 100, y);
  await page.mouse.up();
  await painted(page);
  assertNear((await findColor(page, "waiting", 1)).share, 1, 0.01, "waiting after a zoom into it");

  await show(page, "Communication");
  assert.match(await text(page, "tbody tr"), /rank 0\s+rank 1\s+2.00 kB\s+100%/);
  await press(page, "ArrowDown", "ArrowRight");
  assert.match(await text(page, ".tooltip"), /2.00 kB in 1 message/);
  await page.getByRole("button", { name: "Waiting" }).click();
  assert.match(await text(page, "tbody tr"), /rank 1\s+rank 0\s+40.0 s/);
});

await withPage("hostile names stay text", "hostile", async (page) => {
  const { name, title } = readJson("hostile/names.json");
  assert.equal(await page.title(), `${title} – scout`);
  assert.equal(await page.locator(".chain code").first().textContent(), name);
  await show(page, "Explorer");
  assert.ok((await page.locator("#call-paths .name").allTextContents()).includes(name));
  assert.equal(await page.locator("img, svg, iframe").count(), 0);
  await show(page, "Timeline");
  await hoverColor(page, "computation", 0);
  assert.ok((await page.locator(".tooltip").textContent()).includes(name));
  assert.equal(await page.locator("img, svg, iframe").count(), 0);
  assert.equal(await page.evaluate(() => window.broken), undefined);
});

await withPage("a wide run says what is aggregated, and shows calls around a wait", "wide", async (page) => {
  await show(page, "Explorer");
  assert.match(await text(page, "main"), /Aggregated: 2 ranks to a group/);
  await show(page, "Communication");
  assert.match(await text(page, "main"), /Aggregated: each row and column sums 8 ranks/);
  await show(page, "Timeline");
  assert.match(await text(page, ".pane .note"), /Aggregated: averaged over bins of .* and 8 ranks/);
  await show(page, "Overview");
  await page.getByRole("link", { name: "Show in the timeline" }).first().click();
  await page.waitForSelector(".entry[aria-current=true]");
  assert.match(await text(page, ".pane h2"), /for rank 700$/);
  assert.match(await text(page, ".pane .note"), /Single MPI calls.*12 of 1,100 ranks/);
});

await withPage("a partial result says so above every view", "partial", async (page) => {
  assert.match(await text(page, "main"), /Defects of the trace.*damaged/s);
  for (const view of ["Explorer", "Timeline", "Communication", "Overview"]) {
    await show(page, view);
    assert.match(await text(page, ".partial"), /^Partial result.*1\.evt/);
  }
});

await withPage("a focused result names its part above every view", "focused", async (page) => {
  for (const view of ["Explorer", "Timeline", "Communication", "Overview"]) {
    await show(page, view);
    assert.match(await text(page, ".focus"), /^Only the part with --within assemble: .* intervals .*leaves out/);
  }
});

await withPage(
  "a report alone gives two views, in the reader's theme",
  "examined",
  async (page) => {
    assert.deepEqual(await page.locator("nav a").allInnerTexts(), ["Overview", "Explorer"]);
    assert.match(await text(page, ".finding h3"), /^assemble on rank 0 /);
    assert.equal(await page.getByRole("link", { name: "Show in the timeline" }).count(), 0);
    const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.equal(await ground(), "rgb(16, 20, 26)");
    await press(page, "t", "?");
    assert.equal(await ground(), "rgb(244, 245, 247)");
    assert.match(await text(page, "dialog"), /choose a view/);
  },
  { colorScheme: "dark" },
);

await browser.close();
