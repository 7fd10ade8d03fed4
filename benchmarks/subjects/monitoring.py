"""Monitoring: the tracks that watch whole coils, having learnt from healthy ones."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from millbench.benchmarks.plots.curves import plot_curves
from millbench.benchmarks.plots.twin import plot_twin, telling_channels, twin_of
from millbench.benchmarks.reports.markup import table
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.reports.wording import figure, verdict
from millbench.benchmarks.runner.coil_exam import write_exam
from millbench.benchmarks.runner.entrants import ORACLE
from millbench.benchmarks.runner.split import split
from millbench.benchmarks.runner.subject import Material, Picture, Subject
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.detect import CURVE_FALSE_ALARM_RATES, detection_curve
from millbench.records.data_set import DataSet
from millbench.scenarios import simulate_study
from millbench.scenarios.suite import Suite

# Table 6 of the thickness paper, from five coils of one plant.
PAPER_DETECTION_RATES = {"pls": 0.66, "kpls": 0.87, "tpls": 0.90, "wkpls": 0.96, "wkpls-published": 0.96}
MONITORING_TRACKS = ("detect", "isolate")


def prepare(data: DataSet, suite: Suite, seed: int, allow_gaps: bool = False) -> Material:
    roles = split(data, seed, may_cut_runs=True)
    write = partial(write_exam, data, roles, seed, suite.show_gauges, allow_gaps=allow_gaps)
    return Material(data, roles.census(), {MONITORING_TRACKS: write}, roles)


def _curves(by_track: Mapping[str, pd.DataFrame], material: Material) -> Figure | None:
    if (cases := by_track.get("detect")) is None or "detection_curve" not in cases:
        return None
    curves = {method: detection_curve(own) for method, own in cases.groupby("method") if method != ORACLE}
    return plot_curves(CURVE_FALSE_ALARM_RATES, curves)


def _twin(by_track: Mapping[str, pd.DataFrame], material: Material) -> Figure | None:
    """The first of the most severe harmful faults: where it enters, what it moves most, and what the gauges read."""
    line = material.data.line
    coil, label = max(material.details.labels.items(), key=lambda item: (bool(item[1].harmful), item[1].severity or 0))
    if (twin := twin_of(material.data, coil)) is None:
        return None
    signals = material.data.coil(coil).signals
    channels = telling_channels(line, label.channels, signals, twin)
    stands = "".join(f" at F{stand}" for stand in label.stands[:1])
    title = f"{label.fault}{stands}, severity {label.severity}: coil {coil} of {line.name}"
    return plot_twin(signals, twin, channels, label.active_s, title)


def _weights(scorecard: Scorecard) -> Iterator[str]:
    if not (differences := [row for row in scorecard.differences if row.track in MONITORING_TRACKS]):
        return
    yield "## Do mechanism weights help?"
    yield (
        "Each row is a weighted monitor less the same monitor without weights, on the same coils. The first row is the "
        "main question. The intervals are not corrected for the number of rows."
    )
    yield table(
        ("comparison", "figure", "faults", "difference", "weights"),
        [
            (f"{row.method} less {row.baseline}", metric.title, row.group, figure(row, metric), verdict(row, metric))
            for row in differences
            for metric in [TRACKS[row.track].metric(row.metric)]
        ],
    )


def _paper(scorecard: Scorecard) -> Iterator[str]:
    metric = TRACKS["detect"].metric("detection_rate_at_paper_alarms")
    rows = [
        (method, f"{rate:.2f}", *(figure(row, metric) for row in ours))
        for method, rate in PAPER_DETECTION_RATES.items()
        if any(ours := [scorecard.row("detect", method, group, metric.name) for group in ("harmful", "all")])
    ]
    if rows:
        yield "## Beside the thickness paper"
        yield (
            'The detection rates of "Quality-Related Process Monitoring and Diagnosis of Hot-Rolled Strip Based on '
            'Weighted Statistical Feature KPLS" come from five coils of one plant, with other faults than these. They '
            "are context, and no target. The paper gives 5.58 % false alarms for WKPLS and no rate for the others; "
            "ours are all taken at 5.58 %."
        )
        yield table(("method", "the paper", "here, harmful faults", "here, all faults"), rows)


MONITORING = Subject(
    "data",
    MONITORING_TRACKS,
    simulate_study,
    prepare,
    {
        "curves.png": Picture("Detection against false alarms", _curves),
        "twin.png": Picture("A faulty coil beside its twin", _twin),
    },
    (_weights, _paper),
)
