"""Records a case with and without its faults, and keeps the traces and the times."""

import json
import os
import re
import shutil
import tempfile
from itertools import combinations
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Iterable, NamedTuple, Sequence

from cases import BenchmarkError, Case, Program, Simulation

# Every function keeps its frame and its name.
FLAGS = ["-O1", "-g", "-fno-inline", "-fno-optimize-sibling-calls", f"-I{Path(__file__).resolve().parent}"]
LIBRARIES = ["-Wl,--as-needed", "-lm", "-lz"]
# For Open MPI 4 and 5, which otherwise refuse more ranks than cores.
OVERSUBSCRIBE = {"OMPI_MCA_rmaps_base_oversubscribe": "1", "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}
SECONDS_IN_DEADLOCK = 1.5
SECONDS_AT_MOST = 60
TIMED_OUT = 124
RUNS = 3

# The run time for each set of fixed faults.
Times = dict[str, float]


def fixing(faults: Iterable[int]) -> str:
    """The key in `Times` of the run in which the faults with these numbers are fixed."""
    return " ".join(["fixed", *map(str, sorted(faults))])


class Streams(NamedTuple):
    output: str
    errors: str


def run(*command: object, cwd: Path | None = None, statuses: Iterable[int] = (0,)) -> Streams:
    words = [str(word) for word in command]
    environment = OVERSUBSCRIBE | os.environ
    with Popen(words, cwd=cwd, env=environment, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, errors="replace") as process:
        try:
            output, errors = process.communicate()
        except KeyboardInterrupt:
            process.terminate()  # Ctrl-C does not reach the process group of `timeout`, which may hold a deadlock
            process.communicate()
            raise
    if process.returncode not in statuses:
        raise BenchmarkError(f"{' '.join(words)} ended with status {process.returncode}\n{errors}")
    return Streams(output, errors)


def build(program: Program, executable: Path) -> None:
    chosen = [f"{variable}={program.compiler}" for variable in ("OMPI_CC", "MPICH_CC") if program.compiler]
    compiler = ["env", *chosen, "mpicc"] if program.ranks else [program.compiler, "-DWITHOUT_MPI"]
    openmp = ["-fopenmp"] if program.threads else []
    run(*compiler, "-D_GNU_SOURCE", *FLAGS, *openmp, program.source, "-o", executable, *LIBRARIES)


def launcher(program: Program, variant: str) -> list[object]:
    threads = ["env", f"OMP_NUM_THREADS={program.threads}"] if program.threads else []
    return [*threads, *(["mpiexec", "-np", program.ranks, *program.options[variant]] if program.ranks else [])]


def record_program(program: Program, scout: Path, folder: Path) -> Times:
    def launch(variant: str, experiment: str, seconds: float = SECONDS_AT_MOST, status: int = 0) -> str:
        recorder = ["timeout", "--signal=INT", seconds, scout, "run", "--no-analysis", "--output", experiment]
        job = [*launcher(program, variant), folder / "program", variant]
        return run(*recorder, "--", *job, cwd=folder, statuses=[status]).output

    def measure(variant: str, experiment: str) -> float:
        seconds = re.findall(r"rank \d+ took (\S+) s", launch(variant, experiment))
        if len(seconds) != max(program.ranks, 1):
            raise BenchmarkError(f"not every rank of {program.name} called finish()")
        return max(map(float, seconds))

    def median(variant: str) -> float:
        runs = sorted((measure(variant, name), name) for name in (f"{variant}-{number}" for number in range(RUNS)))
        seconds, experiment = runs[RUNS // 2]
        (folder / experiment).rename(folder / variant)
        for other in folder.glob(f"{variant}-*"):
            shutil.rmtree(other)
        return seconds

    build(program, folder / "program")
    times: Times = {}
    if any("stuck" in fault.kinds for fault in program.faults):
        launch("faulty", "faulty", SECONDS_IN_DEADLOCK, TIMED_OUT)
    else:
        times[fixing([])] = median("faulty")
    if program.faults:
        times[fixing([0])] = median("fixed")
    return times


def simulate(simulation: Simulation, generator: Path, folder: Path) -> Times:
    def generate(fixed: Sequence[int], *experiment: Path) -> str:
        faults = [f"--fault={plant}{' --fixed' * (number in fixed)}" for number, plant in enumerate(simulation.plants)]
        return run(generator, *simulation.options, *faults, *experiment).output

    faults = range(len(simulation.faults))
    generate([], folder / "faulty")
    if faults:
        generate(faults, folder / "fixed")
    subsets = [subset for size in range(len(faults) + 1) for subset in combinations(faults, size)]
    return {fixing(subset): float(generate(subset).split()[0]) for subset in subsets}


def record_once(case: Case, scout: Path, generator: Path, folder: Path) -> Times:
    """Fills `folder` with the experiments `faulty` and `fixed`, unless it exists. It never holds half of them."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, case.name)
            draft.mkdir()
            if isinstance(case, Program):
                times = record_program(case, scout, draft)
            else:
                times = simulate(case, generator, draft)
            (draft / "times.json").write_text(json.dumps(times, indent=2) + "\n")
            draft.rename(folder)
    return json.loads((folder / "times.json").read_text())
