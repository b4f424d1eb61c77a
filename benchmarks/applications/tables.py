"""Tries scout's findings, gains and overhead on real applications, and prints a Markdown table."""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator, TypeVar

from applications import HERE, Application, read_applications, require_packages
from cases import BenchmarkError, ranks_text
from harness import BUILD, analyse, executable, exit_status, print_headings, print_row, print_scores, select
from scoring import Json, Score
from trials import (VARIANTS, Diagnosis, Overhead, convert_again, diagnosis_of, measure_overhead, median_times,
                    record_and_time, time_outside)

Outcome = TypeVar("Outcome")


def rows(headings: list[str], applications: list[Application], trial: Callable[[Application], Outcome],
         cells: Callable[[Application, Outcome], list[str]]) -> Iterator[Outcome]:
    """An application that cannot be run or recorded gets a row too, and the others are still tried."""
    print_headings(["Application", *headings])
    for application in applications:
        try:
            outcome = trial(application)
        except BenchmarkError as error:
            print(f"{application.name}: {error}", file=sys.stderr)
            print_row([f"`{application.name}`", "**failed**", *[""] * (len(headings) - 1)])
        else:
            print_row([f"`{application.name}`", *cells(application, outcome)])
            yield outcome


def finding_text(finding: Json | None) -> str:
    if finding is None:
        return "none"
    cause = finding["cause"]
    place = f" in `{cause['call_path'][-1]}`" if cause["call_path"] else ""
    return f"`{finding['kind']}`{place}" + (f", rank {ranks_text(cause['ranks'])}" if cause["ranks"] else "")


def diagnosis_cells(application: Application, diagnosis: Diagnosis) -> list[str]:
    prediction = diagnosis.prediction
    predicted, error = "none", ""
    if prediction.predicted is not None:
        predicted = f"{'at most ' * prediction.is_bound}{1 - prediction.predicted / prediction.faulty:.0%}"
        error = f"{prediction.error:+.1%}" if diagnosis.is_accurate else f"**{prediction.error:+.1%}**"
    return [application.description, finding_text(diagnosis.finding), "yes" if diagnosis.is_right else "**no**",
            "**yes**" if diagnosis.remains else "no", f"{prediction.faulty:.2f} s", predicted,
            f"{1 - prediction.measured / prediction.faulty:.0%}", error]


def diagnosis_table(applications: list[Application], arguments: argparse.Namespace) -> list[Score]:
    def trial(application: Application) -> Diagnosis:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(arguments.keep or scratch, application.name).resolve()
            if not (folder / "times.json").exists():
                record_and_time(application, arguments.scout, folder, arguments.runs, arguments.keep is not None)
            elif arguments.convert:
                for variant in VARIANTS:
                    convert_again(arguments.scout, folder / variant)
            reports = {variant: analyse(arguments.scout, folder / variant / "experiment") for variant in VARIANTS}
            outside = time_outside(folder / "faulty", reports["faulty"])
            return diagnosis_of(application.fault, median_times(folder), reports, outside)

    headings = ["Fault", "First finding", "Right", "Shown when fixed", "Run time", "Predicted gain", "Measured gain"]
    diagnoses = list(rows([*headings, "Error"], applications, trial, diagnosis_cells))
    failures = [False] * (len(applications) - len(diagnoses))
    return [
        Score("First findings that are right, and gone", [one.is_right and not one.remains for one in diagnoses]
              + failures, 90),
        Score("Predictions within 10%", [one.is_accurate for one in diagnoses if one.is_accurate is not None], 100),
    ]


def overhead_cells(_: Application, overhead: Overhead) -> list[str]:
    uncertainty = f" ± {overhead.uncertainty:.1%}" if len(overhead.pairs) > 2 else ""
    return [f"{overhead.seconds:.2f} s", f"{overhead.measured:+.1%}{uncertainty}",
            "" if overhead.per_call is None else f"{overhead.per_call * 1e6:.2f} µs",
            "yes" if overhead.is_small else "**no**",
            "none" if overhead.stated is None else f"{overhead.stated:.1%}", "yes" if overhead.is_honest else "**no**",
            {True: "unchanged", False: "**changed**", None: "not comparable"}[overhead.is_output_unchanged]]


def overhead_table(applications: list[Application], arguments: argparse.Namespace) -> list[Score]:
    def trial(application: Application) -> Overhead:
        return measure_overhead(application, arguments.variant, arguments.scout, arguments.overhead)

    headings = ["Run time", "Measured overhead", "Per call", "Small", "Stated", "They agree", "Output"]
    overheads = list(rows(headings, applications, trial, overhead_cells))
    failures = [False] * (len(applications) - len(overheads))
    outputs = [one.is_output_unchanged for one in overheads if one.is_output_unchanged is not None]
    return [
        Score("Overheads that are small", [one.is_small for one in overheads] + failures, 100),
        Score("Stated within a factor of 1.5, or 1%", [one.is_honest for one in overheads], 100),
        Score("Outputs that are unchanged", outputs + failures, 100),
    ]


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/benchmark-applications", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="only these applications, such as 'openfoam-*'")
    add("--programs", type=Path, default=HERE, metavar="DIR", help="another folder of scripts")
    add("--scout", type=executable, default=BUILD / "scout", metavar="FILE", help="default: build/scout")
    add("--runs", type=count, default=3, metavar="N", help="unrecorded runs of each variant; default: 3")
    add("--keep", type=Path, metavar="DIR", help="keep the experiments there, and use those that it has")
    add("--convert", action="store_true", help="with --keep: convert the kept logs again")
    add("--overhead", type=count, nargs="?", const=5, metavar="PAIRS", help="measure the overhead instead; default: 5")
    add("--variant", choices=VARIANTS, default="faulty", help="with --overhead: the one to run; default: faulty")
    arguments = parser.parse_intermixed_args()
    if arguments.convert and not arguments.keep:
        parser.error("--convert needs --keep")
    if arguments.overhead and arguments.keep:
        parser.error("--overhead keeps nothing")
    return arguments


def benchmark(arguments: argparse.Namespace) -> bool:
    applications = select(read_applications(arguments.programs), arguments.names)
    require_packages(applications)
    table = overhead_table if arguments.overhead else diagnosis_table
    return print_scores(table(applications, arguments))


if __name__ == "__main__":
    sys.exit(exit_status("benchmark-applications", lambda: benchmark(parse_arguments())))
