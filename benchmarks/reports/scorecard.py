"""What ``scorecard.json`` holds. Nothing in it depends on times, paths, the cache or the order of work."""

import platform
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.metadata import version
from itertools import product
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel

from millbench.benchmarks.runner.entrants import ORACLE, Entrant
from millbench.benchmarks.runner.result import Result
from millbench.benchmarks.runner.sources import Prepared
from millbench.benchmarks.scoring.estimates import estimates, groups_of
from millbench.benchmarks.scoring.jackknife import Estimate
from millbench.benchmarks.tracks import TRACKS
from millbench.scenarios.suite import Suite, SuiteSplit
from millbench.simulator.compiled import source_hash

# Do mechanism weights help? Each weighted method is held against the same monitor without weights.
WEIGHTED_AND_PLAIN = (
    ("wkpls", "kpls"),
    ("wkpls-published", "kpls"),
    *((f"wkpls{variant}", f"kpls{variant}") for variant in ("-ewma", "-line", "-line-ewma")),
)
# Do causal values help, which part of them, and is either kind of advice better than none?
CAUSAL_AND_PLAIN = (
    ("causal-shap", "shap"),
    *(("causal-shap", f"causal-shap-{variant}") for variant in ("true-graph", "no-graph", "independent")),
    ("plr-causal", "plr-shap"),
    ("plr-causal-printed", "plr-shap-printed"),
    *((f"plr-{kind}{reading}", "do-nothing") for reading in ("", "-printed") for kind in ("causal", "shap")),
)
COMPARED = (
    ("detect", "all", "missed_rate"),
    ("detect", "harmful", "missed_rate"),
    ("detect", "all", "quality_relatedness"),
    ("isolate", "all", "top1"),
    ("explain", "all", "top1"),
    ("explain", "all", "effect_agreement"),
    ("prescribe", "all", "defect_rate"),
)
_LIBRARIES = ("millbench", "numba", "numpy", "pandas", "scikit-learn", "scipy")

Seed = int | Literal["secret"]  # a blind test's would let its vendor roll the truth
_Key = tuple[str, str, str, str]  # track, method, group, metric


class Row(BaseModel):
    track: str
    method: str
    group: str
    metric: str
    value: float
    low: float | None  # the 95 % interval; null where too few campaigns inform it
    high: float | None
    n: int  # coils


class Difference(Row):
    """The method's figure less the baseline's, on the same coils."""

    baseline: str


class ListedFailure(BaseModel):
    track: str
    method: str
    mill: str
    during: str
    kind: str
    reason: str
    coils: int


class Skip(BaseModel):
    method: str | None = None  # null if a whole track is skipped
    track: str | None = None
    mill: str | None = None
    reason: str


class Census(BaseModel):
    mill: str
    origin: str
    definition: str
    tracks: list[str]
    campaigns: dict[str, int]  # by role
    coils: dict[str, int]
    faulty_test_coils: int
    left_out: dict[str, int]  # coils, by reason


class Scorecard(BaseModel):
    format: Literal[1] = 1
    suite: str
    split: SuiteSplit = "development"
    seed: Seed
    versions: dict[str, str]
    show_gauges: bool
    data_sets: list[Census]
    parameters: dict[str, dict[str, Any]]  # by method
    failures: list[ListedFailure]
    skips: list[Skip]
    differences: list[Difference]
    rows: list[Row]

    def row(self, track: str, method: str, group: str, metric: str) -> Row | None:
        return self._index.get((track, method, group, metric))

    @cached_property
    def _index(self) -> dict[_Key, Row]:
        return {(row.track, row.method, row.group, row.metric): row for row in self.rows}

    def tracks(self) -> list[str]:
        return list(dict.fromkeys(row.track for row in self.rows))

    def ranking(self, track: str) -> list[str]:
        """The methods on a track, best headline first."""
        headline = TRACKS[track].metrics[0]

        def place(method: str) -> tuple[bool, float]:
            row = self.row(track, method, "all", headline.name)
            return method != ORACLE, 0 if row is None else -row.value if headline.higher_is_better else row.value

        return sorted(dict.fromkeys(row.method for row in self.rows if row.track == track), key=place)


