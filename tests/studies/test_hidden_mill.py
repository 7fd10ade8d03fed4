import runpy
from pathlib import Path

STUDY = Path(__file__).parents[2] / "results/studies" / "hidden_mill.py"


def test_the_study_fits_a_mill_and_adds_a_fault_closely(capsys):
    runpy.run_path(str(STUDY))["main"](1, ["gap_zero_error"])
    name, error = capsys.readouterr().out.splitlines()[-1].split()
    assert name == "gap_zero_error" and float(error) < 0.2
