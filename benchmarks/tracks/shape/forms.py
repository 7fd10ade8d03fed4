"""How these tracks are answered through files."""

import networkx as nx
import pandas as pd

from millbench.benchmarks.tracks.track import AnswerForm, InvalidAnswer
from millbench.methods.answers import Advice


def _graph(rows: pd.DataFrame, segments: pd.DataFrame) -> nx.DiGraph:
    return nx.DiGraph(list(zip(rows["cause"], rows["effect"], strict=True)))


def _probabilities(rows: pd.DataFrame, segments: pd.DataFrame) -> pd.Series:
    _check_segments(rows, segments)
    return rows.sort_values("segment")["probability"]


def _attributions(rows: pd.DataFrame, segments: pd.DataFrame) -> pd.DataFrame:
    _check_segments(rows, segments)
    if not rows["feature"].isin(segments.columns).all() or rows["attribution"].isna().any():
        raise InvalidAnswer("each row must have a feature's name and a number")
    return (
        rows.pivot(index="segment", columns="feature", values="attribution").reindex(columns=segments.columns).fillna(0)
    )


def _check_segments(rows: pd.DataFrame, segments: pd.DataFrame) -> None:
    if set(rows["segment"]) != set(range(len(segments))):
        raise InvalidAnswer("there must be an answer for each segment of the coil, counted from 0")


def _advice(rows: pd.DataFrame, question: object) -> Advice:
    return Advice(dict(zip(rows["feature"], rows["change"], strict=True)))


GRAPH_FORM = AnswerForm(
    (),
    {"cause": "text", "effect": "text"},
    {},
    _graph,
    "`test.parquet` holds several tables of segments. From each alone, find a graph without cycles over the "
    "features, and give a row for each edge. `features.json` has each feature's place on the line.",
    case="table",
    may_be_empty=True,
)
PREDICT_FORM = AnswerForm(
    ("training", "validation"),
    {"segment": "number"},
    {"probability": "number"},
    _probabilities,
    "Learn from `training.parquet` and `validation.parquet`, which are balanced samples of the files "
    "`*-unbalanced.parquet`. Give the probability that each segment in "
    "`test.parquet` is defective.",
)
EXPLAIN_FORM = AnswerForm(
    ("training", "predictor"),
    {"segment": "number", "feature": "text"},
    {"attribution": "number"},
    _attributions,
    "`predictor.txt` is a LightGBM model, fitted on `training.parquet`, with its inputs in the order of "
    "`features.json`. For each segment in `test.parquet`, say how much each feature pushed it towards a defect. "
    "A feature left out counts as 0.",
)
PRESCRIBE_FORM = AnswerForm(
    ("training", "predictor"),
    {"feature": "text"},
    {"change": "number"},
    _advice,
    "`predictor.txt` is a LightGBM model, fitted on `training.parquet`, with its inputs in the order of "
    "`features.json`. For each coil in `test.parquet`, say what to add to which features, in their own units. "
    "`line.json` has the limits. A coil with no row is rolled as before.",
    may_be_empty=True,
)
