"""Pass, fail or not enough coils: a criterion is judged on the whole 95 % interval, never on the estimate."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import Literal

from millbench.benchmarks.reports.scorecard import Row, Scorecard
from millbench.benchmarks.runner.entrants import ORACLE
from millbench.benchmarks.tracks.look_ahead import LOOKS_AHEAD
from millbench.benchmarks.vetting.criteria import Condition, Criterion

Outcome = Literal["pass", "fail", "undecided"]
MOST_COILS_NEEDED = 100_000
_CAMPAIGNS_FOR_AN_INTERVAL = 20
_STANDING_ALARM_SHARE = 0.25


@dataclass(frozen=True)
class Verdict:
    method: str
    criterion: int  # its place in the file, from 1
    condition: Condition
    outcome: Outcome
    reason: str  # the outcome in words
    value: float | None = None
    low: float | None = None
    high: float | None = None
    test_coils: int = 0
    coils_needed: int | None = None


def overall(verdicts: Iterable[Verdict]) -> Outcome:
    """As every criterion must pass, testing many cannot make a wrong pass more likely."""
    outcomes = {verdict.outcome for verdict in verdicts}
    return "fail" if "fail" in outcomes else "undecided" if "undecided" in outcomes else "pass"


def judge(method: str, number: int, criterion: Criterion, condition: Condition, scorecard: Scorecard) -> Verdict:
    who, track = (method, number, condition), criterion.track
    if any((each.method, each.track, each.reason) == (method, track, LOOKS_AHEAD) for each in scorecard.failures):
        return Verdict(*who, "fail", f"fail: {LOOKS_AHEAD}")  # no number of coils would mend that
    census = next((each for each in scorecard.data_sets if track in each.tracks), None)
    row, ideal = (scorecard.row(track, name, criterion.group, criterion.metric) for name in (method, ORACLE))
    if row is None or census is None:
        if reasons := [skip.reason for skip in scorecard.skips if skip.method == method and ideal]:
            return Verdict(*who, "fail", f"fail: it does not apply: {reasons[0]}")
        if ideal or (not any(skip.track == track for skip in scorecard.skips) and census is None):
            return Verdict(*who, "fail", "fail: it gives no such answer")
        return Verdict(*who, "undecided", "not enough coils: none informs this figure")
    coils = census.coils["test"]
    outcome, growth = _against_bound(criterion, row, census.campaigns["test"])
    if outcome == "pass" and criterion.metric == "false_episodes_per_100_coils":
        # An alarm that never ends is one episode a coil, which would pass many a bound.
        in_alarm = scorecard.row(track, method, "all", "false_alarm_rate")
        if in_alarm and in_alarm.value > _STANDING_ALARM_SHARE:
            reason = f"fail: a standing alarm, on for {in_alarm.value:.0%} of the time"
            return Verdict(*who, "fail", reason, row.value, row.low, row.high, coils)
    if outcome != "undecided":
        return Verdict(*who, outcome, outcome, row.value, row.low, row.high, coils)
    needed = _rounded_up(coils * growth) if coils * growth < MOST_COILS_NEEDED else None
    reason = f"not enough coils, {f'about {needed:,}' if needed else f'over {MOST_COILS_NEEDED:,}'} needed"
    reason += " for an interval" if row.low is None else ""
    return Verdict(*who, outcome, reason, row.value, row.low, row.high, coils, needed)


def _against_bound(criterion: Criterion, row: Row, campaigns: int) -> tuple[Outcome, float]:
    """With the factor on the coils at which the interval would just clear the bound, if the estimate held."""
    if row.low is None or row.high is None:
        return "undecided", max(_CAMPAIGNS_FOR_AN_INTERVAL / max(campaigns, 1), 2.0)
    bound, sign = criterion.bound, criterion.scored.sign
    worst, best = sorted((sign * row.low, sign * row.high))
    if worst >= sign * bound:
        return "pass", 1.0
    if best < sign * bound:
        return "fail", 1.0
    if row.value == bound:
        return "undecided", float("inf")

    def coils_to_end_at(end: float) -> float:
        """Up to a factor. These are score intervals, whose width goes by the variance at their end."""
        variance = {"share": end * (1 - end), "count": end, "amount": end}.get(criterion.scored.scale, 1.0)
        return max(variance, 1e-12) / (row.value - end) ** 2

    return "undecided", max(coils_to_end_at(bound) / coils_to_end_at(row.low if bound < row.value else row.high), 1.1)


def _rounded_up(count: float) -> int:
    """To two digits, as it is a rough figure."""
    step: int = 10 ** max(floor(log10(count)) - 1, 0)
    return ceil(count / step) * step
