// Opens what `scout export` wrote with the trace engine of Chrome's developer tools: export_test.js DIRECTORY.
// Each folder there has a trace.json, and the scout.json of the same part of a run.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { TraceModel } from "@paulirish/trace_engine/models/trace/trace.js";
import { assertNear } from "./driver.js";

const directory = process.argv[2];

for (const name of readdirSync(directory)) {
  await test(`the slices of ${name} add up to its report`, async () => {
    const read = (file) => JSON.parse(readFileSync(join(directory, name, file), "utf8"));
    const model = TraceModel.Model.createWithAllHandlers();
    const { traceEvents } = read("trace.json");
    await model.parse(traceEvents);
    const { Renderer } = model.parsedTrace().data;
    const { time, metrics, run } = read("scout.json");

    const seconds = { computation: 0, mpi: 0, runtime: 0, wait: 0, critical_path: 0 };
    let bytes = 0;
    for (const [slice, { selfTime }] of Renderer.entryToNode) {
      if (slice.cat in seconds) seconds[slice.cat] += 1e-6 * selfTime;
      for (const send of slice.args?.sends ?? []) bytes += send.bytes;
    }
    assertNear(seconds.wait, run.waiting - (time.idle_threads ?? 0), 1e-8, "waiting");
    assertNear(seconds.critical_path, metrics.critical_path, 1e-8, "critical path");
    // For a run with threads, the report adds their idle time and OpenMP's management, which lie in no call.
    if (run.locations === run.ranks) {
      assertNear(seconds.mpi, (time.mpi ?? 0) + (time.mpi_startup ?? 0), 1e-8, "MPI");
      assertNear(seconds.computation, time.computation, 1e-8, "computation");
      assertNear(seconds.computation + seconds.mpi + seconds.runtime + seconds.wait, metrics.time, 1e-8, "time");
    }

    // This reader draws no arrows, but it tells in which calls they begin and end.
    const calls = [...Renderer.entryToNode.keys()].filter((slice) => slice.args?.sends || slice.args?.receives);
    for (const [phase, side] of [
      ["s", "sends"],
      ["f", "receives"],
    ]) {
      const ends = traceEvents.filter(({ ph }) => ph === phase);
      if (name !== "window") assert.equal(ends.length, metrics.comms_recv + metrics.syncs_recv);
      for (const { tid, ts } of ends) {
        assert.ok(calls.some((call) => call.tid === tid && call.args[side] && call.ts < ts && ts < call.ts + call.dur));
      }
    }
    assert.equal(bytes, metrics.bytes_sent);
  });
}
