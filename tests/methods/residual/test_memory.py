import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from millbench.methods.residual.memory import Memory


def filtered(values, cuts):
    memory, parts = Memory(0.1), []
    for block in np.split(values, sorted(cuts)):
        memory.next_block()
        outputs = (memory.smoothed(block, 0.7), *memory.lags(block, 3), memory.summed(block), memory.first(block))
        parts.append(np.stack(outputs))
    return np.concatenate(parts, axis=1)


@given(st.sets(st.integers(1, 39), max_size=12), st.integers(0, 99))
def test_blocks_of_any_length_give_the_same_bits(cuts, seed):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((40, 3)) < 0.2, np.nan, rng.normal(size=(40, 3)))
    np.testing.assert_array_equal(filtered(values, cuts), filtered(values, []))


def test_filters_agree_with_pandas():
    values = np.random.default_rng(0).normal(size=(200, 2))
    values[:3, 1] = values[50, 0] = np.nan
    frame = pd.DataFrame(values)
    smoothed, *lags, summed, first = filtered(values, [])
    exponential = frame.ewm(alpha=1 - np.exp(-0.1 / 0.7), adjust=False, ignore_na=True).mean()
    np.testing.assert_allclose(smoothed[150:], exponential[150:], atol=1e-8)
    np.testing.assert_allclose(smoothed[:7, 0], frame[0][:7].expanding().mean())
    np.testing.assert_array_equal(lags[2], frame.shift(3))
    np.testing.assert_allclose(summed, frame.fillna(0).cumsum())
    np.testing.assert_array_equal(first[:, 1], [np.nan] * 3 + [values[3, 1]] * 197)
