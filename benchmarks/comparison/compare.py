"""Comparing two runs, or two methods."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from millbench.benchmarks.comparison.findings import Comparison, Lapse
from millbench.benchmarks.comparison.gates import DEFAULT_MARGIN, Gating
from millbench.benchmarks.comparison.judging import PairedCases, judge
from millbench.benchmarks.comparison.matching import check_match, shared_cases
from millbench.benchmarks.comparison.pages import write_comparison
from millbench.benchmarks.comparison.saved_run import SavedRun
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import ORACLE
from millbench.records.errors import InputError, did_you_mean
from millbench.records.validation import as_list

_Pair = tuple[str, str, str]  # track, the method in the base run, the method in the new one


def compare(
    base: str | Path,
    new: str | Path | None = None,
    *,
    methods: str | Sequence[str] = (),
    against: str | None = None,
    tracks: str | Sequence[str] = (),
    metrics: str | Sequence[str] | Mapping[str, float | None] = (),
    groups: str | Sequence[str] = (),
    margin: float = DEFAULT_MARGIN,
    strict: bool = False,
    out: str | Path | None = None,
) -> Comparison:
    """Holds each method of the run in ``new`` against itself in ``base``, or ``methods`` against the one named.

    With ``against``, one folder is enough. ``metrics`` and ``groups`` replace the default gates; as a mapping, the
    first gives each metric a margin in its own unit. ``out`` is a folder for the comparison as JSON, Markdown and JUnit
    XML. Runs that did not meet the same cases raise ``InputError``. A regression does not: see ``passed``.
    """
    methods, tracks, groups = map(as_list, (methods, tracks, groups))
    gating = Gating(margin, metrics if isinstance(metrics, Mapping) else dict.fromkeys(as_list(metrics)), groups)
    if against is None and new is None:
        raise InputError(f"{base}: needs something to be compared with. Give a second run, or --method A --against B.")
    if against is not None and not methods:
        raise InputError(f"--against {against}: needs the method to hold against it. Add --method NAME.")
    before = SavedRun(base)
    after = before if new is None else SavedRun(new)
    pairs = _pairs(before, after, methods, against, tracks)
    shared_tracks = [track for track in after.scorecard.tracks() if any(track == pair[0] for pair in pairs)]
    _check_known(shared_tracks, list(TRACKS), "track of this millbench")
    notes = check_match(before, after, shared_tracks)

    figures: list[PairedCases] = []
    lapses: list[Lapse] = []
    for found in (found for pair in pairs for found in _findings(before, after, pair, gating)):
        if isinstance(found, PairedCases):
            figures.append(found)
        else:
            lapses.append(found)
    gates = judge(figures)
    for kind, asked, met in (
        ("metric", gating.margins, {gate.metric for gate in gates}),
        ("group", groups, {gate.group for gate in gates}),
    ):
        if (missing := [name for name in asked if name not in met]) and not lapses:
            raise InputError(f"--{kind} {missing[0]}: no figure to be compared has it. Choose one from scorecard.json.")
    if not gates and not lapses:
        raise InputError(f"{before.folder}: has no figure to compare. Choose others with --metric or --track.")
    if added := _unmatched(after, pairs, methods, tracks):
        notes.append(f"Not compared, as they have no counterpart: {added}.")
    held_against = {pair[:2] for pair in pairs}
    for method in dict.fromkeys(e.method for e in before.scorecard.failures if (e.track, e.method) in held_against):
        notes.append(f"{method} failed on some cases of the base run, which makes it easier to match.")
    comparison = Comparison(
        suite=after.scorecard.suite,
        seed=after.scorecard.seed,
        strict=strict,
        corrected_for=sum(gate.verdict != "unchanged" for gate in gates),
        refitted=any(track in run.scorecard.fits for run in (before, after) for track in shared_tracks),
        gates=gates,
        lapses=lapses,
        notes=notes,
    )
    if out is not None:
        write_comparison(comparison, Path(out))
    return comparison


def _pairs(
    before: SavedRun, after: SavedRun, methods: Sequence[str], against: str | None, tracks: Sequence[str]
) -> list[_Pair]:
    _check_known(tracks, before.scorecard.tracks(), f"track of {before.folder}")
    entries = [(track, method) for track, method in before.entries if not tracks or track in tracks]
    _check_known([against] if against else methods, [method for _, method in entries], f"method of {before.folder}")
    if against is None:
        return [(track, name, name) for track, name in entries if (name in methods if methods else name != ORACLE)]
    _check_known(methods, [method for _, method in after.entries], f"method of {after.folder}")
    pairs = [
        (track, against, method) for track, method in after.entries if method in methods and (track, against) in entries
    ]
    for method in set(methods) - {pair[2] for pair in pairs}:
        raise InputError(f"{method}: shares no track with {against}. Choose two methods of one track.")
    return pairs


def _check_known(names: Sequence[str], known: Sequence[str], kind: str) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{name}: is not a {kind}. {did_you_mean(name, dict.fromkeys(known))}")


def _unmatched(after: SavedRun, pairs: Sequence[_Pair], methods: Sequence[str], tracks: Sequence[str]) -> str:
    paired = {(track, method) for track, _, method in pairs}
    return ", ".join(
        f"{method} on {track}"
        for track, method in after.entries
        if (track, method) not in paired and method in (methods or {method} - {ORACLE}) and track in (tracks or [track])
    )


def _findings(before: SavedRun, after: SavedRun, pair: _Pair, gating: Gating) -> Iterator[PairedCases | Lapse]:
    track, against, method = pair

    def vanished(reason: str) -> Lapse:
        return Lapse(track=track, method=method, kind="vanished", reason=reason)

    if (track, method) not in after.entries:
        yield vanished("is not in the new run")
        return
    base, new = before.cases(track, against), after.cases(track, method)
    asked = base.index.intersection(shared_cases(before.labels(track), after.labels(track)))
    both = asked.intersection(new.index)
    # Two different methods may well decline different cases. One method should not begin to.
    if method == against and len(both) < len(asked):
        yield vanished(f"skips {len(asked) - len(both)} cases that it answered in the base run")
    base, new = base.loc[both], new.loc[both]
    if broken := len(new.index[new["failed"]].difference(base.index[base["failed"]])):
        yield Lapse(track=track, method=method, kind="failed", reason=f"failed on {broken} of {len(both)} cases")
    if both.empty:
        return
    for metric in gating.metrics(track):
        if not _has(base, metric.name):
            continue
        if not _has(new, metric.name):
            yield from [vanished(f"no longer has {metric.name}")] if method == against else ()
            continue
        if metric.scale == "excess" and len({f"{metric.name}_without" in each for each in (base, new)}) > 1:
            raise InputError(
                f"--metric {metric.name}: one of the runs is from millbench 0.1.0, which did not allow for chance in "
                "it. Score that run's methods again with this millbench."
            )
        for part, members in gating.groupings(track, new):
            for group, rows in members.items() if metric.name in part else ():
                # Where a threshold rests on too few campaigns, only the scorecard shows it.
                shown = [
                    run.scorecard.row(track, name, group, metric.name)
                    for run, name in ((before, against), (after, method))
                ]
                has_interval = all(row is None or row.low is not None for row in shown)
                margin, is_relative = gating.margin_of(metric)
                yield PairedCases(
                    track,
                    method,
                    against,
                    group,
                    metric,
                    base[base.index.isin(part.index)],
                    part,
                    part.index[rows],
                    margin,
                    is_relative,
                    has_interval,
                )


def _has(cases: pd.DataFrame, metric: str) -> bool:
    return metric in cases and bool(cases[metric].notna().any())
