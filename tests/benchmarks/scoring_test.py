"""The benchmark of planted faults passes what is right, and fails what is not."""

import unittest
from pathlib import Path

import cases
from cases import Fault, read_cases, read_fault
from scoring import Json, judge, scores

SOLVE = read_fault("late_ranks", "/solve$", "1,3-4")
BARRIER = read_fault("needless_sync", "", "")
TIMES = {"fixed": 10.0, "fixed 0": 8.0, "fixed 1": 9.0, "fixed 0 1": 5.0}


def finding(kind: str = "late_ranks", function: str = "solve", last_rank: int = 4, gain: Json | None = None) -> Json:
    return {"kind": kind, "cause": {"call_path": ["main", function], "ranks": [[1, 1], [3, last_rank]]}, "gain": gain}


def gain(seconds: float, cumulative: float = 0, is_bound: bool = False) -> Json:
    return {"seconds": seconds, "cumulative_seconds": cumulative, "is_bound": is_bound}


def results(faults: list[Fault], *findings: Json) -> dict[str, list[bool]]:
    report = {"efficiency": {"seconds": {"window": 10.0}}, "findings": list(findings)}
    return {score.name.split()[0]: score.results for score in scores([judge(faults, TIMES, report)])}


class Scoring(unittest.TestCase):
    def test_the_first_finding_needs_the_kind_the_function_and_the_ranks(self) -> None:
        self.assertEqual(results([SOLVE], finding())["Faulty"], [True])
        for wrong in finding(kind="moving_load"), finding(function="solver"), finding(last_rank=5):
            self.assertEqual(results([SOLVE], wrong, finding())["Faulty"], [False])
        self.assertEqual(results([SOLVE])["Faulty"], [False])

    def test_a_healthy_program_has_no_finding(self) -> None:
        self.assertEqual(results([])["Healthy"], [True])
        self.assertEqual(results([], finding())["Healthy"], [False])

    def test_a_prediction_is_within_a_twentieth_of_the_faulty_run(self) -> None:
        for seconds, passes in (1.4, False), (1.6, True), (2.4, True), (2.6, False):
            self.assertEqual(results([SOLVE], finding(gain=gain(seconds)))["Predictions"], [passes])
        self.assertEqual(results([SOLVE], finding())["Predictions"], [False])

    def test_a_bound_may_be_generous_but_not_low(self) -> None:
        for seconds, passes in (1.4, False), (1.6, True), (4.4, True), (4.6, False):
            self.assertEqual(results([SOLVE], finding(gain=gain(seconds, is_bound=True)))["Bounds"], [passes])

    def test_several_faults_are_fixed_in_the_order_of_the_findings(self) -> None:
        barrier = finding(kind="needless_sync", gain=gain(1, 1))
        both = results([SOLVE, BARRIER], barrier, finding(gain=gain(2, 5)))
        self.assertEqual((both["Faulty"], both["Predictions"]), ([True], [True, True]))
        twice = results([SOLVE, BARRIER], barrier, barrier)
        self.assertEqual((twice["Faulty"], twice["Predictions"]), ([False], [True, False]))

    def test_every_program_has_a_readable_header(self) -> None:
        for folder in Path(cases.__file__).parent.glob("[a-z]*/"):
            self.assertTrue(read_cases(folder))


if __name__ == "__main__":
    unittest.main()
