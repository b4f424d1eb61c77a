// Drives scout.html in a browser: page_test.js BROWSER DIRECTORY SCOUT. tests/page/browser_test.cpp has made the pages
// in that directory. A test whose page it has left out is skipped.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { quantity } from "../page/format.js";
import { Reader, assertNear, assertShows, launch, phone, secondsIn } from "./driver.js";
import { mpiCalls } from "./trace.js";

const [browserName, directory, scout] = process.argv.slice(2);
const has = (name) => existsSync(join(directory, name));
const readJson = (name) => JSON.parse(readFileSync(join(directory, name), "utf8"));
const browser = await launch(browserName);
const reader = new Reader(await browser.newPage(), directory);
const { tab } = reader;
const views = ["Explorer", "Timeline", "Communication", "Overview"];
const note = () => reader.text(".chart > .note");
const selected = (tree) => reader.text(`#${tree} [aria-selected=true]`);
const selectedValue = (tree) => tab.$eval(`#${tree} [aria-selected=true]`, (row) => Number(row.dataset.value));

function withPage(title, name, hash, use, viewport) {
  return test(title, { skip: !has(name) }, async () => {
    await reader.open(name, hash, viewport);
    await use();
    assert.deepEqual(reader.incidents.splice(0), []);
  });
}

// The overview and the explorer

await withPage("the overview tells what scout.json does", "example", "", async () => {
  const { findings, efficiency } = readJson("example/scout.json");
  assert.equal((await reader.texts(".stack > .finding")).length, findings.length);
  assert.match(await reader.text(".finding h3"), /^assemble on rank 0 /);
  assert.equal(await reader.text(".finding .loss strong"), `${Math.round(100 * findings[0].gain.share)}%`);
  assert.match(await reader.text(".finding .chain"), /assemble.*late sender\s+MPI_Recv/s);
  assert.equal(await reader.text(".factor .number"), `${Math.round(100 * efficiency.parallel)}%`);
  assert.deepEqual(await reader.texts(".partial, .focus"), []);

  for (const row of [0, 4]) {
    const figure = (await reader.texts("a.figure"))[row];
    await reader.go(await tab.$$eval("a.figure", (links, row) => links[row].hash, row));
    assertShows(figure, await selectedValue("call-paths"));
    await reader.back();
  }
});

for (const name of ["example", "omp-tasks", "omp-locks", "rma-fence", "rma-lock", "straggler"]) {
  await withPage(`each finding of ${name} opens its own figure in the explorer`, name, "", async () => {
    const { findings } = readJson(`${name}/scout.json`);
    assert.ok(findings.length > 0);
    for (const [index, { seconds, cause }] of findings.entries()) {
      await reader.click(`.stack > .finding:nth-child(${index + 1}) .links a`, "Show in the explorer");
      assert.match(await reader.text(".notice"), /These values make up its/);
      for (const tree of ["metrics", "call-paths", "system"])
        assertNear(await selectedValue(tree), seconds, 1e-6 * seconds, tree);
      if (name === "straggler") assert.match(await selected("system"), new RegExp(`^rank ${cause.ranks[0][0]}\\s`));
      await reader.back();
    }
  });
}

