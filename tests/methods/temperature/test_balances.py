import numpy as np
import pandas as pd
import pytest

from millbench.methods.temperature.references import profile_of
from millbench.records.coil import Coil
from millbench.records.line import Line, Stage


def test_a_line_of_pyrometers_alone_has_the_balances_that_need_no_stand():
    readings_c = {"rdt_c": 1050.0, "fet_c": 1010.0, "fdt_c": 880.0}
    line = Line(
        format=1,
        name="pyrometers",
        origin="imported",
        sample_period_s=0.1,
        units={},
        stages=(Stage(name="all", channels=tuple(readings_c)),),
        quality_channel="fdt_c",
        gauges=(),
    )
    facts = {"grade": "q235", "width_mm": 1200, "thickness_mm": 3.0, "fdt_target_c": 880.0}
    values = profile_of(line, Coil("a", facts, pd.DataFrame({"time_s": 0.1 * np.arange(600), **readings_c}))).values
    assert values["table_loss_k"] == pytest.approx(40.0)
    assert np.isnan([values["first_stand_warmth_k"], values["exit_disagreement_k"]]).all()
