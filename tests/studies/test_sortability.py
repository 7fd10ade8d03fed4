import runpy
from pathlib import Path

import pytest

STUDY = Path(__file__).parents[2] / "results/studies/sortability.py"


def test_the_study_draws_the_backbone_and_some_learned_edges(tmp_path, capsys):
    runpy.run_path(str(STUDY))["main"](tmp_path / "graph.png", campaigns=3, steps=10)
    out = capsys.readouterr().out
    assert 322 < int(out.split()[0]) <= 322 + 63
    assert out.count("sortability") == 2 and (tmp_path / "graph.png").stat().st_size > 10_000


def test_sortability_counts_rising_edges_and_half_of_the_ties():
    sortability = runpy.run_path(str(STUDY))["sortability"]
    assert sortability({"a": 1, "b": 2, "c": 2, "d": 3}, ["ab", "bc", "cd"]) == pytest.approx(2.5 / 3)
