"""Times scout beside a bare read of the same trace, and beside Scalasca (scout.mpi on the PATH; TRACEs: --scalasca).

With no TRACE, it measures the goals of docs/performance.md. EVENTS (12M) in the environment sets the size of generated
traces, and RUNS (3) how many runs each best time is taken from.
"""

import argparse
import sys
from pathlib import Path

from goals import GOALS, Goal, of_shape
from harness import BUILD, exit_status, print_headings, print_row
from timing import OUTPUT, WORK, Command, beside_floor, race, scalasca, scout


def print_goals(goals: list[Goal], folder: Path | None) -> None:
    print_headings(["What", "Goal", "Best", "Worst", "Met on"])
    every_figure = {}
    for goal in goals:
        figures = every_figure[goal.name] = sorted(goal.measure(folder), key=lambda f: f[1], reverse=goal.is_least)
        met = sum(value >= goal.bound if goal.is_least else value <= goal.bound for _, value in figures)
        ends = [f"{value:.3g} ({name})" for name, value in figures[:1] + figures[-1:]]
        cells = [*ends, f"{met} of {len(figures)}"] if figures else ["", "", "not measured"]
        print_row([goal.what, f"{'≥' if goal.is_least else '≤'} {goal.bound}", *cells])
    for name, figures in every_figure.items():
        if len(figures) > 2:
            print(f"\n{name}: " + "; ".join(f"{of} {value:.3g}" for of, value in figures))


def print_traces(traces: dict[str, Path], ranks: int) -> None:
    beside_peer = ["Scalasca", "Under mpiexec", "Speed-up", "Share of its memory"] if ranks else []
    print_headings(["Trace", "Events", "Floor", "`scout`", "Ratio", "Bytes per event", *beside_peer])
    for name, trace in traces.items():
        own = beside_floor(trace)
        cells = [name, f"{own.events / 1e6:.1f} M", f"{own.floor.seconds:.2f} s", f"{own.ours.seconds:.2f} s",
                 f"{own.ratio:.1f}", f"{own.bytes_per_event:.1f}"]
        if theirs := scalasca(trace, ranks) if ranks else None:
            ours = race(scout(trace, processes=ranks))[0]
            cells += [f"{theirs.seconds:.1f} s", f"{ours.seconds:.2f} s", f"{theirs.seconds / ours.seconds:.1f}",
                      f"{ours.memory / theirs.memory:.0%}"]
        print_row(cells)


def print_commands(traces: dict[str, Path]) -> None:
    program, report, baseline = BUILD / "scout", OUTPUT / "scout.cubex", WORK / "baseline.toml"
    columns = []
    for trace in traces.values():
        commands: dict[str, Command] = {
            "`--hdf5`": scout(trace, "--hdf5"),
            "`--time-correct`": scout(trace, "--time-correct"),
            "a focus": scout(trace, "--from", "50%", "--to", "51%"),
            "`export` of that": [program, "export", "--from", "50%", "--to", "51%", "-o", WORK / "export.json", trace],
            "`scout`": scout(trace),
            "`examine`": [program, "examine", report],
            "`diff`": [program, "diff", report, report],
            "`baseline`": [program, "baseline", "--output", baseline, report],
            "`check`": [program, "check", "--baseline", baseline, report],
        }
        columns.append({name: f"{best.seconds:.2f} s" for name, best in zip(commands, race(*commands.values()))})
    print_headings(["Command", *traces])
    for name in columns[0]:
        print_row([name, *(column[name] for column in columns)])


def main() -> bool:
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    parser.add_argument("traces", nargs="*", metavar="TRACE", help="a shape of scout-generate, or a path with a slash")
    parser.add_argument("--recorded", type=Path, metavar="DIR", help="holds npb-lu-2 and the other named traces")
    parser.add_argument("--goals", nargs="+", choices=[goal.name for goal in GOALS], help="measure only these")
    parser.add_argument("--scalasca", type=int, default=0, metavar="RANKS", help="race it on TRACEs of so many ranks")
    parser.add_argument("--commands", action="store_true", help="time each command of scout on the TRACEs")
    arguments = parser.parse_args()
    traces = {Path(name).name: Path(name).resolve() if "/" in name else of_shape(name) for name in arguments.traces}
    if not traces:
        goals = [goal for goal in GOALS if goal.name in (arguments.goals or [goal.name])]
        print_goals(goals, arguments.recorded and arguments.recorded.resolve())
    elif arguments.commands:
        print_commands(traces)
    else:
        print_traces(traces, arguments.scalasca)
    return True


if __name__ == "__main__":
    sys.exit(exit_status("benchmark", main))
