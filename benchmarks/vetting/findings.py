"""What vetting found."""

from dataclasses import dataclass

from millbench.benchmarks.vetting.criteria import Condition, Criteria
from millbench.benchmarks.vetting.judging import Outcome, Verdict, overall
from millbench.benchmarks.vetting.own_coils import OwnCoils
from millbench.benchmarks.vetting.ranking import Ranking
from millbench.benchmarks.vetting.trials import Trial


@dataclass(frozen=True)
class Vetting:
    criteria: Criteria
    methods: list[str]  # those on trial, without references and baselines
    verdicts: list[Verdict]
    trials: dict[Condition, Trial]
    own_coils: OwnCoils | None
    rankings: list[Ranking]
    provenance: dict[str, str]  # what was tested, and with what

    def outcome(self, method: str) -> Outcome:
        return overall(verdict for verdict in self.verdicts if verdict.method == method)

    def sentence(self, method: str) -> str:
        outcomes: list[str] = [verdict.outcome for verdict in self.verdicts if verdict.method == method]
        word = {"pass": "passes", "fail": "fails", "undecided": "is undecided"}[self.outcome(method)]
        passed, failed, open_ = map(outcomes.count, ("pass", "fail", "undecided"))
        return f"{method} {word}. Of {len(outcomes)} checks: {passed} passed, {failed} failed, {open_} need more coils."

    @property
    def every_trial(self) -> list[tuple[str, Trial]]:
        return [*self.trials.items(), *([("replay", self.own_coils.replay)] if self.own_coils else [])]
