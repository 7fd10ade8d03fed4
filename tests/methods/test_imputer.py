import numpy as np
import pytest

from millbench.methods.imputer import Imputer


def test_a_missing_input_becomes_its_regression_on_the_others():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(4000, 4)) @ rng.normal(size=(4, 4)) * [1, 10, 100, 1000] + 5
    imputer = Imputer(np.where(rng.random(rows.shape) < 0.02, np.nan, rows))
    patterns, gappy = ([0], [1, 3], [], [0, 1, 2, 3], [0]), rows[:5].copy()
    for row, lost in zip(gappy, patterns, strict=True):
        row[lost] = np.nan
    for row, found, lost in zip(rows, imputer.completed(gappy), patterns, strict=False):
        terms, wanted = np.column_stack([np.ones(len(rows)), np.delete(rows, lost, axis=1)]), row.copy()
        wanted[lost] = np.append(1, np.delete(row, lost)) @ np.linalg.lstsq(terms, rows[:, lost])[0]
        assert found / rows.std(axis=0) == pytest.approx(wanted / rows.std(axis=0), abs=0.05)
