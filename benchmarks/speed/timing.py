"""Runs scout and its rivals on traces, and takes their time and memory."""

import os
import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from cases import BenchmarkError
from harness import BUILD

WORK = BUILD / "benchmark"
OUTPUT = WORK / "out"
RUNS = int(os.environ.get("RUNS", "3"))
UNITS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9}

Command = list[str | Path | int]


@dataclass
class Stage:
    """A row of --verbose. The amounts are those of the busiest process."""
    seconds: float
    amounts: dict[str, float]
    over_mean: dict[str, float]


@dataclass
class Run:
    seconds: float
    memory: float  # of the largest process
    printed: str

    @cached_property
    def stages(self) -> dict[str, Stage]:
        amount = r" +([\d.]+) (\S+)"
        row = re.compile(rf"^([a-z][a-z -]*?){amount}{amount} +\d+{amount}{amount}((?: +[\d.]+)*)", re.MULTILINE)
        stages = {}
        for name, *cells, ratios in row.findall(self.printed):
            seconds, *amounts = (float(number) * UNITS[unit] for number, unit in zip(cells[::2], cells[1::2]))
            kinds = ["memory", "traffic", "work"]
            stages[name] = Stage(seconds, dict(zip(kinds, amounts)), dict(zip(kinds, map(float, ratios.split()))))
        return stages


def run(command: Command) -> Run:
    WORK.mkdir(parents=True, exist_ok=True)
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f", "%M", "-o", WORK / "memory", *map(str, command)], cwd=WORK,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise BenchmarkError(f"{' '.join(map(str, command))} failed:\n{done.stdout}")
    return Run(seconds, 1024 * int((WORK / "memory").read_text()), done.stdout)


def race(*commands: Command) -> list[Run]:
    """The best run of each. They take turns, so that a slow minute of the machine hits all alike."""
    rounds = [[run(command) for command in commands] for _ in range(RUNS)]
    return [min(runs, key=lambda each: each.seconds) for runs in zip(*rounds)]


def launcher(processes: int) -> Command:
    """Open MPI must be told that it may start more processes than there are cores."""
    return ["env", "OMPI_MCA_rmaps_base_oversubscribe=1", "mpiexec", "-np", processes]


def scout(trace: Path, *options: str | int, processes: int = 0) -> Command:
    start = launcher(processes) if processes else []
    return [*start, BUILD / "scout", "--verbose", "--output", OUTPUT, *options, trace]


def scalasca(trace: Path, ranks: int) -> Run | None:
    """It writes into the experiment, so it gets one of links."""
    if shutil.which("scout.mpi") is None:
        return None
    links = WORK / "links"
    shutil.rmtree(links, ignore_errors=True)
    links.mkdir(parents=True)
    for file in trace.glob("traces*"):
        (links / file.name).symlink_to(file)
    return run([*launcher(ranks), "scout.mpi", links / "traces.otf2"])


def generated(shape: str, **options: int) -> Path:
    """Traces are kept for the next time."""
    trace = WORK / "-".join([shape, *(f"{name}{value}" for name, value in options.items())])
    if not (trace / "traces.otf2").exists():
        shutil.rmtree(trace, ignore_errors=True)
        words = [f"--{name}={value}" for name, value in options.items()]
        run([BUILD / "scout-generate", shape, trace, "--clock-offsets", "--id-mappings", *words])
    return trace


def shapes() -> list[str]:
    return re.findall(r"^  (\S+)", run([BUILD / "scout-generate", "--help"]).printed.split("Shapes:")[1], re.MULTILINE)


@cache
def idle_memory() -> float:
    return run(scout(BUILD.parent / "data" / "example")).memory


@dataclass
class BesideFloor:
    events: int
    floor: Run
    ours: Run

    @property
    def ratio(self) -> float:
        return self.ours.seconds / self.floor.seconds

    @property
    def bytes_per_event(self) -> float:
        return (self.ours.memory - idle_memory()) / self.events


@cache
def beside_floor(trace: Path) -> BesideFloor:
    floor, ours = race([BUILD / "scout-floor", trace / "traces.otf2"], scout(trace))
    return BesideFloor(int(floor.printed.split()[-1]), floor, ours)
