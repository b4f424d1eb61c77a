"""Reads what a program of the benchmark says about itself."""

import re
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterable, Sequence

KINDS = """late_ranks uneven_decomposition moving_load slow_ranks needless_sync serial_chain no_progress small_messages
    communication file_io late_threads serial_code thread_overhead waiting slow_polling stuck""".split()


class BenchmarkError(Exception):
    """The benchmark cannot go on, for the reason given."""


@dataclass(frozen=True)
class Fault:
    """What the finding for a planted fault must have."""

    kinds: frozenset[str]  # one of them
    path: re.Pattern[str]
    culprits: frozenset[int]  # empty: any will do


@dataclass(frozen=True)
class Program:
    name: str
    faults: list[Fault]
    source: Path
    ranks: int  # 0: it has no MPI
    threads: int  # 0: it has no OpenMP
    cores: int
    options: dict[str, list[str]]  # of mpiexec, for "faulty" and "fixed"
    compiler: str = ""  # empty: the MPI's own


@dataclass(frozen=True)
class Simulation:
    name: str
    faults: list[Fault]
    source: Path
    options: list[str]  # of scout-generate
    plants: list[str]  # its --fault for each of the faults


Case = Program | Simulation


def ranks_in(ranges: Iterable[Sequence[int]]) -> frozenset[int]:
    return frozenset(rank for ends in ranges for rank in range(ends[0], ends[-1] + 1))


def ranks_text(ranges: Iterable[Sequence[int]]) -> str:
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in ranges)


def read_ranks(text: str) -> frozenset[int]:
    return ranks_in([int(end) for end in part.split("-")] for part in text.split(",") if part)


def read_fault(kind: str, path: str, culprits: str) -> Fault:
    kinds = frozenset(kind.split("|"))
    if unknown := kinds.difference(KINDS):
        raise ValueError(f"there is no kind named {min(unknown)!r}")
    return Fault(kinds, re.compile(path), read_ranks(culprits))


def read_programs(source: Path) -> list[Program]:
    """With OpenMP, it is one program for GCC's runtime and one for LLVM's."""
    header = dict(re.findall(r"^// (\w+): *(.*)", source.read_text().partition("#include")[0], re.MULTILINE))
    is_healthy = header["Kind"] == "none"
    faults = [] if is_healthy else [read_fault(header["Kind"], header["Path"], header["Culprits"])]
    ranks, threads = int(header["Ranks"]), int(header.get("Threads", 0))
    cores = int(header.get("Cores", max(ranks, 1) * max(threads, 1)))
    options = header.get("Options", "--bind-to none" if threads else "")
    by_variant = {"faulty": options.split(), "fixed": header.get("Instead", options).split()}
    program = Program(source.stem, faults, source, ranks, threads, cores, by_variant)
    if not threads:
        return [program]
    return [replace(program, compiler="gcc"), replace(program, name=f"{program.name}.llvm", compiler="clang")]


def read_simulation(source: Path) -> Simulation:
    table = tomllib.loads(source.read_text())
    faults, plants = [], []
    for fault in table.get("fault", []):
        faults.append(read_fault(fault["kind"], fault["path"], fault["culprits"]))
        ranks = sorted(read_ranks(fault.get("ranks", "")))
        plants.append(fault["plant"] + "".join(f" --ranks {rank}" for rank in ranks))
    return Simulation(source.stem, faults, source, table["options"].split(), plants)


def read_cases(folder: Path) -> list[Case]:
    cases: list[Case] = []
    for file in sorted([*folder.glob("*.c"), *folder.glob("*.toml")]):
        try:
            if file.suffix == ".c":
                cases.extend(read_programs(file))
            else:
                cases.append(read_simulation(file))
        except KeyError as key:
            raise BenchmarkError(f"{file} lacks {key}") from key
        except (ValueError, re.error) as error:
            raise BenchmarkError(f"{file}: {error}") from error
    if not cases:
        raise BenchmarkError(f"{folder} has no programs")
    return cases
