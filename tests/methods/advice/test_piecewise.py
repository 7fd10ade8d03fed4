import numpy as np
import pytest

from millbench.methods.advice import fit_piecewise
from millbench.records.errors import InputError


@pytest.mark.parametrize(
    ("knots", "heights"),
    [([0, 10], [1, -2]), ([0, 3.7, 10], [2, -1, 4]), ([0, 2.2, 6.9, 10], [3, 0, 0, 2])],
)
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-4, 0), (1e3, 1e7)])
def test_recovers_the_change_points_in_any_units(knots, heights, unit, offset):
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(0, 10, 500), [0, 10])
    line = fit_piecewise(offset + unit * x, np.interp(x, knots, heights) + 0.05 * rng.normal(size=len(x)))
    assert (line.knots - offset) / unit == pytest.approx(knots, abs=0.1)
    assert line.heights == pytest.approx(heights, abs=0.05)


def test_one_change_point_is_the_least_squares_one_by_brute_force():
    rng = np.random.default_rng(1)
    x = rng.normal(size=200)
    y = np.abs(x - 0.3) + 0.3 * rng.normal(size=200)
    hinges = (np.column_stack([np.ones(200), x, np.maximum(x - point, 0)]) for point in np.linspace(-1, 1, 2001))
    least = min(np.linalg.lstsq(basis, y)[1][0] for basis in hinges)
    line = fit_piecewise(x, y)
    assert len(line.change_points) == 1
    assert ((line(x) - y) ** 2).sum() == pytest.approx(least, rel=1e-5)


def test_noise_seldom_gets_a_change_point():
    rng = np.random.default_rng(2)
    assert sum(len(fit_piecewise(*rng.normal(size=(2, 100))).change_points) > 0 for _ in range(50)) <= 1


@pytest.mark.parametrize("levels", [[5.0], [1.0, 2.0], [1.0, 2.0, 7.0]])
def test_an_input_with_few_values_gets_their_means(levels):
    x = np.repeat(levels, 30)
    line = fit_piecewise(x, np.cos(x))
    assert line(np.array(levels)) == pytest.approx(np.cos(levels), abs=1e-6)
    assert np.abs(line.slopes).max() < 2


@pytest.mark.parametrize(("x", "y"), [([], []), ([1, 2], [1]), ([1, np.nan], [1, 2])])
def test_bad_input_is_refused(x, y):
    with pytest.raises(InputError):
        fit_piecewise(x, y)
