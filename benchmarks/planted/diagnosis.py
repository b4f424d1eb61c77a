"""Scores scout's findings and predicted gains on programs with planted faults."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from cases import BenchmarkError, Case, Program, ranks_text, read_cases
from harness import BUILD, analyse, executable, exit_status, print_scores, select
from recordings import record_once
from scoring import Json, Outcome, Prediction, judge, scores

HERE = Path(__file__).resolve().parent
ROW = "{:<28} {:<21} {:<24} {:<12} {:<5} {:>7} {:>9} {:>8} {:>7} {:<4} {:>4}  {}"
HEADINGS = "Program,Finding,Function,Ranks,Right,Time/s,Predicted,Measured,Error,,More,Left when fixed".split(",")


def finding_cells(finding: Json | None) -> list[str]:
    if finding is None:
        return ["none", "", ""]
    cause = finding["cause"]
    ranks = ranks_text(cause["ranks"])
    return [finding["kind"], "".join(cause["call_path"][-1:])[:24], ranks if len(ranks) <= 12 else ranks[:9] + "..."]


def prediction_cells(prediction: Prediction | None) -> list[str]:
    if prediction is None:
        return [""] * 4
    if prediction.predicted is None:
        return ["none", f"{prediction.measured:.3f}", "", "MISS"]
    predicted = f"{'>= ' if prediction.is_bound else ''}{prediction.predicted:.3f}"
    return [predicted, f"{prediction.measured:.3f}", f"{prediction.error:+.1%}", "" if prediction.passes else "MISS"]


def print_rows(name: str, outcome: Outcome, left_when_fixed: str) -> None:
    seconds, last_cells = f"{outcome.seconds:.3f}", [outcome.further_findings or "", left_when_fixed]
    for answer in outcome.answers:
        cells = [*finding_cells(answer.finding), "yes" if answer.is_right else "NO", seconds]
        print(ROW.format(name, *cells, *prediction_cells(answer.prediction), *last_cells).rstrip(), flush=True)
        name, seconds, last_cells = "", "", ["", ""]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/benchmark-diagnosis", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="only these programs, such as 'late_*'")
    add("--programs", type=Path, action="append", metavar="DIR", help="a folder of programs; may be repeated")
    add("--scout", type=executable, default=BUILD / "scout", metavar="FILE", help="default: build/scout")
    add("--generator", type=executable, default=BUILD / "scout-generate", metavar="FILE", help="default: in build/")
    add("--keep", type=Path, metavar="DIR", help="keep the recordings there, and use those that it has")
    return parser.parse_intermixed_args()


def unmet_need(case: Case) -> str:
    if not isinstance(case, Program):
        return ""
    if case.cores > len(os.sched_getaffinity(0)):
        return f"{case.cores} cores"
    return case.compiler if case.compiler and not shutil.which(case.compiler) else ""


def try_case(case: Case, arguments: argparse.Namespace) -> Outcome | None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(arguments.keep or scratch, case.source.resolve().parent.name, case.name).resolve()
        if not folder.exists() and (need := unmet_need(case)):
            print(f"{case.name:<28} skipped: it needs {need}")
            return None
        times = record_once(case, arguments.scout, arguments.generator, folder)
        outcome = judge(case.faults, times, analyse(arguments.scout, folder / "faulty"))
        left = ""
        if case.faults:
            left = next((one["kind"] for one in analyse(arguments.scout, folder / "fixed")["findings"]), "none")
        print_rows(case.name, outcome, left)
        return outcome


def benchmark(arguments: argparse.Namespace) -> bool:
    folders = arguments.programs or [HERE / "programs", HERE / "simulated"]
    cases = select([case for folder in folders for case in read_cases(folder)], arguments.names)
    print(ROW.format(*HEADINGS))
    outcomes = [outcome for case in cases if (outcome := try_case(case, arguments))]
    if not outcomes:
        raise BenchmarkError("every program was skipped")
    return print_scores(scores(outcomes))


if __name__ == "__main__":
    sys.exit(exit_status("benchmark-diagnosis", lambda: benchmark(parse_arguments())))