def join_cases(results: Sequence[Result]) -> dict[str, pd.DataFrame]:
    """By track, a row for each method and coil."""
    tables = {track: [result.cases[track] for result in results if track in result.cases] for track in TRACKS}
    return {track: pd.concat(parts, ignore_index=True) for track, parts in tables.items() if parts}


def build_scorecard(
    suite: Suite,
    seed: Seed,
    tracks: Sequence[str],
    prepared: Sequence[Prepared],
    unusable: Sequence[Skip],
    entrants: Sequence[Entrant],
    results: Sequence[Result],
    cases: dict[str, pd.DataFrame],
) -> Scorecard:
    found = {key: (estimate, scale) for key, estimate, scale in _estimates(cases)}
    unscored = "the truth of this data set does not hold what the track asks for"
    explained = [skip.track for skip in unusable]
    return Scorecard(
        suite=suite.name,
        split=suite.split,
        seed=seed,
        versions={name: version(name) for name in _LIBRARIES}
        | {"python": platform.python_version(), "simulator": source_hash()},
        show_gauges=suite.show_gauges,
        data_sets=[
            Census(
                mill=each.source.data.line.name,
                origin=each.source.data.line.origin,
                definition=each.source.definition,
                tracks=[track for track in each.subject.tracks if track in tracks],
                **each.material.census,
            )
            for each in prepared
        ],
        parameters={entrant.name: entrant.parameters for entrant in entrants},
        failures=[
            ListedFailure(
                track=failure.track,
                method=result.method,
                mill=result.mill,
                during=failure.during,
                kind=failure.trouble.kind,
                reason=failure.trouble.reason,
                coils=failure.coils,
            )
            for result in results
            for failure in result.failures
        ],
        skips=[*unusable]
        + [Skip(track=track, reason=unscored) for track in tracks if track not in {*cases, *explained}]
        + [
            Skip(method=each.method, mill=each.mill, reason=each.skipped)
            for each in results
            if each.skipped is not None
        ],
        differences=list(_differences(found, results)),
        rows=[Row(**_fields(key, estimate, scale)) for key, (estimate, scale) in found.items()],
    )


def _estimates(cases: dict[str, pd.DataFrame]) -> Iterator[tuple[_Key, Estimate, str]]:
    for track, table in cases.items():
        for method, own in table.groupby("method"):
            parts = list(TRACKS[track].groupings(own))
            parts += [(part, {name: groups_of(part)["all"]}) for name, part in TRACKS[track].breakdown(own)]
            for (part, groups), metric in product(parts, TRACKS[track].metrics):
                if metric.name in part:
                    for group, estimate in estimates(part, metric, groups).items():
                        yield (track, method, group, metric.name), estimate, metric.scale


def _differences(found: dict[_Key, tuple[Estimate, str]], results: Sequence[Result]) -> Iterator[Difference]:
    for method, baseline in (*WEIGHTED_AND_PLAIN, *CAUSAL_AND_PLAIN):
        mills = [{each.mill for each in results if each.method == name and each.cases} for name in (method, baseline)]
        for track, group, metric in COMPARED:
            key, baseline_key = (track, method, group, metric), (track, baseline, group, metric)
            if key in found and baseline_key in found and mills[0] == mills[1]:
                difference = found[key][0].minus(found[baseline_key][0])
                yield Difference(**_fields(key, difference, "difference"), baseline=baseline)


def _fields(key: _Key, estimate: Estimate, scale: str) -> dict[str, Any]:
    return dict(zip(Row.model_fields, (*key, estimate.value, *estimate.interval(scale), estimate.cases), strict=True))
