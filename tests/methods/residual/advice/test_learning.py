"""The fitted constants, against those that the toy mill was built with."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress

from millbench.methods.residual.advice.flatness_loop import FlatnessLoop
from millbench.methods.residual.advice.regression import robust_fit
from millbench.methods.residual.advice.stands import Stands


@pytest.fixture(scope="module")
def stands(toy, training):
    return Stands(toy.line, training)


def test_the_robust_fit_is_least_squares_without_the_outliers():
    rng = np.random.default_rng(0)
    x = rng.normal(5.0, 2.0, 2000)
    y = 3.0 - 2.0 * x + rng.normal(size=2000)
    clean = linregress(x, y)
    fit = robust_fit(np.column_stack([x, np.full(2000, 0.1)]), np.where(np.arange(2000) < 100, y + 40.0 * x, y))
    assert fit.coefficients[1:] == pytest.approx([clean.slope, 0.0], abs=2.0 * clean.stderr)
    assert fit.relative_error(0) == pytest.approx(clean.stderr / 2.0, rel=0.25)
    assert fit(np.array([0.0, 0.1])) == pytest.approx(clean.intercept, abs=2.0 * clean.intercept_stderr)


def test_the_fit_knows_its_error_on_new_rows_though_it_has_few():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2030, 20))
    y = x[:, :3].sum(axis=1) + rng.normal(size=2030)
    fit = robust_fit(x[:30], y[:30])
    assert fit.noise == pytest.approx(np.std(y[30:] - fit(x[30:])), rel=0.3)
    assert fit.widening(10.0 * x[-1]) > 5.0 * fit.widening(fit.centres)


def test_what_force_and_shift_are_worth(toy, stands):
    features = toy.roll(1001)[0]
    force = stands.read(features, "force_kn") / features[["ordered_width_mm"]].to_numpy()
    assert stands.following_kn(features) == pytest.approx(
        toy.kn_per_force(features.at[0, "ordered_width_mm"]) * force, rel=0.05
    )
    assert (np.abs(stands.kn_per_shift_mm / toy.kn_per_shift_mm - 1.0) < 2.0 * stands.shift_doubt).all()
    assert stands.shift_doubt.max() < 0.1


def test_a_shift_that_never_trades_with_bending_has_no_known_worth(toy):
    steady = replace(toy, cycle_mm=0.0)
    assert not Stands(steady.line, steady.training(80)).kn_per_shift_mm.any()


@pytest.mark.parametrize("reach_kn", [130.0, 330.0])
def test_the_controllers_reach_and_the_tolerance(toy, reach_kn):
    mill = replace(toy, reach_kn=reach_kn)
    training = mill.training()
    loop = FlatnessLoop(Stands(mill.line, training), training)
    assert loop.reach_kn == pytest.approx(reach_kn, abs=10.0)
    order = pd.DataFrame({"ordered_width_mm": [1500.0], "ordered_thickness_mm": [7.0]})
    low_kn, high_kn = loop.tolerance_kn(order, np.array([0.02, 0.98]))
    assert low_kn < mill.tolerance_kn(1500.0, 7.0) < high_kn < 3.0 * low_kn
