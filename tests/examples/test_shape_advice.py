import runpy
from pathlib import Path

import pandas as pd

from millbench.benchmarks.conformance.kit import SUITE

EXAMPLE = Path(__file__).parents[2] / "examples" / "shape_advice.py"


def test_the_example_judges_both_kinds_of_advice_and_lists_every_interval(tmp_path, capsys):
    runpy.run_path(str(EXAMPLE))["main"](tmp_path, SUITE, rows=40)
    assert capsys.readouterr().out.count("still defective") == 2
    assert pd.read_csv(tmp_path / "intervals.csv").groupby("method")["feature"].nunique().tolist() == [54, 54]
    assert [path.read_bytes()[1:4] for path in tmp_path.glob("*.png")] == [b"PNG"] * 3
