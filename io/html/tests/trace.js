// What a trace holds, as otf2-print tells it: a witness that shares no code with scout.
import { execFileSync } from "node:child_process";

/**
 * The MPI calls of the master threads of a Score-P trace, each with `rank`, `name`, `enter`, `leave` and the messages
 * that it `sends` and `receives`. Times are in seconds.
 */
export function mpiCalls(anchor) {
  const print = (...options) =>
    execFileSync("otf2-print", [...options, anchor], { encoding: "utf8", maxBuffer: 1 << 30 });
  const [, rate, offset] = /Ticks per Seconds: (\d+), Global Offset: (\d+)/.exec(print("-G"));
  const [calls, open] = [[], new Map()];
  for (const [, record, location, ticks, rest] of print().matchAll(
    /^(ENTER|LEAVE|MPI_I?SEND|MPI_I?RECV) +(\d+) +(\d+) +(Region: "MPI_.*|Receiver.*|Sender.*)$/gm,
  )) {
    const [rank, time] = [Number(location), Number(BigInt(ticks) - BigInt(offset)) / rate];
    if (record === "ENTER") {
      open.set(rank, { rank, name: /"(\w+)"/.exec(rest)[1], enter: time, sends: [], receives: [] });
    } else if (record === "LEAVE") {
      calls.push({ ...open.get(rank), leave: time });
    } else {
      const [, partner, tag, bytes] = /<(\d+)>\), Communicator.*Tag: (\d+), Length: (\d+)/.exec(rest).map(Number);
      open.get(rank)[record.endsWith("SEND") ? "sends" : "receives"].push({ partner, tag, bytes });
    }
  }
  return calls;
}
