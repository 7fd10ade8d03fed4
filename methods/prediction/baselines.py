"""The plain predictors that any other has to beat."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from millbench.methods.prediction.labelled import LabelledSegments
from millbench.methods.prediction.threshold import best_threshold, centred
from millbench.records.arrays import Floats
from millbench.records.line import Line

_INVERSE_PENALTIES = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0)


class AlwaysSound:
    """Most strip is sound, so this has a high accuracy and no skill."""

    def fit_segments(self, line: Line, training: LabelledSegments, validation: LabelledSegments) -> None:
        pass

    def predict(self, segments: pd.DataFrame) -> Floats:
        return np.zeros(len(segments))


class RandomProbability:
    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit_segments(self, line: Line, training: LabelledSegments, validation: LabelledSegments) -> None:
        self._rng = np.random.default_rng(self.random_state)

    def predict(self, segments: pd.DataFrame) -> Floats:
        return self._rng.random(len(segments))


class Logistic:
    """Logistic regression on z-scores, with the penalty and threshold that do best on the validation campaigns."""

    def fit_segments(self, line: Line, training: LabelledSegments, validation: LabelledSegments) -> None:
        training, validation = training.unbalanced, validation.unbalanced
        models = (
            make_pipeline(StandardScaler(), LogisticRegression(C=inverse_penalty, solver="newton-cholesky"))
            for inverse_penalty in _INVERSE_PENALTIES
        )
        self.model_ = min(
            (model.fit(training.features, training.defective) for model in models),
            key=lambda model: log_loss(validation.defective, model.predict_proba(validation.features)),
        )
        self.threshold_ = best_threshold(self.model_.predict_proba(validation.features)[:, 1], validation.defective)

    def predict(self, segments: pd.DataFrame) -> Floats:
        return centred(self.model_.predict_proba(segments)[:, 1], self.threshold_)
