"""Reads what the script of an application says about it, and runs it with and without recording."""

import fcntl
import re
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from cases import BenchmarkError, Fault, read_fault
from recordings import run
from turns import Job, take_turns

HERE = Path(__file__).resolve().parent
SECONDS_AT_MOST = 120
LAUNCHERS = {"env", "taskset", "mpiexec"}
# Open MPI otherwise spends most of MPI_Init looking for a network, and then settles on this.
SHARED_MEMORY = "OMPI_MCA_pml=ob1"
# Hard links keep the logs, which `scout run` removes.
KEEP_LOGS = '"$@" && mkdir logs && LD_PRELOAD= cp -al "$SCOUT_LOGS" logs/'
SECONDS_PER_UNIT = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0}


@dataclass(frozen=True)
class Application:
    name: str
    script: Path
    packages: list[str]
    description: str  # of the fault
    fault: Fault
    result: str  # a shell command that prints what a run has computed; may be empty
    overhead: float  # the most that recording should cost, as a share of the run


@dataclass(frozen=True)
class Run:
    seconds: float
    result: str
    stated_overhead: float | None  # in seconds
    calls: float = 0  # of MPI and parallel regions, that were recorded on each rank


def read_application(script: Path) -> Application:
    header = dict(re.findall(r"^# (\w+): *(.*)", script.read_text().partition("\nset ")[0], re.MULTILINE))
    try:
        fault = read_fault(header["kind"], header["cause"], header["rank"])
        packages = header["packages"].split()
        overhead = float(header.get("overhead", "2%").removesuffix("%")) / 100
        result = header.get("result", "")
        return Application(script.stem, script.resolve(), packages, header["fault"], fault, result, overhead)
    except KeyError as key:
        raise BenchmarkError(f"{script} lacks {key}") from key
    except (ValueError, re.error) as error:
        raise BenchmarkError(f"{script}: {error}") from error


def read_applications(folder: Path) -> list[Application]:
    if scripts := sorted(folder.glob("*.sh")):
        return [read_application(script) for script in scripts]
    raise BenchmarkError(f"{folder} has no scripts")


def require_packages(applications: list[Application]) -> None:
    wanted = {package for application in applications for package in application.packages}
    if wanted and shutil.which("dpkg-query"):
        known = run("dpkg-query", "-W", "-f", "${Package} ${db:Status-Status}\n", *wanted, statuses=[0, 1]).output
        if missing := wanted.difference(re.findall(r"^(\S+) installed$", known, re.MULTILINE)):
            raise BenchmarkError(f"first run: apt-get install --no-install-recommends {' '.join(sorted(missing))}")


def elapsed(folder: Path) -> float:
    """Of the run that was made there."""
    times = [float(word) for word in (folder / "stopwatch.txt").read_text().split()]
    return max(times) - min(times)


def with_stopwatch(command: list[str], folder: Path) -> list[str]:
    """Puts it between the launcher and the program, which is the first executable that is no launcher."""
    for place, word in enumerate(command):
        if word not in LAUNCHERS and shutil.which(str(folder / word) if "/" in word else word):
            return [*command[:place], str(HERE / "stopwatch"), *command[place:]]
    raise BenchmarkError(f"there is no program in: {shlex.join(command)}")


def stated_overhead(message: str) -> float | None:
    stated = re.search(r"^scout: recorded .*overhead of ([\d.]+) (ns|µs|ms|s)\b", message, re.MULTILINE)
    return float(stated[1]) * SECONDS_PER_UNIT[stated[2]] if stated else None


def recorded_calls(message: str) -> float:
    def count(noun: str) -> int:
        found = re.search(rf"^scout: recorded .*?([\d,]+) {noun}", message, re.MULTILINE)
        return int(found[1].replace(",", "")) if found else 0

    return (count("MPI call") + count("parallel region")) / max(count("rank"), 1)


class Setup:
    """The input of an application, faulty or fixed. Each run gets a fresh copy."""

    def __init__(self, application: Application, variant: str, folder: Path) -> None:
        self.application = application
        self.folder = folder
        folder.mkdir(parents=True)
        command = run(application.script, variant, cwd=folder).output.splitlines()[-1]
        self.command = with_stopwatch(shlex.split(command), folder)

    def run(self, folder: Path, scout: Path | None = None, keeps_logs: bool = False) -> Run:
        """With `scout`, leaves `experiment` in the folder, and perhaps a copy of it before its conversion, `logs`."""
        self.copy_to(folder)
        return self.run_in(folder, scout, ["sh", "-c", KEEP_LOGS, "sh"] if keeps_logs else [])

    def run_by_turns(self, folder: Path, recorders: list[Path | None]) -> list[Run]:
        folders = [folder / str(number) for number in range(len(recorders))]
        for each in folders:
            self.copy_to(each)
        ranks = int(self.command[self.command.index("-np") + 1]) if "-np" in self.command else 1
        with ThreadPoolExecutor() as threads, open(folder / "turns", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            runs = [threads.submit(self.run_in, each, scout, ["env", f"STOPWATCH_TURNS={lock.name}"])
                    for each, scout in zip(folders, recorders)]
            times = take_turns([Job(each, ranks, started.done) for each, started in zip(folders, runs)])
        return [replace(ended.result(), seconds=seconds) for ended, seconds in zip(runs, times)]

    def copy_to(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.folder, folder, symlinks=True)
        run("sync", "--file-system", folder)  # or this run would pay for what the last one wrote

    def run_in(self, folder: Path, scout: Path | None, prefix: list[str]) -> Run:
        recorder = [scout, "run", "--no-analysis", "--output", "experiment", "--"] if scout else []
        streams = run("timeout", SECONDS_AT_MOST, "env", SHARED_MEMORY, *recorder, *prefix, *self.command, cwd=folder)
        (folder / "output.txt").write_text(streams.output)
        result = run("bash", "-c", self.application.result, cwd=folder).output
        return Run(elapsed(folder), result, stated_overhead(streams.errors), recorded_calls(streams.errors))
