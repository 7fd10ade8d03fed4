"""AutoGluon, as in section 3.3 of the shape paper, bounded by a list of models so that it repeats."""

from collections.abc import Sequence
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from autogluon.tabular import TabularPredictor

from millbench.methods.prediction.labelled import LabelledSegments
from millbench.records.arrays import Floats
from millbench.records.errors import InputError, did_you_mean
from millbench.records.line import Line

_ENSEMBLE = "WeightedEnsemble_L2"
_LABEL = "defective"
_LARGE = {"learning_rate": 0.03, "num_leaves": 128, "feature_fraction": 0.9, "min_data_in_leaf": 3}
# The paper's Table 3, each with AutoGluon's family and settings. Its fastai network gives way to the torch one.
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "LightGBM": ("GBM", {}),
    "LightGBMXT": ("GBM", {"extra_trees": True}),
    "LightGBMLarge": ("GBM", _LARGE),
    "XGBoost": ("XGB", {}),
    "CatBoost": ("CAT", {}),
    "RandomForestGini": ("RF", {"criterion": "gini"}),
    "RandomForestEntr": ("RF", {"criterion": "entropy"}),
    "ExtraTreesGini": ("XT", {"criterion": "gini"}),
    "ExtraTreesEntr": ("XT", {"criterion": "entropy"}),
    "KNeighborsUnif": ("KNN", {"weights": "uniform"}),
    "KNeighborsDist": ("KNN", {"weights": "distance"}),
    "NeuralNetTorch": ("NN_TORCH", {}),
}


class AutoGluon:
    """Trains ``models``, weighs them into an ensemble on the validation campaigns, and predicts with that.

    AutoGluon's own choice of best model breaks ties by measured time, so the ensemble is asked for by name.
    It seeds every model itself, always alike.
    """

    def __init__(self, models: Sequence[str] = tuple(MODELS)) -> None:
        self.models = models

    def fit_segments(self, line: Line, training: LabelledSegments, validation: LabelledSegments) -> None:
        self._folder = TemporaryDirectory(prefix="millbench-autogluon-")  # it keeps its models on disk
        self.predictor_ = TabularPredictor(_LABEL, "binary", "log_loss", self._folder.name, verbosity=0)
        self.predictor_.fit(
            training.features.assign(**{_LABEL: training.defective}),
            validation.features.assign(**{_LABEL: validation.defective}),
            hyperparameters=self._hyperparameters(),
            raise_on_model_failure=True,
            calibrate_decision_threshold=False,
            num_cpus=1,
            num_gpus=0,
        )
        self.predictor_.persist("all", max_memory=None)

    def predict(self, segments: pd.DataFrame) -> Floats:
        return np.asarray(self.predictor_.predict_proba(segments, _ENSEMBLE, as_multiclass=False), np.float64)

    def members(self, segments: pd.DataFrame) -> dict[str, Floats]:
        """Each model's probabilities, for the leaderboard."""
        found = self.predictor_.predict_proba_multi(segments, list(self.models), as_pandas=False, as_multiclass=False)
        return {model: np.asarray(found[model], np.float64) for model in self.models}

    def _hyperparameters(self) -> dict[str, list[dict[str, Any]]]:
        families: dict[str, list[dict[str, Any]]] = {}
        for name in self.models or [""]:
            if name not in MODELS:
                raise InputError(f"autogluon: models: there is no model {name!r}. {did_you_mean(name, MODELS)}")
            family, settings = MODELS[name]
            families.setdefault(family, []).append(settings | {"ag_args": {"name": name}})
        return families
