"""The prescribe track: given a coil with shape defects, what should be set otherwise? The mill then rolls it again."""

from collections.abc import Iterable, Sequence
from math import isfinite
from numbers import Real
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.tracks.shape.explain import PredictorLearner
from millbench.benchmarks.tracks.track import AnswerForm, Case, InvalidAnswer, Track
from millbench.methods.answers import Advice
from millbench.records.arrays import Flags, Floats
from millbench.records.line import Line

if TYPE_CHECKING:  # this module loads in the method's process too, where the simulator has no place
    from millbench.benchmarks.tracks.shape.defective_coils import DefectiveCoil


def _lower_is_better(name: str, title: str, **more: Any) -> Metric:
    return Metric(name, title, higher_is_better=False, classes=None, **more)


METRICS = (
    _lower_is_better("defect_rate", "defective when rolled again"),
    _lower_is_better("claimed_defect_rate", "claimed defective"),
    # The paper starts from defective segments alone.
    _lower_is_better("uncured_rate", "defects left", weight="defects", headline=False),
    _lower_is_better("claimed_uncured_rate", "claimed defects left", weight="defects", headline=False),
    Metric("coils_cured", "coils with no defect left", "hits", classes=None),
    _lower_is_better("side_effect_rate", "pushed out of thickness or FDT", gated=True),
    _lower_is_better("change_size", "size of change", scale="amount"),
)


class Adviser(PredictorLearner, Protocol):
    def prescribe(self, segments: pd.DataFrame, defective: Flags) -> Advice:
        """One change for a coil, given the features of all its segments and which of them the gauges rejected."""


def ask(method: Adviser, question: tuple[pd.DataFrame, Flags], line: Line) -> Advice:
    features = list(question[0].columns)
    answer: object = method.prescribe(*question)
    if not isinstance(answer, Advice) or not hasattr(answer.changes, "items"):
        raise InvalidAnswer("prescribe must return an Advice whose changes map features to numbers")
    changes = dict(answer.changes.items())
    if not all(name in features and isinstance(size, Real) and isfinite(size) for name, size in changes.items()):
        raise InvalidAnswer("changes must be finite numbers, each under the name of a column of the segments")
    return Advice({name: float(changes[name]) for name in features if name in changes})


def oracle(case: Case, truth: "DefectiveCoil") -> Floats:
    """A move of the set-points themselves, of which no predictor claims anything."""
    return truth.best_move()


def score(
    cases: Sequence[Case], answers: Iterable[tuple["DefectiveCoil", Advice | Floats | None]]
) -> list[dict[str, Any]]:
    return [_scores(truth, answer) for truth, answer in answers]


def _scores(truth: "DefectiveCoil", answer: Advice | Floats | None) -> dict[str, Any]:
    reroller = truth.reroller()
    before = reroller.as_rolled.defective
    scores: dict[str, Any] = {"defects": int(before.sum())}
    if answer is None:
        worst = {metric.name: float(not metric.higher_is_better) for metric in METRICS}
        return scores | worst | {"change_size": float(len(reroller.reach))}
    if isinstance(answer, Advice):
        move = reroller.move_for(answer.changes, truth.segments.mean())
        imagined = truth.segments + pd.Series(answer.changes, truth.segments.columns, float).fillna(0.0)
        claimed = truth.predictor.predict(imagined) > 0.5
        scores["claimed_defect_rate"] = claimed.mean()
        scores["claimed_uncured_rate"] = claimed[before[truth.segments.index]].mean()
    else:
        move = answer
    after = reroller.roll(move)
    return scores | {
        "defect_rate": after.defective.mean(),
        "uncured_rate": after.defective[before].mean(),
        "coils_cured": float(not after.defective.any()),
        "side_effect_rate": after.pushed_out.mean(),
        "change_size": (np.abs(move) / np.where(reroller.reach > 0, reroller.reach, 1.0)).sum(),
    }


def _from_rows(rows: pd.DataFrame, question: object) -> Advice:
    return Advice(dict(zip(rows["feature"], rows["change"], strict=True)))


_FORM = AnswerForm(
    ("training", "predictor"),
    {"feature": "text"},
    {"change": "number"},
    _from_rows,
    "`predictor.txt` is a LightGBM model, fitted on `training.parquet`, with its inputs in the order of "
    "`features.json`. For each coil in `test.parquet`, say what to add to which features, in their own units. "
    "`line.json` has the limits. A coil with no row is rolled as before.",
    may_be_empty=True,
)
PRESCRIBE: Track[Any] = Track(
    "prescribe",
    METRICS,
    lambda case: True,
    ask,
    oracle,
    score,
    _FORM,
    budget_s=40.0,
    fit="fit_to_predictor",
    baselines=("random", "do-nothing"),
    reads_sensors=False,
    fitted_with_cases=True,
    reveals=("predict",),
)
