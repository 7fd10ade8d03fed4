"""What the reports say of the shape paper's graphs and predictors."""

from collections.abc import Iterator, Mapping

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from millbench.benchmarks.output.blocks import Block, Heading, Table
from millbench.benchmarks.plots.prediction import plot_prediction
from millbench.benchmarks.plots.stand_graphs import plot_stand_graphs
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.reports.studies.shape_advice import ADVICE_PICTURES, beside_the_paper, comparisons
from millbench.benchmarks.reports.studies.study import PaperStudy, Picture
from millbench.benchmarks.reports.wording import formatted, headline_metrics
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.evaluation_set import TrackData
from millbench.benchmarks.tracks.shape import FAMILY
from millbench.benchmarks.tracks.shape.predict import MODEL_GROUP
from millbench.benchmarks.tracks.track import ORACLE
from millbench.methods.catalogue import METHODS


def _contenders(cases: Mapping[str, pd.DataFrame], track: str, mill: str) -> dict[str, pd.DataFrame]:
    """The cases of each method on one mill, best first, without the baselines, the oracle and any that failed."""
    if track not in cases:
        return {}
    left_out, headline = (ORACLE, *TRACKS[track].baselines), TRACKS[track].headline.name
    methods = cases[track][cases[track]["mill"] == mill].groupby("method")
    shown = [(name, rows) for name, rows in methods if name not in left_out and not rows["failed"].any()]
    return dict(sorted(shown, key=lambda item: -item[1][headline].mean()))


def _stand_graphs(cases: Mapping[str, pd.DataFrame], track_data: TrackData) -> Figure | None:
    """Of a user's method if there is one, or else the paper's."""
    line = track_data.data.line
    if not (methods := _contenders(cases, "graph", line.name)):
        return None
    name = min(methods, key=lambda name: (name in METHODS, name != "hybrid-notears"))
    found = nx.DiGraph([tuple(edge) for edge in methods[name]["edges"].iloc[0]])
    return plot_stand_graphs(found, line, f"{name} on {line.name}, from the first table")


def _prediction(cases: Mapping[str, pd.DataFrame], track_data: TrackData) -> Figure | None:
    if not (methods := _contenders(cases, "predict", track_data.data.line.name)):
        return None
    defective = np.concatenate(next(iter(methods.values()))["defective"].tolist())
    said = {name: np.concatenate(rows["probabilities"].tolist()) for name, rows in methods.items()}
    return plot_prediction(defective, said)


def _leaderboards(scorecard: Scorecard) -> Iterator[Block]:
    metrics = headline_metrics(scorecard, "predict")
    for method in scorecard.ranking("predict"):
        rows = [row for row in scorecard.rows if (row.track, row.method, row.metric) == ("predict", method, "mcc")]
        if any(row.group.startswith(MODEL_GROUP) for row in rows):
            groups = [
                row.group for row in sorted(rows, key=lambda row: -row.value) if not row.group.startswith("mill:")
            ]
            yield Heading(f"Leaderboard of {method}")
            yield "The models inside it, on the test campaigns. It weighs them on the validation campaigns alone."
            yield Table(
                ("model", *(metric.title for metric in metrics)),
                [
                    (
                        "all together" if group == "all" else group.removeprefix(MODEL_GROUP),
                        *(
                            formatted(scorecard.row("predict", method, group, metric.name), metric)
                            for metric in metrics
                        ),
                    )
                    for group in groups
                ],
            )


STUDY = PaperStudy(
    FAMILY,
    {
        "graph.png": Picture("The learned graph of each stand", _stand_graphs),
        "predict.png": Picture("Predicting shape defects", _prediction),
        **ADVICE_PICTURES,
    },
    (_leaderboards, comparisons, beside_the_paper),
)
