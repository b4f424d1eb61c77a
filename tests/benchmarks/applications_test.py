"""The benchmark of real applications passes what is right, and fails what is not."""

import unittest
from pathlib import Path

from applications import HERE, Run, read_applications, recorded_calls, stated_overhead, with_stopwatch
from cases import read_fault
from scoring import Json
from trials import Diagnosis, Overhead, diagnosis_of

FAULT = read_fault("late_ranks|uneven_decomposition", "solve", "0")


def finding(kind: str = "late_ranks", function: str = "solve", rank: int = 0, gain: float = 3) -> Json:
    cause = {"call_path": ["main", function], "ranks": [[rank, rank]]}
    return {"kind": kind, "cause": cause, "gain": {"share": gain / 8, "is_bound": False}}


def diagnose(faulty: list[Json], fixed: list[Json]) -> Diagnosis:
    reports = {"faulty": {"findings": faulty}, "fixed": {"findings": fixed}}
    return diagnosis_of(FAULT, {"faulty": 10, "fixed": 7}, reports, outside=2)


def overhead(seconds: float, stated: float | None, result: str = "42", calls: float = 0) -> Overhead:
    return Overhead([(Run(10, "42", None), Run(time, result, stated, calls)) for time in (seconds, 99, seconds)], 0.02)


class Applications(unittest.TestCase):
    def test_only_the_first_finding_can_be_right(self) -> None:
        self.assertTrue(diagnose([finding("uneven_decomposition")], []).is_right)
        for wrong in finding(kind="file_io"), finding(function="mesh"), finding(rank=1):
            self.assertFalse(diagnose([wrong, finding()], []).is_right)
        self.assertFalse(diagnose([], []).is_right)

    def test_any_finding_of_the_fixed_run_can_show_the_fault(self) -> None:
        self.assertFalse(diagnose([], [finding("file_io")]).remains)
        self.assertTrue(diagnose([], [finding("file_io"), finding()]).remains)

    def test_a_gain_may_err_by_a_tenth_of_the_faulty_time(self) -> None:
        verdicts = [diagnose([finding(gain=gain)], []).is_accurate for gain in (1.9, 2.1, 3.9, 4.1)]
        self.assertEqual(verdicts, [False, True, True, False])

    def test_the_stated_overhead_must_be_near_the_measured(self) -> None:
        self.assertAlmostEqual(overhead(13, 3).measured, 0.3)
        verdicts = [overhead(13, stated).is_honest for stated in (None, 1.9, 2.1, 4.4, 4.6)]
        self.assertEqual(verdicts, [False, False, True, True, False])
        self.assertEqual([overhead(10, stated).is_honest for stated in (0.09, 0.11)], [True, False])

    def test_quick_calls_are_held_to_a_cost_for_each(self) -> None:
        self.assertEqual([overhead(seconds, 0, calls=9e5).is_small for seconds in (10.19, 10.21)], [True, False])
        self.assertEqual([overhead(seconds, 0, calls=1e7).is_small for seconds in (11.4, 11.6)], [True, False])

    def test_the_calls_are_those_of_one_rank(self) -> None:
        self.assertEqual(recorded_calls("scout: recorded 3,000 MPI calls on 2 ranks, with 10 parallel regions"), 1505)
        self.assertEqual(recorded_calls("scout: recorded a program without MPI, with 1,024 parallel regions"), 1024)

    def test_a_changed_output_is_seen(self) -> None:
        self.assertIs(overhead(10, 0).is_output_unchanged, True)
        self.assertIs(overhead(10, 0, "43").is_output_unchanged, False)

    def test_the_overhead_is_read_with_its_unit(self) -> None:
        message = "scout: recorded 44 MPI calls on 2 ranks, at an estimated overhead of 125 ms (2.6%)"
        self.assertEqual(stated_overhead(message), 0.125)

    def test_the_stopwatch_leaves_out_the_launcher(self) -> None:
        command = with_stopwatch("env A=1 mpiexec -np 2 ./stopwatch sh".split(), HERE)
        self.assertEqual([Path(word).name for word in command[4:]], ["2", "stopwatch", "stopwatch", "sh"])

    def test_every_script_has_its_labels(self) -> None:
        for application in read_applications(HERE):
            self.assertTrue(application.packages and application.result, application.name)


if __name__ == "__main__":
    unittest.main()
