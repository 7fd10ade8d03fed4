"""What vetting found."""

from dataclasses import dataclass

from millbench.benchmarks.vetting.criteria import Condition, Criteria
from millbench.benchmarks.vetting.judging import Outcome, Verdict, overall
from millbench.benchmarks.vetting.own_coils import OwnCoils
from millbench.benchmarks.vetting.ranking import Ranking
from millbench.benchmarks.vetting.trials import Trial
from millbench.simulator.spec import CalibrationVerdict


@dataclass(frozen=True)
class Vetting:
    criteria: Criteria
    methods: list[str]  # those on trial, without references and baselines
    calibration: CalibrationVerdict | None  # whether the mill stands for the plant; None if it claims no plant
    verdicts: list[Verdict]
    trials: dict[Condition, Trial]
    own_coils: OwnCoils | None
    rankings: list[Ranking]
    provenance: dict[str, str]  # what was tested, and with what

    def outcome(self, method: str) -> Outcome:
        return overall(verdict.outcome for verdict in self.verdicts if verdict.method == method)

    def sentence(self, method: str) -> str:
        own = [verdict for verdict in self.verdicts if verdict.method == method]
        word = {"pass": "passes", "fail": "fails", "undecided": "is undecided"}[self.outcome(method)]
        passed, failed, open_ = (sum(each.outcome == kind for each in own) for kind in ("pass", "fail", "undecided"))
        # A failure with a reason of its own, such as a crash, matters more than any count.
        reasons = [each.reason.removeprefix("fail") for each in own if each.reason.startswith("fail: ")]
        counts = f"Of {len(own)} checks: {passed} passed, {failed} failed, {open_} undecided."
        return f"{method} {word}{next(iter(reasons), '')}. {counts}"

    @property
    def every_trial(self) -> list[tuple[str, Trial]]:
        return [*self.trials.items(), *([("replay", self.own_coils.replay)] if self.own_coils else [])]
