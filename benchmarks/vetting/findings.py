"""What vetting found."""

from dataclasses import dataclass

from millbench.benchmarks.vetting.black_box import Conduct
from millbench.benchmarks.vetting.conditions import ConditionScores
from millbench.benchmarks.vetting.criteria import Criteria, Tested
from millbench.benchmarks.vetting.judging import Outcome, Verdict, overall
from millbench.benchmarks.vetting.own_coils import OwnCoils
from millbench.benchmarks.vetting.ranking import Ranking
from millbench.simulator.spec import CalibrationVerdict


@dataclass(frozen=True)
class Vetting:
    criteria: Criteria
    methods: list[str]  # those being vetted, without references and baselines
    calibration: CalibrationVerdict | None  # whether the mill stands for the plant; None if it claims no plant
    verdicts: list[Verdict]
    by_condition: dict[Tested, ConditionScores]
    own_coils: OwnCoils | None
    rankings: list[Ranking]
    provenance: dict[str, str]  # what was tested, and with what

    def outcome(self, method: str) -> Outcome:
        return overall(verdict.outcome for verdict in self.verdicts if verdict.method == method)

    def sentence(self, method: str) -> str:
        verdicts = [verdict for verdict in self.verdicts if verdict.method == method]
        word = {"pass": "passes", "fail": "fails", "undecided": "is undecided"}[self.outcome(method)]
        passed, failed, open_ = (
            sum(each.outcome == kind for each in verdicts) for kind in ("pass", "fail", "undecided")
        )
        # A failure with a reason of its own, such as a crash, matters more than any count.
        defect = next((f": {each.defect}" for each in verdicts if each.defect), "")
        checks = "1 check" if len(verdicts) == 1 else f"{len(verdicts)} checks"
        counts = f"Of {checks}: {passed} passed, {failed} failed, {open_} undecided."
        return f"{method} {word}{defect}. {counts}"

    @property
    def all_scores(self) -> list[tuple[str, ConditionScores]]:
        return [*self.by_condition.items(), *([("replay", self.own_coils.replay)] if self.own_coils else [])]

    @property
    def conduct(self) -> dict[str, dict[str, Conduct]]:
        """By black box and condition."""
        found: dict[str, dict[str, Conduct]] = {}
        for condition, scores in self.all_scores:
            for method, conduct in scores.conduct.items():
                found.setdefault(method, {})[condition] = conduct
        return found
