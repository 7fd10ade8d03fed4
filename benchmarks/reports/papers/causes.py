"""What the reports say of the temperature paper."""

from collections.abc import Iterator, Mapping

import pandas as pd
from matplotlib.figure import Figure

from millbench.benchmarks.output.blocks import Block, Heading, Table
from millbench.benchmarks.plots.causes import plot_confusion
from millbench.benchmarks.reports.papers.paper_report import PaperReport, Picture
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.reports.wording import formatted
from millbench.benchmarks.tracks.causes import FAMILY
from millbench.benchmarks.tracks.causes.cause import CATALOGUE, CAUSE, METRICS, OFF_SPEC
from millbench.benchmarks.tracks.evaluation_set import TrackData
from millbench.benchmarks.tracks.track import ORACLE
from millbench.methods.catalogue import METHODS

_PANELS = 3


def _confusion(by_track: Mapping[str, pd.DataFrame], track_data: TrackData) -> Figure | None:
    """Users' methods first, then the paper's, ours and the forest, then the others by name."""
    if (cases := by_track.get(CAUSE.name)) is None:
        return None
    single = cases[(cases["part"] == OFF_SPEC) & (cases["causes"] == 1)]
    methods = {name: rows for name, rows in single.groupby("method") if name not in (ORACLE, *CAUSE.baselines)}
    first = sorted(methods, key=lambda name: (name in METHODS, name not in ("kg-bayes", "residual", "forest")))
    return plot_confusion({name: methods[name] for name in first[:_PANELS]}) if methods else None


def _by_kind_of_coil(scorecard: Scorecard) -> Iterator[Block]:
    top1, top3 = METRICS[:2]
    columns = [
        (f"{title} ({row.n} coils): {metric.title}", group, metric)
        for title, group, metric in (
            ("one cause", "single", top1),
            ("two causes", "double", top1),
            ("two causes", "double", top3),
            ("catalogue", CATALOGUE, top1),
        )
        if (row := scorecard.row(CAUSE.name, ORACLE, group, metric.name))
    ]
    if columns:
        yield Heading("One cause, two causes and the whole catalogue")
        yield (
            "The temperature paper's 0.92 is agreement with one plant's staff on 50 coils. The catalogue group, where "
            "a suite has one, has its own ledger and every kind of fault, and is no part of the figures above. "
            "On this track, test coils always keep their exit gauges."
        )
        yield Table(
            ("method", *(title for title, _, _ in columns)),
            [
                (
                    name,
                    *(formatted(scorecard.row(CAUSE.name, name, group, each.name), each) for _, group, each in columns),
                )
                for name in scorecard.ranking(CAUSE.name)
            ],
        )


REPORT = PaperReport(
    FAMILY, {"causes.png": Picture("Which causes are taken for which", _confusion)}, (_by_kind_of_coil,)
)
