import runpy
from pathlib import Path

STUDY = Path(__file__).parents[2] / "results/studies/sortability.py"


def test_the_study_draws_the_backbone_and_some_learned_edges(tmp_path, capsys):
    runpy.run_path(str(STUDY))["main"](tmp_path / "graph.png", campaigns=3, steps=10)
    out = capsys.readouterr().out
    assert 322 < int(out.split()[0]) <= 322 + 63
    assert out.count("sortability") == 2 and (tmp_path / "graph.png").stat().st_size > 10_000
