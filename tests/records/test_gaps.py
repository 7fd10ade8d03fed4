import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from millbench.records.coil import Coil
from millbench.records.gaps import hold_readings


@given(arrays(float, (12, 3), elements=st.sampled_from([np.nan, np.inf, -np.inf, 0.0, 1.5, -2.0])))
def test_readings_are_held_as_pandas_fills_forward(values):
    signals = pd.DataFrame(values, columns=list("abc"), index=range(5, 17)).assign(time_s=np.arange(12.0), crew="night")
    coil, first = Coil("a", {}, signals.copy()), {"a": 7.0, "b": 8.0, "c": 9.0}
    filled = signals.replace([np.inf, -np.inf], np.nan).ffill()
    pd.testing.assert_frame_equal(hold_readings(coil).signals, filled.fillna(0.0))
    pd.testing.assert_frame_equal(hold_readings(coil, pd.Series(first)).signals, filled.fillna(first))
    pd.testing.assert_frame_equal(coil.signals, signals)
