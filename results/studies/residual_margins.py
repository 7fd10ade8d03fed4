"""How the errors of `residual` compare with those of the best other method in a run, with paired intervals.

    python results/studies/residual_margins.py RUN_DIR

The best is picked after the fact, for each row, which favours the other side. On `prescribe`, an error is a defective
segment beyond those that the oracle leaves, so the ratio to `do-nothing` is the share of curable defects left.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace

from millbench.benchmarks.comparison.saved_run import SavedRun
from millbench.benchmarks.output.markup import table
from millbench.benchmarks.scoring.estimates import estimates
from millbench.benchmarks.scoring.jackknife import Estimate
from millbench.benchmarks.tracks import TRACKS

METRICS = {"detect": "unwarned_rate", "isolate": "top1", "classify": "f1", "cause": "top1", "prescribe": "defect_rate"}
GROUPS = ("all", "harmful", "single", "catalogue", "shots:", "mill:")


def errors(run: SavedRun, track: str, method: str) -> dict[str, Estimate]:
    """By group: how far the method is from the oracle."""
    found: dict[str, dict[str, Estimate]] = {"own": {}, "oracle": {}}
    metric = TRACKS[track].metric(METRICS[track])
    for side, name in (("own", method), ("oracle", "oracle")):
        for cases, groups in TRACKS[track].groupings(run.cases(track, name)):
            wanted = {each: groups[each] for each in groups if each.startswith(GROUPS)}
            found[side] |= estimates(cases, metric, wanted) if metric.name in cases else {}
    worse, better = ("oracle", "own") if metric.higher_is_better else ("own", "oracle")
    return {group: found[worse][group].minus(found[better][group]) for group in found["own"]}


def scaled(estimate: Estimate, factor: float) -> Estimate:
    changes = None if estimate.changes is None else factor * estimate.changes
    refits = tuple(factor * each for each in estimate.refits)
    return replace(estimate, value=factor * estimate.value, changes=changes, refits=refits)


def ratio(ours: Estimate, theirs: Estimate) -> str:
    if theirs.value <= 0:
        return "-"
    value = ours.value / theirs.value
    if ours.changes is None or theirs.changes is None:
        return f"{value:.2f}"
    linearised = scaled(ours, 1 / theirs.value).minus(scaled(theirs, value / theirs.value))
    low, high = replace(linearised, value=value).interval("difference")
    return f"{value:.2f} ({max(low or 0, 0):.2f} to {high:.2f})"


def rows(run: SavedRun) -> Iterator[tuple[str, ...]]:
    for track in (track for track in METRICS if (track, "residual") in run.entries):
        by_method = {name: errors(run, track, name) for own, name in run.entries if own == track and name != "oracle"}
        for group, ours in by_method.pop("residual").items():
            rivals = {name: own[group] for name, own in by_method.items() if group in own}
            whole = {name: theirs for name, theirs in rivals.items() if theirs.cases == ours.cases}
            best = min(whole, key=lambda name: whole[name].value)
            for name in dict.fromkeys([best, *(["do-nothing"] if "do-nothing" in whole else [])]):
                yield track, group, f"{ours.value:.3f}", name, f"{whole[name].value:.3f}", ratio(ours, whole[name])


if __name__ == "__main__":
    print(table(("track", "group", "errors", "other", "its errors", "ratio"), list(rows(SavedRun(sys.argv[1])))))
