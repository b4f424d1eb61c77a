"""What the benchmarks share."""

import json
import shutil
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path
from typing import Callable, Protocol, TypeVar

from cases import BenchmarkError
from recordings import run
from scoring import Json, Score

BUILD = Path(__file__).resolve().parents[2] / "build"
PARTIAL = 4


class Named(Protocol):
    @property
    def name(self) -> str: ...


Item = TypeVar("Item", bound=Named)


def select(items: list[Item], patterns: list[str]) -> list[Item]:
    for pattern in patterns:
        if not any(fnmatch(item.name, pattern) for item in items):
            raise BenchmarkError(f"no program is named {pattern}")
    return [item for item in items if any(fnmatch(item.name, pattern) for pattern in patterns or ["*"])]


def executable(name: str) -> Path:
    return Path(shutil.which(name) or name).absolute()


def analyse(scout: Path, experiment: Path) -> Json:
    with tempfile.TemporaryDirectory() as results:
        run(scout, experiment, "--quiet", "--output", results, statuses=[0, PARTIAL])
        return json.loads(Path(results, "scout.json").read_text())


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |", flush=True)


def print_headings(headings: list[str]) -> None:
    print_row(headings)
    print("|---" * len(headings) + "|")


def print_scores(scores: list[Score]) -> bool:
    """Returns whether all are met."""
    print()
    for score in scores:
        if score.results:
            passed, count = sum(score.results), len(score.results)
            verdict = f"{'met' if score.is_met else 'MISSED'}: the goal is {score.percent_needed}%"
            print(f"{score.name:<46} {passed:>3} of {count:<3} {passed / count:>4.0%}  {verdict}")
    return all(score.is_met for score in scores)


def exit_status(name: str, benchmark: Callable[[], bool]) -> int:
    try:
        return 0 if benchmark() else 1
    except (BenchmarkError, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
