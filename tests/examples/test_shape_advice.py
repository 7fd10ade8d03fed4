import runpy
from pathlib import Path

import pandas as pd

from millbench.scenarios.shape_study import ShapeStudy

EXAMPLE = Path(__file__).parents[2] / "examples" / "shape_advice.py"
SMALL = ShapeStudy(
    training_campaigns=4, limit_campaigns=2, test_campaigns=2, coils_per_campaign=10, severities=[3], last_stand_share=1
)


def test_the_example_rolls_both_kinds_of_advice_and_lists_every_interval(tmp_path, capsys):
    runpy.run_path(str(EXAMPLE))["main"](tmp_path, SMALL, rows=40)
    assert capsys.readouterr().out.count("when rolled again") == 2
    assert pd.read_csv(tmp_path / "intervals.csv").groupby("method")["feature"].nunique().tolist() == [54, 54]
    assert [path.read_bytes()[1:4] for path in tmp_path.glob("*.png")] == [b"PNG"] * 3
