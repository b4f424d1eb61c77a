"""The goals for speed and memory, and how each is measured."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

from timing import OUTPUT, beside_floor, generated, idle_memory, race, run, scalasca, scout, shapes

EVENTS = int(os.environ.get("EVENTS", "12M").replace("M", "000000").replace("k", "000"))

Figures = Iterator[tuple[str, float]]  # by what they were measured on


@dataclass
class Goal:
    name: str
    what: str
    bound: float
    measure: Callable[[Path | None], Figures]  # takes the folder of recorded traces
    is_least: bool = False


def of_shape(shape: str) -> Path:
    """Solvers count steps, not events."""
    events_in_a_step = 2400 if shape in ("cuda-solver", "hip-solver") else 900
    return generated(shape, steps=EVENTS // events_in_a_step) if "solver" in shape else generated(shape, events=EVENTS)


def recorded(folder: Path | None, *names: str) -> list[Path]:
    return [folder / name for name in names if folder and (folder / name).is_dir()]


def traces_named(folder: Path | None, of_shapes: list[str], *names: str) -> list[tuple[str, Path]]:
    return [(shape, of_shape(shape)) for shape in of_shapes] + [(each.name, each) for each in recorded(folder, *names)]


def floor_ratios(*names: str) -> Callable[[Path | None], Figures]:
    return lambda folder: ((trace.name, beside_floor(trace).ratio) for trace in recorded(folder, *names))


def shape_ratios(_: Path | None) -> Figures:
    return ((shape, beside_floor(of_shape(shape)).ratio) for shape in shapes())


def bytes_per_event(_: Path | None) -> Figures:
    return ((shape, beside_floor(of_shape(shape)).bytes_per_event) for shape in shapes())


def speed_ups(_: Path | None) -> Figures:
    for shape in ["halo", "ping-pong"]:
        trace = generated(shape, ranks=2, events=4 * EVENTS)
        if theirs := scalasca(trace, 2):
            yield shape, theirs.seconds / race(scout(trace, processes=2))[0].seconds


def processes_over_threads(folder: Path | None) -> Figures:
    for name, trace in traces_named(folder, ["halo", "ping-pong", "collectives"], "amg-2", "halo-1024"):
        processes, threads = race(scout(trace, "--threads", 1, processes=2), scout(trace, "--threads", 2))
        yield name, processes.stages["total"].seconds / threads.stages["total"].seconds


def share_of_scalascas_memory(folder: Path | None) -> Figures:
    for trace in recorded(folder, "npb-bt-16"):
        if theirs := scalasca(trace, 16):
            yield trace.name, run(scout(trace, processes=16)).memory / theirs.memory


def memory_over_mean(folder: Path | None) -> Figures:
    for trace in recorded(folder, "npb-bt-16"):
        yield trace.name, run(scout(trace, processes=16)).stages["total"].over_mean["memory"]


def gains_of_a_second_thread(folder: Path | None) -> Figures:
    for name, trace in traces_named(folder, ["halo", "collectives", "rare-partners"], "npb-cg-8", "halo-1024"):
        one, two = race(scout(trace, "--threads", 1), scout(trace, "--threads", 2))
        for stage, cost in one.stages.items():
            if stage != "total" and cost.seconds > one.stages["total"].seconds / 10:
                yield f"{name}, {stage}", cost.seconds / two.stages[stage].seconds


def growth(_: Path | None) -> Figures:
    """The events grow tenfold too, since each rank, call path, tag or communicator needs some."""
    for what, shape, option, count in [("events", "ring", "ranks", 0), ("ranks", "halo", "ranks", 10_240),
                                       ("call paths", "call-paths", "variety", 100_000),
                                       ("tags", "tags", "variety", 1_000_000),
                                       ("communicators", "communicators", "variety", 10_000)]:
        traces = (generated(shape, events=EVENTS // part, **{option: count // part}) for part in (10, 1))
        small, large = race(*map(scout, traces))
        yield f"{what}, time", large.seconds / small.seconds
        yield f"{what}, memory", (large.memory - idle_memory()) / (small.memory - idle_memory())


def focus_over_whole(folder: Path | None) -> Figures:
    for name, trace in traces_named(folder, ["halo"], "amg-2"):
        focus, whole = race(scout(trace, "--from", "50%", "--to", "51%"), scout(trace))
        yield name, focus.seconds / whole.seconds


def busiest_of_many(_: Path | None) -> Figures:
    """It leaves out what is too small to matter: a stage in which even the busiest has under 5% of its total."""
    for shape in ["halo", "collectives", "master-worker"]:
        stages = run(scout(generated(shape, ranks=1024, events=2 * EVENTS), processes=64)).stages
        total = stages.pop("total")
        for kind, whole in total.amounts.items():
            large = {name: stage for name, stage in stages.items() if stage.amounts[kind] >= whole / 20}
            name = max(large, key=lambda of: large[of].over_mean[kind])
            yield f"{shape}, {kind} in {name}", large[name].over_mean[kind]


def report_over_trace(_: Path | None) -> Figures:
    shares = []
    for ranks in [1000, 4000]:
        trace = generated("own-functions", ranks=ranks, events=50 * ranks)
        run(scout(trace))
        shares.append((OUTPUT / "scout.cubex").stat().st_size / sum(file.stat().st_size for file in trace.rglob("*.*")))
    yield "own-functions, 1,000 to 4,000 ranks", shares[1] / shares[0]


GOALS = [
    Goal("calls", "Recorded traces of mostly calls: time over the floor", 1.2,
         floor_ratios("npb-lu-2", "amg-2", "miniamr-2")),
    Goal("messages", "Recorded traces of mostly messages, and large halos: the same", 2,
         floor_ratios("npb-bt-16", "npb-cg-8", "lulesh-8x2", "halo-1024", "halo-65536")),
    Goal("shapes", "The shapes of the generator: the same", 3, shape_ratios),
    Goal("scalasca", "Long traces of messages between 2 ranks: speed-up over Scalasca", 30, speed_ups, is_least=True),
    Goal("processes", "Two processes over two threads, without the start of MPI", 1.05, processes_over_threads),
    Goal("bytes", "Bytes for each event", 14, bytes_per_event),
    Goal("largest", "The largest of 16 processes: its memory over Scalasca's", 0.25, share_of_scalascas_memory),
    Goal("mean", "The same, over the mean of the 16", 1.5, memory_over_mean),
    Goal("threads", "Speed-up by a second thread, of the stages that take over a tenth", 1.7, gains_of_a_second_thread,
         is_least=True),
    Goal("growth", "Ten times the size: growth of time and memory", 12, growth),
    Goal("focus", "A focus on a hundredth, over the whole", 1, focus_over_whole),
    Goal("balance", "The busiest of 64 processes over the mean", 2, busiest_of_many),
    Goal("report", "Growth of the report over that of the trace", 1, report_over_trace),
]
