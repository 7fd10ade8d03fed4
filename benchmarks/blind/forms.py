"""For each track, the table that answers it, and how one case's rows become what a method would have returned."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import networkx as nx
import numpy as np
import pandas as pd

from millbench.benchmarks.tracks.track import InvalidAnswer
from millbench.methods.answers import Advice, Detection, Isolation
from millbench.methods.causes import Causes
from millbench.records.coil import Coil

Kind = Literal["text", "number", "flag"]


@dataclass(frozen=True)
class Form:
    lessons: tuple[str, ...]  # file names for the arguments of the fit
    keys: dict[str, Kind]  # with the case, they tell one row from another
    values: dict[str, Kind]
    answer: Callable[[pd.DataFrame, Any], object]  # from a case's rows and its question
    instruction: str
    optional: tuple[str, ...] = ()
    case: str = "coil"  # the column that names it
    whole_coils: bool = False  # or else it asks about segments
    may_be_empty: bool = False  # whether no rows are an answer too

    @property
    def columns(self) -> dict[str, Kind]:
        return {self.case: "text", **self.keys, **self.values}


def _detection(rows: pd.DataFrame, coil: Coil) -> Detection:
    rows, time_s = rows.sort_values("time_s"), coil.signals["time_s"].to_numpy(float)
    slack_s = np.diff(time_s).min(initial=np.inf) / 4  # for times that were rounded as text
    if len(rows) != len(time_s) or (np.abs(rows["time_s"].to_numpy() - time_s) > slack_s).any():
        raise InvalidAnswer("there must be one row for each time_s of the coil")
    related = rows["quality_related"]
    return Detection(rows["score"].to_numpy(), rows["alarm"].to_numpy(), None if related.isna().all() else related)


def _isolation(rows: pd.DataFrame, coil: Coil) -> Isolation:
    ranked = rows.sort_values("rank")
    return Isolation(*(ranked[column].dropna().unique().tolist() for column in ("channel", "stand")))


def _causes(rows: pd.DataFrame, coil: Coil) -> Causes:
    return Causes(dict(zip(rows["cause"], rows["probability"], strict=True)))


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


FORMS = {
    "detect": Form(
        ("training", "limits"),
        {"time_s": "number"},
        {"score": "number", "alarm": "flag", "quality_related": "flag"},
        _detection,
        "Learn from the healthy coils in `training` and `limits`. Give a row for each sample of each coil in `test` "
        "and in `cut`. A higher score is worse. Judge a sample from that sample and earlier ones of its coil only, "
        "with nothing drawn at random or carried from coil to coil. `cut` holds the starts of some test coils: if "
        "one is answered otherwise than the whole coil, the track counts as failed.",
        optional=("quality_related",),
        whole_coils=True,
    ),
    "isolate": Form(
        ("training", "limits"),
        {"rank": "number"},
        {"channel": "text", "stand": "number"},
        _isolation,
        "Learn from the healthy coils in `training` and `limits`. For each coil in `test`, rank the channels that a "
        "fault may have entered through, and the stands, most likely first. Either cell may be empty. Only the faulty "
        "coils are scored, but all need an answer, as you are not told which they are.",
        optional=("stand",),
        whole_coils=True,
    ),
    "cause": Form(
        ("training", "ledger"),
        {"cause": "text"},
        {"probability": "number"},
        _causes,
        "`training` holds good coils, and `ledger` past cases with their causes in `ledger/causes.parquet`. Each coil "
        "in `test` has one or two of the causes in `causes.json`. Give their probabilities; one left out has none.",
        whole_coils=True,
    ),
    "graph": Form(
        (),
        {"cause": "text", "effect": "text"},
        {},
        _graph,
        "`test.parquet` holds several tables of segments. From each alone, find a graph without cycles over the "
        "features, and give a row for each edge. `features.json` has each feature's place on the line.",
        case="table",
        may_be_empty=True,
    ),
    "predict": Form(
        ("training", "validation"),
        {"segment": "number"},
        {"probability": "number"},
        _probabilities,
        "Learn from `training.parquet` and `validation.parquet`, which are balanced samples of the files "
        "`*-unbalanced.parquet`. Give the probability that each segment in "
        "`test.parquet` is defective.",
    ),
    "explain": Form(
        ("training", "predictor"),
        {"segment": "number", "feature": "text"},
        {"attribution": "number"},
        _attributions,
        "`predictor.txt` is a LightGBM model, fitted on `training.parquet`, with its inputs in the order of "
        "`features.json`. For each segment in `test.parquet`, say how much each feature pushed it towards a defect. "
        "A feature left out counts as 0.",
    ),
    "prescribe": Form(
        ("training", "predictor"),
        {"feature": "text"},
        {"change": "number"},
        _advice,
        "`predictor.txt` is a LightGBM model, fitted on `training.parquet`, with its inputs in the order of "
        "`features.json`. For each coil in `test.parquet`, say what to add to which features, in their own units. "
        "`line.json` has the limits. A coil with no row is rolled as before.",
        may_be_empty=True,
    ),
}
