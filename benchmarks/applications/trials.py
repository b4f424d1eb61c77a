"""The two trials of an application: of its diagnosis, and of the cost of recording it."""

import json
import shutil
import tempfile
from dataclasses import dataclass
from math import sqrt
from pathlib import Path
from statistics import median

from applications import Application, Run, Setup, elapsed
from cases import BenchmarkError, Fault
from harness import PARTIAL
from recordings import run
from scoring import Json, Prediction, names

VARIANTS = ["faulty", "fixed"]
TOLERANCE = 0.10
# Where calls follow each other faster than this, the goal is a cost for each, and not a share of the run. In seconds.
QUICK_CALLS = 10e-6
COST_OF_A_CALL = 0.15e-6


@dataclass(frozen=True)
class Diagnosis:
    finding: Json | None  # the first of the faulty run
    is_right: bool
    remains: bool  # whether any finding of the fixed run names the fault
    prediction: Prediction

    @property
    def is_accurate(self) -> bool | None:
        return None if self.prediction.error is None else abs(self.prediction.error) <= TOLERANCE


def diagnosis_of(fault: Fault, seconds: dict[str, float], reports: dict[str, Json], outside: float) -> Diagnosis:
    """`outside` is the time of the faulty run before MPI has started and after it begins to end. No gain is of that."""
    finding = next(iter(reports["faulty"]["findings"]), None)
    gain = finding["gain"] if finding else None
    predicted = seconds["faulty"] - gain["share"] * (seconds["faulty"] - outside) if gain else None
    prediction = Prediction(predicted, seconds["fixed"], seconds["faulty"], bool(gain and gain["is_bound"]))
    remains = any(names(other, fault) for other in reports["fixed"]["findings"])
    return Diagnosis(finding, names(finding, fault), remains, prediction)


def record_and_time(application: Application, scout: Path, folder: Path, runs: int, keeps_logs: bool) -> None:
    """Records each variant in a folder of its name. `times.json` comes last, with the times of unrecorded runs."""
    times: dict[str, list[float]] = {variant: [] for variant in VARIANTS}
    with tempfile.TemporaryDirectory() as scratch:
        setups = {variant: Setup(application, variant, Path(scratch, variant)) for variant in VARIANTS}
        folder.mkdir(parents=True, exist_ok=True)
        for number in range(runs):
            for variant, setup in setups.items():
                times[variant].append(setup.run(folder / "unrecorded").seconds)
                if number == runs // 2:
                    setup.run(folder / variant, scout, keeps_logs)
    shutil.rmtree(folder / "unrecorded")
    (folder / "times.json").write_text(json.dumps(times, indent=2) + "\n")


def convert_again(scout: Path, folder: Path) -> None:
    if not (folder / "logs").exists():
        raise BenchmarkError(f"{folder} has no logs")
    shutil.rmtree(folder / "experiment", ignore_errors=True)
    run("cp", "-al", folder / "logs", folder / "experiment")
    run(scout, folder / "experiment", "--quiet", statuses=[0, PARTIAL])


def time_outside(folder: Path, report: Json) -> float:
    window: float = report["efficiency"]["seconds"]["window"]
    return elapsed(folder) - window


def median_times(folder: Path) -> dict[str, float]:
    return {variant: median(times) for variant, times in json.loads((folder / "times.json").read_text()).items()}


@dataclass(frozen=True)
class Overhead:
    """Each is a share of the unrecorded run's time."""

    pairs: list[tuple[Run, Run]]  # unrecorded, recorded
    goal: float

    @property
    def seconds(self) -> float:
        return median(plain.seconds for plain, _ in self.pairs)

    @property
    def by_pair(self) -> list[float]:
        return [recorded.seconds / plain.seconds - 1 for plain, recorded in self.pairs]

    @property
    def measured(self) -> float:
        return median(self.by_pair)

    @property
    def uncertainty(self) -> float:
        """The standard error of that median, from the median deviation, as for a normal distribution."""
        return 1.86 * median(abs(share - self.measured) for share in self.by_pair) / sqrt(len(self.pairs))

    @property
    def stated(self) -> float | None:
        stated = [recorded.stated_overhead for _, recorded in self.pairs if recorded.stated_overhead is not None]
        return median(stated) / self.seconds if stated else None

    @property
    def per_call(self) -> float | None:
        """In seconds, if the calls are quick."""
        calls = median(recorded.calls for _, recorded in self.pairs)
        return self.measured * self.seconds / calls if self.seconds < QUICK_CALLS * calls else None

    @property
    def is_small(self) -> bool:
        return self.measured <= self.goal if self.per_call is None else self.per_call <= COST_OF_A_CALL

    @property
    def is_honest(self) -> bool:
        if self.stated is None:
            return False
        return abs(self.stated - self.measured) <= 0.01 or self.measured / 1.5 <= self.stated <= self.measured * 1.5

    @property
    def is_output_unchanged(self) -> bool | None:
        """None if it is not known, or differs even between unrecorded runs."""
        usual = {plain.result for plain, _ in self.pairs}
        if len(usual) > 1 or usual == {""}:
            return None
        return all(recorded.result in usual for _, recorded in self.pairs)


def measure_overhead(application: Application, variant: str, scout: Path, pairs: int) -> Overhead:
    with tempfile.TemporaryDirectory() as scratch:
        setup, folder = Setup(application, variant, Path(scratch, "input")), Path(scratch, "run")
        setup.run(folder)  # fills the caches
        results = []
        for number in range(pairs):
            order = [None, scout] if number % 2 == 0 else [scout, None]
            runs = dict(zip(order, setup.run_by_turns(folder / "pair", order)))
            results.append((runs[None], runs[scout]))
    return Overhead(results, application.overhead)
