import runpy
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "thickness_monitoring.py"


def test_the_example_finds_its_fault_and_draws_three_figures(tmp_path, capsys):
    runpy.run_path(str(EXAMPLE))["main"](tmp_path)
    origin = capsys.readouterr().out.splitlines()[1]
    assert origin.startswith("Origin: F1")
    assert "limit: fet_c" in origin
    assert [path.read_bytes()[1:4] for path in tmp_path.iterdir()] == [b"PNG"] * 3
