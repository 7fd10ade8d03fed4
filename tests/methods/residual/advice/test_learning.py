"""The fitted constants, against those that the toy mill was built with."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress

from millbench.methods.residual.advice.flatness_loop import FlatnessLoop
from millbench.methods.residual.advice.regression import robust_fit
from millbench.methods.residual.advice.stands import Stands, StandValues


@pytest.fixture(scope="module")
def stands(toy, training):
    return Stands(toy.line, training)


def test_the_robust_fit_is_least_squares_without_the_outliers():
    rng = np.random.default_rng(0)
    x = rng.normal(5.0, 2.0, 2000)
    y = 3.0 - 2.0 * x + rng.normal(size=2000)
    clean = linregress(x, y)
    fit = robust_fit(np.column_stack([x, np.full(2000, 0.1)]), np.where(np.arange(2000) < 100, y + 40.0 * x, y))
    assert fit.slopes == pytest.approx([clean.slope, 0.0], abs=clean.stderr)
    assert fit.standard_errors[0] == pytest.approx(clean.stderr, rel=0.25)
    assert fit.intercept == pytest.approx(clean.intercept, abs=clean.intercept_stderr)


def test_what_force_and_shift_are_worth(toy, stands):
    assert stands.kn_per_force == pytest.approx([toy.kn_per_force] * toy.stands, rel=0.05)
    assert (np.abs(stands.kn_per_shift_mm / toy.kn_per_shift_mm - 1.0) < 2.0 * stands.shift_doubt).all()
    assert stands.shift_doubt.max() < 0.08


def test_a_shift_that_never_trades_with_bending_has_no_known_worth(toy):
    steady = replace(toy, cycle_mm=0.0)
    assert not Stands(steady.line, steady.training(80)).kn_per_shift_mm.any()


def test_dead_jacks_upstream_do_not_show_in_the_trim(toy, stands):
    sound, dead = (StandValues.of(toy.roll(1001, delivery=share, weak_stand=1)[0], toy.stands) for share in (1.0, 0.0))
    change_kn = stands.surplus_kn(dead) - stands.surplus_kn(sound)
    assert change_kn[:, 1] == pytest.approx(-sound.bending_kn[:, 1], abs=15.0)
    assert np.abs(change_kn[:, -1]).max() < 10.0


@pytest.mark.parametrize("reach_kn", [130.0, 330.0])
def test_the_controllers_reach_and_the_tolerance(toy, reach_kn):
    mill = replace(toy, reach_kn=reach_kn)
    training = mill.training()
    loop = FlatnessLoop(Stands(mill.line, training), training)
    assert (loop.low_kn, loop.high_kn) == pytest.approx((-reach_kn, reach_kn), abs=10.0)
    order = pd.DataFrame({"ordered_width_mm": [1500.0], "ordered_thickness_mm": [7.0]})
    low_kn, high_kn = loop.tolerance_kn(order, np.array([0.02, 0.98]))
    assert low_kn < mill.tolerance_kn(1500.0, 7.0) < high_kn < 3.0 * low_kn
