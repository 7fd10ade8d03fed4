import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from millbench.methods.residual.program import Program, Trace
from millbench.methods.residual.signals import Signal, largest, only


def run(formulas, values, cuts=()):
    """Formulas x samples x columns."""
    trace = Trace(0.1)
    outputs = formulas(Signal.given(trace, values.shape[1]))
    program = Program(trace, Signal.joined(*outputs).cells)
    memory = program.memory.copy()
    rows = np.concatenate([program.run(block, memory) for block in np.split(values, sorted(cuts))])
    return rows.reshape(len(values), len(outputs), -1).swapaxes(0, 1)


def filters(x):
    return x.smoothed(0.7), *x.lags(3), x.summed(), x.first(), x.held(), x.ago(x.known() * 5)


def patchy(seed, rows=40):
    rng = np.random.default_rng(seed)
    return np.where(rng.random((rows, 3)) < 0.2, np.nan, rng.normal(size=(rows, 3)))


@given(st.sets(st.integers(1, 39), max_size=12), st.integers(0, 99))
def test_blocks_of_any_length_give_the_same_bits(cuts, seed):
    np.testing.assert_array_equal(run(filters, patchy(seed), cuts), run(filters, patchy(seed)))


def test_filters_agree_with_pandas():
    values = np.random.default_rng(0).normal(size=(700, 2))  # longer than a ring
    values[:3, 1] = values[50, 0] = np.nan
    frame = pd.DataFrame(values)
    smoothed, *lags, summed, first, held, ago = run(filters, values)
    exponential = frame.ewm(alpha=1 - np.exp(-0.1 / 0.7), adjust=False, ignore_na=True).mean()
    np.testing.assert_allclose(smoothed[150:], exponential[150:], atol=1e-8)
    np.testing.assert_allclose(smoothed[:7, 0], frame[0][:7].expanding().mean())
    np.testing.assert_array_equal(lags[2], frame.shift(3))
    np.testing.assert_allclose(summed, frame.fillna(0).cumsum())
    np.testing.assert_array_equal(first[:, 1], [np.nan] * 3 + [values[3, 1]] * 697)
    np.testing.assert_array_equal(held, frame.ffill())
    np.testing.assert_array_equal(ago, frame.shift(5).where(frame.notna()))


@pytest.mark.parametrize(
    "formula",
    [
        lambda x: (2 - x) * x / (x + np.array([1.0, 2.0, 3.0])),
        lambda x: np.log(abs(x)) + np.sqrt(x * x) * np.cos(x),
        lambda x: np.fmax(x, -0.2),
        lambda x: ((x > 0) & (x < 1)) | ~(x == x),
    ],
)
def test_a_formula_gives_what_numpy_gives(formula):
    np.testing.assert_allclose(run(lambda x: [formula(x)], patchy(1))[0], formula(patchy(1)))


def test_choices_agree_with_numpy():
    values = patchy(2)
    np.testing.assert_array_equal(run(lambda x: [only(x > 0, x)], values)[0], np.where(values > 0, values, np.nan))
    clipped = run(lambda x: [x.at_least(-0.2).at_most(0.3)], values)[0]
    np.testing.assert_array_equal(clipped, values.clip(-0.2, 0.3))
    np.testing.assert_array_equal(run(lambda x: [largest(x)], values)[0, :, 0], np.fmax.reduce(values, axis=1))


def test_the_samples_since_a_travel_are_those_of_a_search():
    travel = np.random.default_rng(0).uniform(0.1, 0.5, 900).cumsum()
    (back,) = run(lambda x: [x.samples_since(x - 5.5)], travel[:, None])
    np.testing.assert_array_equal(back[:, 0], np.arange(900) - travel.searchsorted(travel - 5.5))
