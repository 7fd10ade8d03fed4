"""What the explain and prescribe tracks add to the reports on strip shape."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from millbench.benchmarks.output.blocks import Block, Heading, Table
from millbench.benchmarks.plots.advice import plot_claims
from millbench.benchmarks.plots.attributions import plot_summaries
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.reports.studies.study import Picture
from millbench.benchmarks.reports.wording import formatted, verdict
from millbench.benchmarks.scoring.estimates import total_estimate
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.evaluation_set import TrackData
from millbench.benchmarks.tracks.track import ORACLE
from millbench.methods.catalogue import METHODS

PAPER_UNCURED_RATES = {"plr-causal": 0.158, "plr-shap": 0.305}
_MOST_PANELS = 3


def _summaries(cases: Mapping[str, pd.DataFrame], track_data: TrackData) -> Figure | None:
    """Of the paper's two methods and the user's."""
    if "explain" not in cases:
        return None
    on_mill = cases["explain"][cases["explain"]["mill"] == track_data.data.line.name]
    shown = {
        name: answers
        for name, answers in on_mill.groupby("method")
        if name != ORACLE and (name not in METHODS or name in ("shap", "causal-shap")) and not answers["failed"].any()
    }
    if not shown:
        return None
    explained = next(iter(shown.values()))[["coil", "segment"]].explode("segment").astype({"segment": int})
    rows = explained.merge(track_data.details.test)[track_data.details.features]
    values = {
        name: np.concatenate(answers["attributions"].tolist()).reshape(rows.shape) for name, answers in shown.items()
    }
    return plot_summaries(rows, dict(list(values.items())[:_MOST_PANELS]))


def _claims(cases: Mapping[str, pd.DataFrame], track_data: TrackData) -> Figure | None:
    if "prescribe" not in cases:
        return None
    rows = [
        (name, method, found.value, *found.interval("share"))
        for method, answers in cases["prescribe"].groupby("method")
        for name in ("claimed_defect_rate", "defect_rate")
        if (found := total_estimate(answers, TRACKS["prescribe"].metric(name)))
    ]
    return plot_claims(pd.DataFrame(rows, columns=["metric", "method", "value", "low", "high"]))


def comparisons(scorecard: Scorecard) -> Iterator[Block]:
    rows = [
        (f"{row.method} less {row.baseline}", metric.title, formatted(row, metric), verdict(row, metric))
        for row in scorecard.differences
        if row.track in ("explain", "prescribe")
        for metric in [TRACKS[row.track].metric(row.metric)]
    ]
    if rows:
        yield Heading("Do causal values help, and does advice?")
        yield "Differences on the same coils. The intervals are not corrected for the number of rows."
        yield Table(("comparison", "figure", "difference", "the first method's answers"), rows)


def beside_the_paper(scorecard: Scorecard) -> Iterator[Block]:
    metrics = [TRACKS["prescribe"].metric(name) for name in ("claimed_uncured_rate", "uncured_rate")]
    rows = [
        (method, f"{rate:.3f}", *map(formatted, ours, metrics))
        for method, rate in PAPER_UNCURED_RATES.items()
        if any(ours := [scorecard.row("prescribe", method, "all", metric.name) for metric in metrics])
    ]
    if rows:
        yield Heading("Beside the shape paper")
        yield (
            "The share of defective segments that stay defective. The paper's figures are its own classifier's "
            "verdicts on another plant's data, with a change for each segment. They are context, not a target."
        )
        yield Table(("method", "the paper claims", "claimed here", "rolled again here"), rows)


ADVICE_PICTURES = {
    "explain.png": Picture("Attributions of the defective test segments", _summaries),
    "prescribe.png": Picture("What advice claims, and what it achieves", _claims),
}
