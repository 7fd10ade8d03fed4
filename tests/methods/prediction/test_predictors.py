import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from millbench.methods.prediction.automl import AutoGluon
from millbench.methods.prediction.baselines import Logistic
from millbench.methods.prediction.boosting import BoostedTrees
from millbench.methods.prediction.labelled import LabelledSegments
from millbench.records.errors import InputError


def chance(features):
    return expit(3 * features["force_kn"].to_numpy() / 1000 - 2 * features["gap_mm"].to_numpy())


def drawn(seed, count=600):
    rng = np.random.default_rng(seed)
    features = pd.DataFrame(rng.normal(size=(count, 3)) * [1000, 1, 1], columns=["force_kn", "gap_mm", "shift_mm"])
    return LabelledSegments(features, rng.random(count) < chance(features), np.arange(count), np.arange(count) // 50)


def fitted(predictor):
    predictor.fit_segments(None, drawn(0), drawn(1))
    return predictor


@pytest.mark.parametrize(("make", "most_error"), [(Logistic, 0.03), (BoostedTrees, 0.12)])
def test_probabilities_are_near_the_true_ones_and_survive_pickling(make, most_error):
    new = drawn(2).features
    probabilities = fitted(make()).predict(new)
    assert np.abs(probabilities - chance(new)).mean() < most_error
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted(make()))).predict(new), probabilities)


def test_the_shared_predictor_matches_columns_by_name():
    predictor, new = fitted(BoostedTrees()), drawn(2).features
    np.testing.assert_array_equal(predictor.predict(new.iloc[:, ::-1]), predictor.predict(new.to_numpy()))


def test_autogluon_repeats_weighs_its_members_and_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, again = (fitted(AutoGluon(["LightGBM", "XGBoost"])) for _ in range(2))
    new = drawn(2).features
    probabilities, members = first.predict(new), first.members(new)
    np.testing.assert_array_equal(again.predict(new), probabilities)
    assert np.abs(probabilities - chance(new)).mean() < 0.12  # one half throughout is 0.35 off
    weights = np.linalg.lstsq(np.transpose([members["LightGBM"], members["XGBoost"]]), probabilities)[0]
    assert weights.sum() == pytest.approx(1, abs=1e-4) and weights.min() > -1e-4
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("models", [["LightGMB"], []])
def test_autogluon_refuses_a_model_it_lacks(models):
    with pytest.raises(InputError, match="LightGBM"):
        fitted(AutoGluon(models))
