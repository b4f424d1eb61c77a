"""Records a case with and without its faults, and keeps the traces and the times."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Iterable

from cases import BenchmarkError, Program

# Every function keeps its frame and its name.
FLAGS = ["-O1", "-g", "-fno-inline", "-fno-optimize-sibling-calls", f"-I{Path(__file__).resolve().parent}"]
# For Open MPI 4 and 5, which otherwise refuse more ranks than cores.
OVERSUBSCRIBE = {"OMPI_MCA_rmaps_base_oversubscribe": "1", "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}
SECONDS_IN_DEADLOCK = 1.5
SECONDS_AT_MOST = 60
TIMED_OUT = 124
FIXED_RUNS = 3

# The run time for each set of fixed faults.
Times = dict[str, float]


def fixing(faults: Iterable[int]) -> str:
    """The key in `Times` of the run in which the faults with these numbers are fixed."""
    return " ".join(["fixed", *map(str, sorted(faults))])


def run(*command: object, cwd: Path | None = None, statuses: Iterable[int] = (0,)) -> str:
    words = [str(word) for word in command]
    result = subprocess.run(
        words, cwd=cwd, env=OVERSUBSCRIBE | os.environ, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if result.returncode not in statuses:
        raise BenchmarkError(f"{' '.join(words)} ended with status {result.returncode}\n{result.stderr}")
    return result.stdout


def record_program(program: Program, scout: Path, folder: Path) -> Times:
    def launch(variant: str, experiment: str, seconds: float = SECONDS_AT_MOST, status: int = 0) -> str:
        recorder = ["timeout", "--signal=INT", seconds, scout, "run", "--no-analysis", "--output", experiment]
        job = ["mpiexec", "-np", program.ranks, folder / program.name, variant]
        return run(*recorder, "--", *job, cwd=folder, statuses=[status])

    def measure(variant: str, experiment: str) -> float:
        seconds = re.findall(r"rank \d+ took (\S+) s", launch(variant, experiment))
        if len(seconds) != program.ranks:
            raise BenchmarkError(f"not every rank of {program.name} called finish()")
        return max(map(float, seconds))

    run("mpicc", *FLAGS, program.source, "-o", folder / program.name, "-lm")
    times: Times = {}
    if any(fault.kind == "stuck" for fault in program.faults):
        launch("faulty", "faulty", SECONDS_IN_DEADLOCK, TIMED_OUT)
    else:
        times[fixing([])] = measure("faulty", "faulty")
    if program.faults:
        runs = sorted((measure("fixed", f"fixed-{number}"), f"fixed-{number}") for number in range(FIXED_RUNS))
        times[fixing([0])], median = runs[FIXED_RUNS // 2]
        (folder / "fixed").symlink_to(median)
    return times


def record_once(case: Program, scout: Path, folder: Path) -> Times:
    """Fills `folder` with the experiments `faulty` and `fixed`, unless it exists. It never holds half of them."""
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, case.name)
            draft.mkdir()
            (draft / "times.json").write_text(json.dumps(record_program(case, scout, draft), indent=2) + "\n")
            draft.rename(folder)
    return json.loads((folder / "times.json").read_text())
