"""The built-in predictors on plain tables of coils, split and balanced as a run does it."""

from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import matthews_corrcoef

from millbench.benchmarks.tracks.shape.tables import tables_by_role
from millbench.methods.catalogue import METHODS


def tables_of(coils, inputs, is_defective):
    rng = np.random.default_rng(0)
    roles = [*np.resize(["train"] * 4 + ["limits"], coils * 5 // 7), *["test"] * 3000]
    table = pd.DataFrame(rng.normal(size=(len(roles), inputs))).add_prefix("X")
    features = list(table)
    table = table.assign(defective=is_defective(table, rng), role=roles, coil=table.index, campaign=table.index)
    return tables_by_role(SimpleNamespace(line=None), table, features, rng)


def flags(name, tables, **parameters):
    module, _, class_name = METHODS[name].target.partition(":")
    method = getattr(import_module(module), class_name)(**parameters)
    method.fit_segments(None, tables.training, tables.validation)
    return method.predict(tables.test[tables.features]) > 0.5


def test_trees_learn_a_small_table():
    tables = tables_of(200, 2, lambda table, rng: table["X0"] > 0.8)
    assert matthews_corrcoef(tables.test["defective"], flags("lightgbm", tables)) > 0.85
    shared = tables.shared_predictor().predict(tables.test[tables.features]) > 0.5
    assert matthews_corrcoef(tables.test["defective"], shared) > 0.8


@pytest.mark.parametrize(
    ("name", "parameters"), [("logistic", {}), ("lightgbm", {}), ("autogluon", {"models": ["LightGBM", "XGBoost"]})]
)
def test_rare_defects_do_not_get_a_quarter_of_the_coils_flagged(name, parameters):
    tables = tables_of(1352, 20, lambda table, rng: table["X0"] - table["X1"] + rng.normal(size=len(table)) > 2.85)
    flagged, defective = flags(name, tables, **parameters), tables.test["defective"]
    assert 0.04 < defective.mean() < 0.06 and flagged.mean() < 0.12
    assert matthews_corrcoef(defective, flagged) > 0.3
