"""Pass, fail or not enough coils: a criterion is judged on the whole 95 % interval, never on the estimate."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, floor, log10
from typing import Literal

from millbench.benchmarks.reports.scorecard import DataSetSummary, Scorecard
from millbench.benchmarks.scoring.jackknife import LEAST_BLOCKS, Estimate
from millbench.benchmarks.tracks.track import ORACLE
from millbench.benchmarks.vetting.conditions import ConditionScores
from millbench.benchmarks.vetting.criteria import Criterion, Tested

Outcome = Literal["pass", "fail", "undecided"]
MOST_COILS_NEEDED = 100_000
NO_BETTER_THAN_CHANCE = "it is no better than chance"
_STANDING_ALARM_SHARE = 0.25


@dataclass(frozen=True)
class Verdict:
    method: str
    criterion: int  # its place in the file, from 1
    condition: Tested
    outcome: Outcome
    reason: str  # the outcome in words
    value: float | None = None
    low: float | None = None
    high: float | None = None
    test_coils: int = 0
    coils_needed: int | None = None
    defect: str | None = None  # why it fails whatever the bound, such as a crash


def overall(outcomes: Iterable[Outcome]) -> Outcome:
    """As every criterion must pass, testing many cannot make a wrong pass more likely."""
    found = set(outcomes)
    return "fail" if "fail" in found else "undecided" if "undecided" in found else "pass"


def judge(
    method: str,
    number: int,
    criterion: Criterion,
    condition: Tested,
    scores: ConditionScores,
    against_chance: Outcome,
) -> Verdict:
    track, scorecard, verdict = criterion.track, scores.scorecard, partial(Verdict, method, number, condition)
    if breakdown := broke_down(method, track, scorecard):
        return _failed(verdict, breakdown)  # with no figure, as the worst answers stand in for its own
    summary = next((each for each in scorecard.data_sets if track in each.tracks), None)
    row, ideal = (scorecard.row(track, name, criterion.group, criterion.metric) for name in (method, ORACLE))
    if row is None or summary is None:
        if reasons := [skip.reason for skip in scorecard.skips if skip.method == method and ideal]:
            return _failed(verdict, f"it does not apply: {reasons[0]}")
        if ideal or (not any(skip.track == track for skip in scorecard.skips) and summary is None):
            return _failed(verdict, "it gives no such answer")
        return verdict("undecided", "not enough coils: none informs this figure")
    measured = partial(verdict, value=row.value, low=row.low, high=row.high, test_coils=summary.coils["test"])
    outcome = _against_bound(criterion, row.low, row.high)
    if against_chance == "fail":
        return _failed(measured, NO_BETTER_THAN_CHANCE)
    if outcome == "pass" and criterion.metric == "false_episodes_per_100_coils":
        # An alarm that never ends is one episode a coil, which would pass many a bound.
        in_alarm = scorecard.row(track, method, "all", "false_alarm_rate")
        if in_alarm and in_alarm.value > _STANDING_ALARM_SHARE:
            return _failed(measured, f"a standing alarm, on for {in_alarm.value:.0%} of the time")
    if outcome == "pass" and against_chance == "undecided":
        return measured("undecided", "not enough coils, or too few kinds of fault, to tell it from chance")
    if outcome != "undecided":
        return measured(outcome, outcome)
    estimate = scores.estimates(method, track, criterion.scored, [criterion.group])[criterion.group]
    needed = _coils_needed(criterion, estimate, summary)
    reason = f"not enough coils, {f'about {needed:,}' if needed else f'over {MOST_COILS_NEEDED:,}'} needed"
    if row.low is None:
        campaigns = summary.campaigns["test"]
        reason += (
            f": {LEAST_BLOCKS} test campaigns, not {campaigns}" if campaigns < LEAST_BLOCKS else " for an interval"
        )
    return measured(outcome, reason, coils_needed=needed)


def _failed(verdict: partial[Verdict], defect: str) -> Verdict:
    return verdict("fail", f"fail: {defect}", defect=defect)


def broke_down(method: str, track: str, scorecard: Scorecard) -> str | None:
    """What cost the method most coils, if it crashed, hung or broke a rule."""
    failures = [each for each in scorecard.failures if (each.method, each.track) == (method, track)]
    if not failures:
        return None
    worst = max(failures, key=lambda each: each.coils)
    what = "gave no valid answer" if worst.kind == "invalid" else "crashed"
    return f"it {what} on {sum(each.coils for each in failures):,} coils ({worst.reason})"


def on_unfit_mill(verdict: Verdict) -> Verdict:
    """What happens on a mill that is not the plant's speaks neither for a method nor against it."""
    reason = "no verdict: the mill did not pass calibration"
    return replace(verdict, outcome="undecided", reason=reason, coils_needed=None, defect=None)


def _against_bound(criterion: Criterion, low: float | None, high: float | None) -> Outcome:
    if low is None or high is None:
        return "undecided"
    sign = criterion.scored.sign
    worst, best = sorted((sign * low, sign * high))
    return "pass" if worst >= sign * criterion.bound else "fail" if best < sign * criterion.bound else "undecided"


def _coils_needed(criterion: Criterion, estimate: Estimate, summary: DataSetSummary) -> int | None:
    """For an interval at all, or else for one that clears the bound if the estimate held."""
    coils, campaigns = summary.coils["test"], summary.campaigns["test"]
    if estimate.changes is None:  # with enough campaigns, it is the faults that do not recur
        return _rounded_up(coils * (LEAST_BLOCKS / campaigns if campaigns < LEAST_BLOCKS else 2))
    needed = _rounded_up(coils + 1)
    while needed <= MOST_COILS_NEEDED:
        if _against_bound(criterion, *estimate.grown(needed / coils).interval(criterion.scored.scale)) != "undecided":
            return needed
        needed = _rounded_up(needed + 1)
    return None


def _rounded_up(count: float) -> int:
    """To two digits, as it is a rough figure."""
    step: int = 10 ** max(floor(log10(count)) - 1, 0)
    return ceil(round(count / step, 6)) * step
