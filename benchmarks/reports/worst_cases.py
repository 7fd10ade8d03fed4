"""The faulty coils that a method did worst on, each beside its twin."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from millbench.benchmarks.plots.twin import body_range, telling_channels, twin_of
from millbench.benchmarks.reports.charts import Axis, across, path, up
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.reports.wording import featured
from millbench.benchmarks.runner.sources import PreparedData
from millbench.benchmarks.scoring.estimates import is_per_case
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import ORACLE
from millbench.records.data_set import DataSet
from millbench.records.truth import Truth

MOST_METHODS, MOST_CASES = 3, 3  # of a track, and of a method


@dataclass(frozen=True)
class Panel:
    channel: str
    y: Axis
    faulty: str
    twin: str


@dataclass(frozen=True)
class Signals:
    stands: list[int]
    x: Axis
    active: list[tuple[float, float]]  # places across
    panels: list[Panel]


@dataclass(frozen=True)
class WorstCase:
    case: pd.Series  # its row of the table of cases
    rival: pd.Series | None  # that of the method which did best on it
    signals: Signals


def worst_cases(
    scorecard: Scorecard, track: str, cases: pd.DataFrame, prepared: Sequence[PreparedData]
) -> dict[str, list[WorstCase]]:
    """By method. There are none where the headline is not a figure of single faulty coils."""
    headline = TRACKS[track].headline
    if headline.name not in cases or not is_per_case(cases, headline):
        return {}
    data_sets = {each.source.data.line.name: each.source.data for each in prepared if track in each.family.tracks}
    scored = cases.dropna(subset=["fault", headline.name])
    scored = scored.assign(loss=-headline.sign * scored[headline.name])
    found = {}
    for method in featured(scorecard, track)[:MOST_METHODS]:
        rivals = scored[~scored["method"].isin([method, ORACLE, "random"])].sort_values("loss", kind="stable")
        found[method] = [
            WorstCase(case, None if same.empty else same.iloc[0], _signals(data_sets[case["mill"]], case["coil"]))
            for case in _worst(TRACKS[track].total(scored[scored["method"] == method]), scored)
            for same in [rivals[(rivals["mill"] == case["mill"]) & (rivals["coil"] == case["coil"])]]
        ]
    return {method: answers for method, answers in found.items() if answers}


def _worst(answers: pd.DataFrame, scored: pd.DataFrame) -> Iterator[pd.Series]:
    """Any method misses a fault that is hidden in noise. So coils that were harmed come first, then the worst scores,
    then the most severe. No fault is shown twice, and no coil on which the oracle did no better.
    """
    bounds = scored.loc[scored["method"] == ORACLE, ["mill", "coil", "loss"]].rename(columns={"loss": "bound"})
    answers = answers.merge(bounds, how="left", on=["mill", "coil"]).fillna({"harmful": False})
    answers = answers[~(answers["loss"] <= answers["bound"])].sort_values(
        ["harmful", "loss", "severity"], ascending=False
    )
    return (case for _, case in answers.drop_duplicates("fault").head(MOST_CASES).iterrows())


def _signals(data: DataSet, coil: str) -> Signals:
    faults = Truth(data.folder).faults
    faults = faults[faults["coil"] == coil]
    signals, twin = data.coil(coil).signals, twin_of(data, coil)
    x = across(signals["time_s"].min(), signals["time_s"].max())
    entered = [channel for channels in faults["channels"].dropna() for channel in channels]
    panels = []
    for channel in telling_channels(data.line, entered, signals, signals if twin is None else twin):
        y = up(*body_range(signals[channel], (signals if twin is None else twin)[channel]))
        without = "" if twin is None else path(x, y, twin["time_s"], twin[channel])
        panels.append(Panel(channel, y, path(x, y, signals["time_s"], signals[channel]), without))
    active = [tuple(x.place(interval)) for intervals in faults["active_s"].dropna() for interval in intervals]
    return Signals(sorted({int(stand) for stand in faults["stand"].dropna()}), x, active, panels)
