import numpy as np
import pytest

from millbench.methods.residual.regression import BETWEEN_COILS_WEIGHT, fit_laws, scatter_of


def fitted(coils):
    """The offset and the slopes, from each coil's samples x (the target and the terms)."""
    (law,) = fit_laws(np.array([scatter_of(each.T) for each in coils]), np.ones((1, len(coils)), bool))
    return -np.delete(law, 1)


def test_the_fit_is_least_squares_on_partly_demeaned_coils(monkeypatch):
    monkeypatch.setattr("millbench.methods.residual.regression.BORROWED_COILS", 0.0)
    rng, coils, rows = np.random.default_rng(0), [], []
    for length in rng.integers(50, 90, 12):
        terms = rng.normal(size=(length, 2)) + rng.normal(size=2) * 3
        target = terms @ [[2.0], [-1.0]] + rng.normal(size=(length, 1)) + rng.normal() * 5
        target[3] = np.nan
        coils.append(np.column_stack([target, terms]))
        own = np.delete(np.column_stack([target, np.ones(length), terms]), 3, axis=0)
        rows.append(own - (1 - np.sqrt(BETWEEN_COILS_WEIGHT)) * own.mean(axis=0))
    table = np.concatenate(rows)
    assert fitted(coils) == pytest.approx(np.linalg.lstsq(table[:, 1:], table[:, 0], rcond=None)[0], rel=1e-5)


def test_a_fifth_of_the_coils_under_another_law_do_not_bend_it():
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(20, 200))
    slopes, offsets = np.repeat([[2.0, 1.0], [4.0, 1.0], [2.0, 9.0]], [16, 2, 2], axis=0).T[..., None]
    targets = slopes * terms + offsets + 0.1 * rng.normal(size=terms.shape) + 0.1 * rng.normal(size=(20, 1))
    assert fitted(np.stack([targets, terms], axis=2)) == pytest.approx([1.0, 2.0], abs=0.1)


def test_a_fact_that_all_coils_share_gets_no_slope():
    targets = np.random.default_rng(0).normal(size=(8, 100))
    assert abs(fitted([np.column_stack([target, np.full(100, 0.1)]) for target in targets])[1]) < 1e-3
