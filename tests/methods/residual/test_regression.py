import numpy as np
import pytest

from millbench.methods.residual.regression import BETWEEN_COILS_WEIGHT, fit_law, scatter_of
from millbench.methods.residual.relations.relation import Relation


def fitted(relations):
    used = np.ones((1, 1 + len(relations[0].terms)), bool)
    return fit_law([scatter_of(each, used, 0.1) for each in relations]), used


def test_the_fit_is_least_squares_on_partly_demeaned_coils():
    rng, relations, rows = np.random.default_rng(0), [], []
    for length in rng.integers(50, 90, 12):
        terms = rng.normal(size=(length, 2)) + rng.normal(size=2) * 3
        target = terms @ [[2.0], [-1.0]] + rng.normal(size=(length, 1)) + rng.normal() * 5
        target[3] = np.nan
        relations.append(Relation("", ("",), target, list(terms.T[..., None])))
        own = np.delete(np.column_stack([target, terms, np.ones(length)]), 3, axis=0)
        rows.append(own - (1 - np.sqrt(BETWEEN_COILS_WEIGHT)) * own.mean(axis=0))
    table = np.concatenate(rows)
    *slopes, offset = np.linalg.lstsq(table[:, 1:], table[:, 0], rcond=None)[0]
    law, used = fitted(relations)
    assert [*-law.weights[0, 1:], law.offset[0]] == pytest.approx([*slopes, offset], rel=1e-5)
    assert np.flatnonzero(np.isnan(law.residual(relations[0], used))).tolist() == [3]


@pytest.mark.parametrize(("fit_lag_s", "slope"), [(0.0, 0.5), (2.0, 1.0)])
def test_smoothing_undoes_the_shrinking_of_a_noisy_terms_slope(fit_lag_s, slope):
    true = np.sqrt(2) * np.sin(np.arange(20_000) / 300)[:, None]
    noisy = true + np.random.default_rng(0).normal(size=true.shape)
    law, _ = fitted([Relation("", ("",), true, [noisy], fit_lag_s=fit_lag_s)])
    assert -law.weights[0, 1] == pytest.approx(slope, abs=0.04)


def test_a_fact_that_all_coils_share_gets_no_slope():
    targets = np.random.default_rng(0).normal(size=(8, 100, 1))
    law, _ = fitted([Relation("", ("",), target, [np.array([[0.1]])]) for target in targets])
    assert abs(law.weights[0, 1]) < 1e-3
