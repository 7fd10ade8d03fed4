"""Whether a method does better than answers that ignore the coil. If not, it meets no criterion, however lenient."""

from collections.abc import Collection
from dataclasses import replace

from millbench.benchmarks.scoring.intervals import TAIL
from millbench.benchmarks.scoring.jackknife import Estimate
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import ORACLE
from millbench.benchmarks.vetting.conditions import ConditionScores
from millbench.benchmarks.vetting.criteria import Criterion
from millbench.benchmarks.vetting.judging import Outcome, overall

# Of the way from chance to the oracle. While the interval reaches this far, more coils may yet show a good method.
_PROMISING_SHARE = 0.5


def blind_rivals(criterion: Criterion) -> tuple[str, ...]:
    """Where chance has no fixed figure, the track's baselines, which read no data, stand for it."""
    track = TRACKS[criterion.track]
    return track.baselines if track.proof_of(criterion.scored).chance is None else ()


def against_chance(method: str, criterion: Criterion, groups: Collection[str], scores: ConditionScores) -> Outcome:
    """A lead counts in ``all`` or in the criterion's group. For one on all coils, such as false alarms, it counts in
    any of ``groups``, as a method may be meant for a few faults only.
    """
    proof = TRACKS[criterion.track].proof_of(criterion.scored)
    groups = {"all", *(groups if criterion.group == "all" else [criterion.group])}
    estimates, ideal = (scores.estimates(name, criterion.track, proof, groups) for name in (method, ORACLE))
    rivals = [scores.estimates(name, criterion.track, proof, groups) for name in blind_rivals(criterion)]
    tail = TAIL / len(groups)

    def outcome(group: str, rival: Estimate | None) -> Outcome:
        estimate, level = estimates[group], rival.value if rival else proof.chance or 0.0
        lead = estimate.minus(rival) if rival else replace(estimate, value=estimate.value - level)
        low, high = lead.interval("difference", tail)
        if low is None or high is None:
            return "undecided"
        least, most = sorted((proof.sign * low, proof.sign * high))
        # A run of lucky coils shows no scatter. This share of all coils could still go the other way.
        luck = 1 - tail ** (1 / estimate.telling_cases) if proof.scale in ("correlation", "excess") else 0.0
        if least > luck:
            return "pass"
        return (
            "undecided" if least > 0 or most >= _PROMISING_SHARE * proof.sign * (ideal[group].value - level) else "fail"
        )

    found = {group: overall(outcome(group, each.get(group)) for each in rivals or [{}]) for group in estimates}
    return "pass" if "pass" in found.values() else found.get(criterion.group, found.get("all", "undecided"))
