"""Strip shape: the tracks that work on the segment table."""

from collections.abc import Iterator, Mapping
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from millbench.benchmarks.plots.prediction import plot_prediction
from millbench.benchmarks.plots.stand_graphs import plot_stand_graphs
from millbench.benchmarks.reports.markup import plain, table
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.reports.wording import figure, headline_metrics
from millbench.benchmarks.runner.entrants import ORACLE
from millbench.benchmarks.runner.exam import Exam
from millbench.benchmarks.runner.subject import Material, Picture, Subject
from millbench.benchmarks.shape.coil_table import coil_tables
from millbench.benchmarks.shape.exams import census, graph_exam, predict_exam
from millbench.benchmarks.shape.rerolled_exams import rerolled_exams
from millbench.benchmarks.shape.tables import shape_tables
from millbench.benchmarks.subjects.shape_advice import ADVICE_PICTURES, beside_the_paper, comparisons
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.predict import MODEL_GROUP
from millbench.methods.catalogue import METHODS
from millbench.records.data_set import DataSet
from millbench.scenarios.shape_study import simulate_shape_study
from millbench.scenarios.suite import Suite


def prepare(data: DataSet, suite: Suite, seed: int) -> Material:
    assert suite.shape is not None
    tables = shape_tables(data, seed, suite.shape.segments) if data.has_signals else coil_tables(data, seed)
    exams: dict[tuple[str, ...], partial[Exam]] = {("predict",): partial(predict_exam, tables, seed)}
    if data.line.origin == "simulated":  # nobody knows the graph of a real mill
        exams["graph",] = partial(graph_exam, tables, suite.shape, seed)
    exams |= rerolled_exams(data, tables, suite.shape, seed)
    return Material(data, census(data, tables), exams, tables)


def _contenders(cases: Mapping[str, pd.DataFrame], track: str, mill: str) -> dict[str, pd.DataFrame]:
    """The cases of each method on one mill, best first, without the baselines, the oracle and any that failed."""
    if track not in cases:
        return {}
    left_out, headline = (ORACLE, *TRACKS[track].baselines), TRACKS[track].headline.name
    methods = cases[track][cases[track]["mill"] == mill].groupby("method")
    shown = [(name, own) for name, own in methods if name not in left_out and not own["failed"].any()]
    return dict(sorted(shown, key=lambda item: -item[1][headline].mean()))


def _stand_graphs(cases: Mapping[str, pd.DataFrame], material: Material) -> Figure | None:
    """Of a user's method if there is one, or else the paper's."""
    line = material.data.line
    if not (methods := _contenders(cases, "graph", line.name)):
        return None
    name = min(methods, key=lambda name: (name in METHODS, name != "hybrid-notears"))
    found = nx.DiGraph([tuple(edge) for edge in methods[name]["edges"].iloc[0]])
    return plot_stand_graphs(found, line, f"{name} on {line.name}, from the first table")


def _prediction(cases: Mapping[str, pd.DataFrame], material: Material) -> Figure | None:
    if not (methods := _contenders(cases, "predict", material.data.line.name)):
        return None
    defective = np.concatenate(next(iter(methods.values()))["defective"].tolist())
    said = {name: np.concatenate(own["probabilities"].tolist()) for name, own in methods.items()}
    return plot_prediction(defective, said)


def _leaderboards(scorecard: Scorecard) -> Iterator[str]:
    metrics = headline_metrics(scorecard, "predict")
    for method in scorecard.ranking("predict"):
        rows = [row for row in scorecard.rows if (row.track, row.method, row.metric) == ("predict", method, "mcc")]
        if any(row.group.startswith(MODEL_GROUP) for row in rows):
            groups = [
                row.group for row in sorted(rows, key=lambda row: -row.value) if not row.group.startswith("mill:")
            ]
            yield f"## Leaderboard of {plain(method)}"
            yield "The models inside it, on the test campaigns. It weighs them on the validation campaigns alone."
            yield table(
                ("model", *(metric.title for metric in metrics)),
                [
                    (
                        "all together" if group == "all" else group.removeprefix(MODEL_GROUP),
                        *(figure(scorecard.row("predict", method, group, metric.name), metric) for metric in metrics),
                    )
                    for group in groups
                ],
            )


SHAPE = Subject(
    "shape",
    ("graph", "predict", "explain", "prescribe"),
    simulate_shape_study,
    prepare,
    {
        "graph.png": Picture("The learned graph of each stand", _stand_graphs),
        "predict.png": Picture("Predicting shape defects", _prediction),
        **ADVICE_PICTURES,
    },
    (_leaderboards, comparisons, beside_the_paper),
)