for (const name of ["example", "hybrid"].filter((each) => has(`${each}/expected.json`))) {
  await withPage(`the explorer has the values of the report of ${name}`, name, "#explorer", async () => {
    const expected = readJson(`${name}/expected.json`);
    await tab.focus("#system");
    await reader.press("Home", "*");
    const actual = await tab.evaluate((expected) => {
      const values = (selector) => Array.from(document.querySelectorAll(selector), (row) => Number(row.dataset.value));
      history.replaceState = () => {};
      return expected.map(({ metric, path }) => {
        History.prototype.replaceState.call(
          history,
          null,
          "",
          `#explorer?metric=${metric}&path=${path}&item=0&own=item`,
        );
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

// In "hostile", rank 0 computes for 60 s and sends 2,001 B in 10 s. Rank 1 computes for 20 s, then receives until 80 s.
await withPage("items are inclusive when collapsed and exclusive when open", "hostile", "#explorer", async () => {
  await reader.press("Home", "ArrowLeft");
  assert.match(await selected("metrics"), /^Time\s+150 s/);
  await tab.focus("#call-paths");
  await reader.press("Home");
  assert.match(await selected("call-paths"), /^main\s+0 s/);
  await reader.press("ArrowLeft");
  assert.match(await selected("call-paths"), /^main\s+150 s/);
  await reader.press("/", ..."recv");
  assert.deepEqual(await reader.texts("#call-paths .name"), ["main", "MPI_Recv"]);
  assert.deepEqual((await reader.texts("#system .value")).slice(-2), ["0 s", "60.0 s"]);
  await tab.focus(".heat-map canvas");
  await reader.press("ArrowRight", "ArrowRight");
  assert.match(await reader.text(".tooltip"), /^rank 1\s+60.0 s/);
});

await withPage(
  "a search prefers times, and an unknown metric is named",
  "hybrid",
  "#explorer?metric=mpi_late",
  async () => {
    assert.match(await reader.text(".notice"), /no metric mpi_late\./);
    await reader.press("/");
    await tab.keyboard.type("late sender");
    assert.equal(await reader.text(".definition code"), "mpi_latesender");
    assert.equal(await reader.text(".notice"), "");
  },
);

await withPage("counters have readable units", "rusage-metrics", "#explorer?metric=ru_utime", async () => {
  assertShows(await selected("metrics"), 1e-6 * (await selectedValue("metrics")));
  assert.equal(quantity(2000, "2^10 Bytes"), "2.05 MB");
});

await withPage("functions of one name show their callers", "kinds", "", async () => {
  const names = await reader.texts("a.figure .name");
  assert.ok(names.includes("work in first") && names.includes("work in second"), String(names));
});

await withPage("a profile says that it is one, and shows bounds as bounds", "profile", "", async () => {
  assert.match(await reader.text(".focus"), /^This is a profile/);
  assert.deepEqual(await reader.texts("nav a"), ["Overview", "Explorer"]);
  const { findings } = readJson("profile/scout.json");
  const losses = await reader.texts(".stack > .finding .loss strong");
  assert.ok(findings.some(({ kind }) => kind === "imbalance"));
  findings.forEach(({ kind, seconds }, i) => {
    assert.equal(losses[i].startsWith("up to"), kind === "imbalance");
    assertShows(losses[i], seconds);
  });
  await reader.show("Explorer");
  await reader.press("Home", "ArrowLeft");
  assert.match(await reader.text("#metrics"), /Visits/);
  assert.doesNotMatch(await reader.text("#metrics"), /MPI (communications|synchronizations)/);
});

for (const name of ["kth-collectives-128", "kth-collectives-512", "line"]) {
  await withPage(`the heat map of ${name} has an area`, name, "#explorer?metric=time&path=0", async () => {
    const { top, bottom, left, right } = await tab.$eval(".heat-map canvas", (canvas) =>
      canvas.getBoundingClientRect().toJSON(),
    );
    const x = (left + right) / 2 + 7;
    const labels = [];
    for (const share of [0.35, 0.75]) labels.push(await reader.hover({ x, y: top + share * (bottom - top) }));
    assert.ok(labels.every((label) => /^ranks? \d+/.test(label)) && labels[0] !== labels[1], String(labels));
  });
}

// The timeline

await withPage("a finding leads to its wait, and that to its cause", "example", "", async () => {
  await reader.click(".links a", "Show in the timeline");
  assert.match(
    await reader.text(".selection"),
    /^MPI_Recv on rank 1 .*waits [\d.]+ ms for rank 0 \(late sender\), which is longest in assemble/s,
  );
  await reader.click(".selection button", "Go to the cause");
  assert.match(await reader.text(".selection"), /^assemble on rank 0/);
  await reader.back();
  await reader.click(".selection button", "Go to the send");
  assert.match(await reader.text(".selection"), /^MPI_Send on rank 0.*sends to rank 1: 128 B, tag 0/s);
});

await withPage("the worst waits are the longest in the trace", "example", "#timeline", async () => {
  const calls = mpiCalls(join(directory, "example/traces.otf2"));
  const named = (name, rank) => calls.filter((call) => call.name === name && call.rank === rank);
  const waits = [0, 1, 2, 3].flatMap((rank) => [
    ...named("MPI_Recv", rank).map((call, i) => named("MPI_Send", rank - 1)[i].enter - call.enter),
    ...["MPI_Barrier", "MPI_Finalize"].flatMap((name) =>
      named(name, rank).map(
        (call, i) => Math.max(...[0, 1, 2, 3].map((other) => named(name, other)[i].enter)) - call.enter,
      ),
    ),
  ]);
  const expected = waits.filter((wait) => wait > 0).sort((a, b) => b - a);
  const listed = await reader.texts(".worst .entry strong");
  assert.equal(listed.length, expected.length);
  listed.forEach((text, i) => assertShows(text, expected[i]));
});

await withPage("the rows and the matrix show the run", "hostile", "#timeline", async () => {
  const at = await reader.timeline(2);
  const share = async (name, row) => (await reader.find(".lanes canvas", [name], { y: at(row).y })).count / at.width;
  for (const [name, row, seconds] of [
    ["computation", 0, 60],
    ["mpi", 0, 10],
    ["waiting", 1, 40],
    ["mpi", 1, 20],
  ]) {
    assertNear(await share(name, row), seconds / 80, 0.01, `${name} on rank ${row}`);
  }
  await tab.mouse.move(at(1, 0.4).x, at(1).y);
  await tab.mouse.down();
  await tab.mouse.move(at(1, 0.6).x, at(1).y);
  await tab.mouse.up();
  await reader.painted();
  assertNear(secondsIn(await note()), 16, 0.2);
  assertNear(await share("waiting", 1), 1, 0.01, "waiting after a zoom into it");

  await reader.show("Communication");
  assert.match(await reader.text("tbody tr"), /rank 0\s+rank 1\s+2,001 B\s+100%/);
  await reader.press("ArrowDown", "ArrowRight");
  assert.match(await reader.text(".tooltip"), /2,001 B in 1 message/);
  await reader.click("button", "Waiting");
  assert.match(await reader.text("tbody tr"), /rank 1\s+rank 0\s+40.0 s/);
});

// In "kinds", a run of 100 s: rank 0 writes a file from 20 s to 30 s, and polls from 40 s until rank 1 sends at 70 s.
// Rank 2 sends to nobody, and has a stream that runs a kernel from 10 s to 60 s.
await withPage("file access, polling and streams are drawn as what they are", "kinds", "#timeline", async () => {
  const at = await reader.timeline(4);
  const colorAt = async (row, share) => {
    for (const name of ["computation", "mpi", "waiting"])
      if ((await reader.find(".lanes canvas", [name], at(row, share))).count > 0) return name;
  };
  assert.deepEqual(
    [await colorAt(0, 0.15), await colorAt(0, 0.25), await colorAt(0, 0.555)],
    ["computation", "mpi", "waiting"],
  );
  assert.match(await reader.hover(at(0, 0.25)), /^MPI_File_write on rank 0\s+10.0 s from 20.0 s/);
  assert.match(await reader.hover(at(0, 0.555)), /^MPI_Test on rank 0.*waits 30.0 s for rank 1 \(polling\)/s);
  assert.match(await reader.text(".worst .entry"), /^MPI_Test\s+30.0 s.*polling/s);
  assert.match(await reader.hover(at(2, 0.85)), /sends to rank 1: 8 B, tag 9, which no call receives/);
  assert.deepEqual([await colorAt(3, 0.3), await colorAt(3, 0.8)], ["computation", undefined]);
  assert.match(await reader.hover(at(3, 0.3)), /^kernel on rank 2, .*50.0 s from 10.0 s/s);

  await reader.press("+");
  assert.equal(await reader.text(".tooltip"), "", "it lingers after a zoom");
  assert.notEqual(await reader.hover(at(0, 0.3)), "");
  assert.equal(await reader.hover({ x: 5, y: 5 }), "", "it lingers outside");
});

for (const name of ["p2p", "npb-cg-8", "amg-8"]) {
  await withPage(`calls anywhere in ${name} are those of the trace`, name, "#timeline", async () => {
    assert.match(await note(), /Every call/);
    const calls = mpiCalls(readFileSync(join(directory, name, "anchor"), "utf8"));
    const at = await reader.timeline(1);
    const oneOfEach = [...new Map(calls.map((call) => [call.name, call])).values()].slice(-6);
    const spread = Array.from({ length: 10 }, (_, i) => calls[Math.floor(((i + 0.5) * calls.length) / 10)]);
    for (const { rank, name, enter, leave, sends, receives } of [...oneOfEach, ...spread]) {
      await reader.go(`#timeline?from=${enter}&to=${leave}&ranks=${rank}`);
      await tab.mouse.click(at(0).x, at(0).y);
      const text = await reader.text(".selection");
      assert.ok(text.startsWith(`${name} on rank ${rank} `), `${text} is not ${name} at ${enter}`);
      assertShows(text, leave - enter);
      const spell = (words) => (message) =>
        `${words} rank ${message.partner}: ${message.bytes.toLocaleString("en-US")} B, tag ${message.tag}`;
      const messages = [...sends.map(spell("sends to")), ...receives.map(spell("receives from"))];
      assert.deepEqual(text.match(/(sends to|receives from).*tag \d+/g) ?? [], messages.slice(0, 50));
    }
  });
}

for (const name of ["hybrid", "casita-jacobi-mpi-omp-cuda-cpu015"]) {
  await withPage(
    `the critical path of ${name} is one line of the report's length`,
    name,
    "#timeline?from=0",
    async () => {
      // No two rows have it at once: each column of pixels has one mark, or the line from one row to the next.
      const { left, right } = await reader.find(".lanes canvas", ["critical"]);
      for (let i = 0; i < 6; i++) {
        const { runs } = await reader.find(".lanes canvas", ["critical"], {
          x: left + ((i + 0.5) * (right - left)) / 6,
        });
        assert.ok(runs.length <= 1 || name === "hybrid", String(runs));
      }
      await reader.press(".");
      const { critical_path: length } = readJson(`${name}/scout.json`).metrics;
      assertShows(/which take (?:.*, )?(.*)/.exec(await reader.text(".selection"))[1], length);
      const places = new Set();
      for (let step = 1, end; step < 12; step++) {
        const [, place, seconds, begin, number] = /on (.*?) ([\d.]+ \S+) from (.*)\s+step (\d+)/.exec(
          await reader.text(".selection"),
        );
        assert.equal(Number(number), step);
        if (end)
          assertNear(secondsIn(begin), end.time, 0.02 * (end.length + secondsIn(seconds)), `the start of step ${step}`);
        end = { time: secondsIn(begin) + secondsIn(seconds), length: secondsIn(seconds) };
        places.add(place);
        await reader.press(".");
      }
      assert.ok(
        [...places].some((place) => place.includes(", ")),
        "it never comes to a thread",
      );
    },
  );
}

// In "straggler", rank 700 of 1,024 computes longer than the others. Its page cannot hold every call.
await withPage(
  "one straggler among 1,024 ranks is seen at once, and reached in two steps",
  "straggler",
  "",
  async () => {
    await reader.show("Timeline");
    const at = await reader.timeline(1024);
    const bar = await reader.find(".lanes canvas", ["blame"]);
    assert.ok(bar.right - bar.left > 50);
    assertNear((bar.top + bar.bottom) / 2, at(700).y, 4, "its bar");
    assert.ok((await reader.find(".lanes canvas", ["waiting"])).count > 5000, "waiting is invisible");
    assert.match(await reader.text(".blamed .entry"), /^rank 700\s/);
    await reader.click(".blamed .entry");
    assert.match(await reader.text(".selection"), /waits .* for rank 700 .*longest in compute/);

    await reader.press("0");
    await reader.click(".blamed input");
    assert.match(await reader.hover({ ...at(0), y: at(0).y + 1 }), /^rank 700, /);
    await reader.click(".blamed input");
    await reader.press("g", ..."512", "Enter");
    assert.match(await reader.hover((await reader.timeline(17))(8)), /^rank 512 at /);
  },
);

await withPage("a zoom past the detail offers the command that has it", "straggler", "#timeline", async () => {
  assert.equal(await reader.text(".offer"), "");
  await reader.press("g", ..."512", "Enter", "+", "+", "+");
  const { from, to } = await reader.address("rank");
  assert.match(await reader.text(".offer"), /^For every call here/);
  const command = await reader.text(".offer code");
  assert.match(command, /^scout \S+ --from [\d.]+s --to [\d.]+s --ranks 504-520 -o scout_zoom$/);
  execFileSync("sh", ["-c", command], {
    cwd: directory,
    env: { ...process.env, PATH: `${dirname(scout)}:${process.env.PATH}` },
    stdio: "ignore",
  });
  await reader.open("scout_zoom", "#timeline");
  assert.match(await note(), /17 of 1,024 ranks. Every call/);
  const shown = await reader.address("from");
  assertNear(Number(shown.from), Number(from), (to - from) / 20);
  assertNear(Number(shown.to), Number(to), (to - from) / 20);
  assert.equal(await reader.text(".offer"), "");
});

await withPage("the matrix zooms to single ranks, with exact bytes", "straggler", "#communication", async () => {
  assert.match(await reader.text(".legend"), /each row and column sums 4 ranks/);
  const total = Number((await reader.text(".scroll .note")).replaceAll(",", "").split(" ")[0]);
  assert.equal(total, readJson("straggler/scout.json").metrics.bytes_sent);
  const [, sender, receiver, bytes] = /rank (\d+)\s+rank (\d+)\s+([\d,]+ B)/.exec(await reader.text("tbody tr"));
  await reader.click("tbody button");
  const { top, left } = await reader.address("size");
  await reader.press(
    "ArrowDown",
    ...Array(sender - top).fill("ArrowDown"),
    ...Array(receiver - left).fill("ArrowRight"),
  );
  assert.match(await reader.text(".tooltip"), new RegExp(`^rank ${sender} → rank ${receiver}\\s+${bytes} in`));
});

await withPage("a row of several ranks names them all", "wide", "#timeline?ranks=all&top=256&rows=4", async () => {
  assert.match(await note(), /Aggregated: averaged over bins of .* and 2 ranks/);
  assert.match(await reader.hover((await reader.timeline(4))(0)), /^ranks 512–513 at /);
  await reader.show("Explorer");
  assert.match(await reader.text("main"), /Aggregated: 2 ranks to a group/);
});

// All views

await withPage("the address holds the whole view", "hybrid", "#timeline", async () => {
  const picture = () =>
    tab.evaluate(() => [
      document.documentElement.dataset.theme,
      ...Array.from(
        document.querySelectorAll("[aria-selected=true], .selection, .legend, .note"),
        (each) => each.innerText,
      ),
      ...Array.from(
        document.querySelectorAll("[aria-pressed], [type=checkbox]"),
        (each) => each.checked ?? each.ariaPressed,
      ),
    ]);
  /** `last` is what the last action adds to the address. */
  async function assertSameByLink(last) {
    await reader.address(last);
    const [before, hash] = [await picture(), await tab.evaluate(() => location.hash)];
    await reader.open("hybrid", hash);
    assert.deepEqual(await picture(), before);
    return before;
  }
  await reader.press("t", "n", "+", "]");
  await reader.click(".legend label", "Messages");
  const timeline = await assertSameByLink("hide");
  await reader.press("n");
  assert.notDeepEqual(await picture(), timeline);
  await reader.back();
  assert.deepEqual(await picture(), timeline);

  await reader.show("Explorer");
  await reader.press("Home", "ArrowDown");
  await assertSameByLink("own");
  await reader.show("Communication");
  await reader.click("button", "Logarithmic");
  assert.equal((await assertSameByLink("scale"))[0], timeline[0]);
});

await withPage("keys work after a click on a control", "hostile", "#timeline", async () => {
  for (const [i, [selector, label]] of [
    [".legend label", "Messages"],
    [".masthead button", "Theme"],
    ["nav a", "Timeline"],
    [".blamed h2", ""],
  ].entries()) {
    await reader.click(selector, label);
    await reader.press("+");
    assertShows(await note(), 40 / 2 ** i);
  }
  await reader.show("Explorer");
  await reader.click("button", "Largest");
  await reader.press("Home");
  assert.match(await selected("metrics"), /^Time/);
});

await withPage(
  "fingers tap, pan and zoom",
  "hostile",
  "#timeline",
  async () => {
    const at = await reader.timeline(2);
    const touch = (share) => tab.touchscreen.touchStart(Math.round(at(1, share).x), Math.round(at(1).y));
    const move = async (finger, ...shares) => {
      for (const share of shares) await finger.move(Math.round(at(1, share).x), Math.round(at(1).y));
    };
    await (await touch(0.5)).end();
    await reader.address("bar");
    assert.match(await reader.text(".selection"), /^MPI_Recv on rank 1/);

    const fingers = [await touch(0.25), await touch(0.5)];
    await move(fingers[1], 0.6, 0.75);
    for (const finger of fingers) await finger.end();
    await tab.waitForFunction(() => /^(39|40)\.\d s/.test(document.querySelector(".chart > .note").innerText));

    const finger = await touch(0.75);
    await move(finger, 0.6, 0.25);
    await finger.end();
    await tab.waitForFunction(() => Math.abs(new URLSearchParams(location.hash.split("?")[1]).get("from") - 30) < 1.5);

    await reader.go("#communication");
    const { left, right, top, bottom } = await reader.find(".plot canvas", ["heat-4"]);
    await tab.touchscreen.tap(Math.round((left + right) / 2), Math.round((top + bottom) / 2));
    await tab.waitForSelector(".tooltip:not([hidden])");
    assert.match(await reader.text(".tooltip"), /2,001 B/);
  },
  phone,
);

for (const name of ["hostile", "straggler", "partial"]) {
  await withPage(
    `nothing of ${name} overflows on a phone`,
    name,
    "",
    async () => {
      for (const view of views) {
        await reader.show(view);
        const tooWide = await tab.$$eval("html, main, nav, .card, header", (all) =>
          all.filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.className || each.tagName),
        );
        assert.deepEqual(tooWide, [], view);
      }
    },
    phone,
  );
}

await withPage("hostile names stay text", "hostile", "", async () => {
  const { name, title } = readJson("hostile/names.json");
  const contents = (selector) => tab.$$eval(selector, (all) => all.map((each) => each.textContent));
  assert.equal(await tab.title(), `${title} – scout`);
  assert.equal((await contents(".chain code"))[0], name);
  await reader.show("Explorer");
  assert.ok((await contents("#call-paths .name")).includes(name));
  assert.deepEqual(await contents("img, svg, iframe"), []);
  await reader.show("Timeline");
  await reader.hover((await reader.timeline(2))(0, 0.3));
  assert.ok((await contents(".tooltip"))[0].includes(name));
  assert.deepEqual(await contents("img, svg, iframe"), []);
  assert.equal(await tab.evaluate(() => window.broken), undefined);
});

for (const [name, selector, pattern] of [
  ["partial", ".partial", /^Partial result.*1\.evt/],
  ["focused", ".focus", /^Only the part with --within assemble: .* intervals .*leaves out/],
]) {
  await withPage(`a ${name} result says so above every view`, name, "", async () => {
    for (const view of views) {
      await reader.show(view);
      assert.match(await reader.text(selector), pattern);
    }
    if (name === "partial") assert.match(await reader.text("main"), /Defects of the trace.*damaged/s);
  });
}

await withPage("a report alone gives two views, in either theme", "examined", "#overview?theme=dark", async () => {
  assert.deepEqual(await reader.texts("nav a"), ["Overview", "Explorer"]);
  assert.match(await reader.text(".finding h3"), /^assemble on rank 0 /);
  assert.deepEqual([...new Set(await reader.texts(".links a"))], ["Show in the explorer"]);
  const ground = () => tab.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await ground(), "rgb(16, 20, 26)");
  await reader.press("t", "?");
  assert.equal(await ground(), "rgb(244, 245, 247)");
  assert.match(await reader.text("dialog"), /choose a view/);
});

await browser.close();
