"""Times two runs that take turns on the cores, so that whatever slows the machine down slows both alike."""

import os
import select
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Callable

from cases import BenchmarkError

SECONDS_IN_TURN = 0.02


class Job:
    """The processes that `stopwatch` has stopped in a folder, before they start the program."""

    def __init__(self, folder: Path, count: int, has_failed: Callable[[], bool]) -> None:
        while len(ids := stopped_in(folder)) < count:
            if has_failed():
                raise BenchmarkError(f"the program in {folder} did not start")
            time.sleep(0.01)
        self.running = [os.pidfd_open(each) for each in ids]
        self.seconds = 0.0

    def send(self, what: signal.Signals) -> None:
        for process in self.running:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(process, what)

    def take_turn(self) -> None:
        # A sleep goes on in the other's turn, and MPI_Finalize has a long one. So the last job must be paused too.
        if not self.running:
            return time.sleep(SECONDS_IN_TURN)
        start = time.perf_counter()
        self.send(signal.SIGCONT)
        while self.running and (left := start + SECONDS_IN_TURN - time.perf_counter()) > 0:
            for ended in select.select(self.running, [], [], left)[0]:
                self.running.remove(ended)
                os.close(ended)
        self.send(signal.SIGSTOP)
        self.seconds += time.perf_counter() - start


def stopped_in(folder: Path) -> list[int]:
    with suppress(FileNotFoundError):
        ids = [int(word) for word in (folder / "processes.txt").read_text().split()]
        return [each for each in ids if "\nState:\tT" in Path(f"/proc/{each}/status").read_text()]
    return []


def take_turns(jobs: list[Job]) -> list[float]:
    """Returns how long each ran."""
    try:
        while any(job.running for job in jobs):
            for job in jobs:
                job.take_turn()
    finally:
        for job in jobs:
            job.send(signal.SIGKILL)
    return [job.seconds for job in jobs]
