"""Compares scout's findings with the planted faults, and its predicted gains with the measured ones."""

from dataclasses import dataclass
from typing import Any

from cases import Fault, ranks_in
from recordings import Times, fixing

Json = dict[str, Any]

TOLERANCE = 0.05
TOLERANCE_OF_BOUND = 0.25


@dataclass(frozen=True)
class Prediction:
    """The run time after a fix."""

    predicted: float | None
    measured: float
    faulty: float
    is_bound: bool

    @property
    def error(self) -> float | None:
        """As a share of the faulty run. It is positive if more was promised than gained."""
        return None if self.predicted is None else (self.measured - self.predicted) / self.faulty

    @property
    def passes(self) -> bool:
        too_much = TOLERANCE_OF_BOUND if self.is_bound else TOLERANCE
        return self.error is not None and -TOLERANCE <= self.error <= too_much


@dataclass(frozen=True)
class Answer:
    """One of the first findings, of which a case has as many as faults. A healthy one is asked for one too."""

    finding: Json | None
    is_right: bool
    prediction: Prediction | None


@dataclass(frozen=True)
class Outcome:
    is_healthy: bool
    seconds: float
    answers: list[Answer]
    further_findings: int


@dataclass(frozen=True)
class Score:
    name: str
    results: list[bool]
    percent_needed: int

    @property
    def is_met(self) -> bool:
        return 100 * sum(self.results) >= self.percent_needed * len(self.results)


def names(finding: Json | None, fault: Fault) -> bool:
    if finding is None or finding["kind"] not in fault.kinds:
        return False
    cause = finding["cause"]
    has_culprits = not fault.culprits or ranks_in(cause["ranks"]) == fault.culprits
    return has_culprits and fault.path.search("/".join(cause["call_path"])) is not None


def fault_for(finding: Json | None, findings: list[Json | None], faults: dict[int, Fault]) -> int:
    """The number of the fault that a finding names. A wrong finding is held against one that no other names."""
    named = [number for number, fault in faults.items() if names(finding, fault)]
    missed = [number for number, fault in faults.items() if not any(names(other, fault) for other in findings)]
    return [*named, *missed, *faults][0]


def judge(faults: list[Fault], times: Times, report: Json) -> Outcome:
    seconds = report["efficiency"]["seconds"]["window"]
    count = max(len(faults), 1)
    findings = (report["findings"] + [None] * count)[:count]
    further = len(report["findings"][count:])
    if not faults:
        return Outcome(True, seconds, [Answer(findings[0], findings[0] is None, None)], further)

    answers: list[Answer] = []
    unfixed = dict(enumerate(faults))
    is_bound = False
    for finding in findings:
        fault = unfixed.pop(fault_for(finding, findings, unfixed))
        measured = times[fixing(number for number in range(count) if number not in unfixed)]
        gain = finding.get("gain") if finding else None
        predicted = seconds - gain["cumulative_seconds" if answers else "seconds"] if gain else None
        is_bound = is_bound or bool(gain and gain["is_bound"])  # so is any sum that it is part of
        prediction = None if "stuck" in fault.kinds else Prediction(predicted, measured, seconds, is_bound)
        answers.append(Answer(finding, names(finding, fault), prediction))
    return Outcome(False, seconds, answers, further)


def scores(outcomes: list[Outcome]) -> list[Score]:
    def right(is_healthy: bool) -> list[bool]:
        return [all(answer.is_right for answer in one.answers) for one in outcomes if one.is_healthy == is_healthy]

    predictions = [answer.prediction for one in outcomes for answer in one.answers if answer.prediction]
    return [
        Score("Faulty programs with the right first findings", right(is_healthy=False), 95),
        Score("Healthy programs without a finding", right(is_healthy=True), 100),
        Score("Predictions within 5%", [one.passes for one in predictions if not one.is_bound], 90),
        Score("Bounds that hold, within 25%", [one.passes for one in predictions if one.is_bound], 90),
    ]
