"""The predict track: from what the mill did to a segment, does it have a shape defect?

A method is asked about one test coil at a time. The figures are over all test segments together.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from millbench.benchmarks.scoring.classification import classification_scores
from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.tracks.track import AnswerForm, Case, InvalidAnswer, Track
from millbench.methods.prediction.labelled import Predictor
from millbench.records.arrays import Flags, Floats
from millbench.records.line import Line

_of_defects = partial(Metric, classes=None, rests_on="defective")
METRICS = (
    _of_defects("mcc", "MCC", scale="correlation", chance=0.0),
    Metric("accuracy", "accuracy", classes=None),
    _of_defects("roc_auc", "ROC AUC", chance=0.5),
    _of_defects("f1", "F1"),
    _of_defects("precision", "precision"),
    _of_defects("recall", "recall"),
    # With both classes weighing alike, as in the shape paper's test set. ROC AUC and recall do not change.
    _of_defects("balanced_mcc", "MCC, balanced", scale="correlation", headline=False),
    _of_defects("balanced_accuracy", "accuracy, balanced"),
    _of_defects("balanced_f1", "F1, balanced", headline=False),
    _of_defects("balanced_precision", "precision, balanced", headline=False),
)
MODEL_GROUP = "model:"

Probabilities = tuple[Floats, dict[str, Floats]]  # the method's, and those of each model inside it


def ask(method: Predictor, segments: pd.DataFrame, line: Line) -> Probabilities:
    """A method that also offers ``members(segments)``, probabilities by model name, gets a leaderboard."""
    count = len(segments)
    members = method.members(segments.copy()) if hasattr(method, "members") else {}
    if not isinstance(members, Mapping):
        raise InvalidAnswer("members must return probabilities by the name of each model")
    overall = _probabilities(method.predict(segments), count, "predict")
    return overall, {str(name): _probabilities(values, count, "members") for name, values in members.items()}


def _probabilities(answer: Any, count: int, function: str) -> Floats:
    try:
        values = np.array(answer, np.float64)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.shape != (count,) or not ((values >= 0) & (values <= 1)).all():
        raise InvalidAnswer(f"{function} must give one probability, from 0 to 1, for each segment")
    return values


def oracle(case: Case, defective: Flags) -> Probabilities:
    return defective.astype(np.float64), {}


def score(cases: Sequence[Case], answers: Iterable[tuple[Flags, Probabilities | None]]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for defective, answer in answers:
        overall, members = answer or (1.0 - defective, {})
        listed = [{"model": name, "probabilities": values} for name, values in members.items()]
        rows.append({"defective": defective, "probabilities": overall, "members": listed or None})
    blocks = [case.block for case in cases]
    pooled = _pooled(blocks, [row["defective"] for row in rows], [row["probabilities"] for row in rows])
    return [row | pooled for row in rows]


def _pooled(coil_blocks: Sequence[int], by_coil: Sequence[Flags], said: Sequence[Floats]) -> dict[str, Any]:
    """Each metric, and its value with each block left out: None if that would leave only one class."""
    blocks: NDArray[np.intp] = np.repeat(coil_blocks, [len(each) for each in by_coil])
    defective, probabilities = np.concatenate(by_coil), np.concatenate(said)
    scores: dict[str, Any] = classification_scores(defective, probabilities)
    others = [blocks != block for block in range(blocks.max() + 1)]
    if any(defective[kept].all() or not defective[kept].any() for kept in others):
        return scores | {f"{name}_without": None for name in scores}
    without = [classification_scores(defective[kept], probabilities[kept]) for kept in others]
    return scores | {f"{name}_without": np.array([each[name] for each in without]) for name in scores}


def leaderboard(cases: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """From one method's cases, those of each model inside it. A coil that a model did not answer scores the worst."""
    by_coil = [
        {member["model"]: member["probabilities"] for member in (() if members is None else members)}
        for members in cases["members"]
    ]
    for model in sorted({model for members in by_coil for model in members}):
        said = [members.get(model, 1.0 - truth) for members, truth in zip(by_coil, cases["defective"], strict=True)]
        pooled = _pooled(cases["block"].tolist(), cases["defective"].tolist(), said)
        yield f"{MODEL_GROUP}{model}", cases.assign(**{name: [value] * len(cases) for name, value in pooled.items()})


def check_segments(rows: pd.DataFrame, segments: pd.DataFrame) -> None:
    if set(rows["segment"]) != set(range(len(segments))):
        raise InvalidAnswer("there must be an answer for each segment of the coil, counted from 0")


def _from_rows(rows: pd.DataFrame, segments: pd.DataFrame) -> pd.Series:
    check_segments(rows, segments)
    return rows.sort_values("segment")["probability"]


_FORM = AnswerForm(
    ("training", "validation"),
    {"segment": "number"},
    {"probability": "number"},
    _from_rows,
    "Learn from `training.parquet` and `validation.parquet`, which are balanced samples of the files "
    "`*-unbalanced.parquet`. Give the probability that each segment in "
    "`test.parquet` is defective.",
)
PREDICT = Track(
    "predict",
    METRICS,
    lambda case: True,
    ask,
    oracle,
    score,
    _FORM,
    budget_s=15.0,
    fit="fit_segments",
    baselines=("random", "prior"),
    group_names=("all",),
    breakdown=leaderboard,
)
