import runpy
from pathlib import Path

STUDY = Path(__file__).parents[2] / "results/studies" / "interval_study.py"


def test_the_gate_passes_equal_detectors_and_finds_a_large_loss(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("MILLBENCH_CACHE_DIR", str(tmp_path))
    runpy.run_path(str(STUDY))["main"](campaigns=12, trials=3)
    [row] = [line.split() for line in capsys.readouterr().out.splitlines() if line.startswith("residual")]
    assert float(row[-3].rstrip("%")) < float(row[-1].rstrip("%"))
