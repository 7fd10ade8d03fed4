import re
import runpy
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "causal_shapley.py"


def test_the_example_moves_the_credit_from_the_force_to_the_temperature(capsys):
    runpy.run_path(str(EXAMPLE))["main"]()
    values = [float(value) for value in re.findall(r"(\S+) ±", capsys.readouterr().out)]
    assert values == pytest.approx([0, 12, 0, 6, 6, 0, 12, 0, 0], abs=0.4)
