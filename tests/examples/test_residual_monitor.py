import runpy
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "residual_monitor.py"


def test_the_example_prints_its_tables_and_the_monitor_finds_the_stuck_column(capsys):
    runpy.run_path(str(EXAMPLE))["main"](1)
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if line.startswith("Residual  ")]
    assert [float(row[5]) < 10 for row in rows] == [True, True]
