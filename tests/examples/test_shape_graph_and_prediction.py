import re
import runpy
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
SUITE = """
mills = ["hsm2150"]
[data]
training_campaigns = 1
limit_campaigns = 1
test_campaigns = 1
coils_per_campaign = 2
[shape]
training_campaigns = 12
limit_campaigns = 3
test_campaigns = 3
coils_per_campaign = 6
faults = ["wrong_roll_crown"]
severities = [2.0]
last_stand_share = 1.0
"""


def test_the_graph_example_finds_edges_and_none_into_the_order(capsys):
    runpy.run_path(str(EXAMPLES / "shape_graph.py"))["main"](campaigns=10, steps=10)
    effects = re.findall(r"-> (\w+)", capsys.readouterr().out)
    assert effects and "ordered_width_mm" not in effects


def test_the_prediction_example_shows_that_splitting_coils_flatters(tmp_path, capsys):
    (tmp_path / "suite.toml").write_text(SUITE)
    runpy.run_path(str(EXAMPLES / "shape_prediction.py"))["main"](str(tmp_path / "suite.toml"))
    by_segment, by_campaign = map(float, re.findall(r"accuracy (\S+)", capsys.readouterr().out))
    assert by_segment > by_campaign + 0.05
