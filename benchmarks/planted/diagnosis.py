"""Scores scout's findings and predicted gains on programs with planted faults."""

import argparse
import json
import os
import shutil
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from cases import BenchmarkError, Program, read_cases
from recordings import record_once, run
from scoring import Json, Outcome, Prediction, judge, scores

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
ROW = "{:<26} {:<21} {:<24} {:<12} {:<5} {:>7} {:>9} {:>8} {:>7} {:<4}  {}"
HEADINGS = "Program,Finding,Function,Ranks,Right,Time/s,Predicted,Measured,Error,,Left when fixed".split(",")
PARTIAL = 4


def analyse(scout: Path, experiment: Path) -> Json:
    with tempfile.TemporaryDirectory() as results:
        run(scout, experiment, "--quiet", "--output", results, statuses=[0, PARTIAL])
        return json.loads(Path(results, "scout.json").read_text())


def finding_cells(finding: Json | None) -> list[str]:
    if finding is None:
        return ["none", "", ""]
    cause = finding["cause"]
    ranks = ",".join(str(first) if first == last else f"{first}-{last}" for first, last in cause["ranks"])
    return [finding["kind"], "".join(cause["call_path"][-1:])[:24], ranks if len(ranks) <= 12 else ranks[:9] + "..."]


def prediction_cells(prediction: Prediction | None) -> list[str]:
    if prediction is None:
        return [""] * 4
    if prediction.predicted is None:
        return ["none", f"{prediction.measured:.3f}", "", "MISS"]
    predicted = f"{'>= ' if prediction.is_bound else ''}{prediction.predicted:.3f}"
    return [predicted, f"{prediction.measured:.3f}", f"{prediction.error:+.1%}", "" if prediction.passes else "MISS"]


def print_rows(name: str, outcome: Outcome) -> None:
    left = outcome.left_when_fixed
    seconds, leftover = f"{outcome.seconds:.3f}", "" if left is None else left[0]["kind"] if left else "none"
    for answer in outcome.answers:
        cells = [*finding_cells(answer.finding), "yes" if answer.is_right else "NO", seconds]
        print(ROW.format(name, *cells, *prediction_cells(answer.prediction), leftover).rstrip(), flush=True)
        name = seconds = leftover = ""


def select(cases: list[Program], patterns: list[str]) -> list[Program]:
    for pattern in patterns:
        if not any(fnmatch(case.name, pattern) for case in cases):
            raise BenchmarkError(f"no program is named {pattern}")
    return [case for case in cases if any(fnmatch(case.name, pattern) for pattern in patterns or ["*"])]


def executable(name: str) -> Path:
    return Path(shutil.which(name) or name).absolute()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/benchmark-diagnosis", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="only these programs, such as 'late_*'")
    add("--programs", type=Path, action="append", metavar="DIR", help="a folder of programs; may be repeated")
    add("--scout", type=executable, default=BUILD / "scout", metavar="FILE", help="default: build/scout")
    add("--keep", type=Path, metavar="DIR", help="keep the recordings there, and use those that it has")
    return parser.parse_intermixed_args()


def benchmark(arguments: argparse.Namespace, store: Path) -> bool:
    folders = arguments.programs or [HERE / "programs"]
    cases = select([case for folder in folders for case in read_cases(folder)], arguments.names)
    store.mkdir(parents=True, exist_ok=True)
    print(ROW.format(*HEADINGS))
    outcomes = []
    for case in cases:
        folder = store / case.source.resolve().parent.name / case.name
        folder.parent.mkdir(exist_ok=True)
        if not folder.exists() and case.cores > len(os.sched_getaffinity(0)):
            print(f"{case.name:<26} skipped: it needs {case.cores} cores")
            continue
        times = record_once(case, arguments.scout, folder)
        fixed = analyse(arguments.scout, folder / "fixed") if case.faults else None
        outcomes.append(judge(case.faults, times, analyse(arguments.scout, folder / "faulty"), fixed))
        print_rows(case.name, outcomes[-1])
    if not outcomes:
        raise BenchmarkError("every program was skipped")

    print()
    totals = [score for score in scores(outcomes) if score.results]
    for score in totals:
        passed, count = sum(score.results), len(score.results)
        verdict = f"{'met' if score.is_met else 'MISSED'}: the goal is {score.percent_needed}%"
        print(f"{score.name:<46} {passed:>3} of {count:<3} {passed / count:>4.0%}  {verdict}")
    return all(score.is_met for score in totals)


def main() -> int:
    arguments = parse_arguments()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return 0 if benchmark(arguments, (arguments.keep or Path(scratch)).resolve()) else 1
    except (BenchmarkError, OSError) as error:
        print(f"benchmark-diagnosis: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
