import sys

from typer.testing import CliRunner

from millbench.cli.app import app
from millbench.records.errors import InputError

PEEKING = """
from millbench.methods.answers import Detection

class Peeking:
    def __init__(self, ahead):
        self.ahead = ahead

    def fit(self, line, training, limits):
        pass

    def detect(self, coil):
        score = coil.signals["f1_force_kn"].shift(-self.ahead).fillna(0)
        return Detection(score, score > 1e6)
"""


def test_check_exits_with_1_on_a_broken_rule(tmp_path, monkeypatch):
    monkeypatch.setenv("MILLBENCH_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    (tmp_path / "mine.py").write_text(PEEKING)

    def check(setting):
        return CliRunner().invoke(app, ["check", f"{tmp_path / 'mine.py'}:Peeking", "--param", setting])

    assert check("ahead=0").exit_code == 0
    done = check("ahead=1")
    assert done.exit_code == 1 and "FAILED  detect-never_looks_ahead" in done.stdout
    crashed = check("ahead=far")
    assert crashed.exit_code == 1 and "gives_valid_answers: TypeError" in crashed.stdout
    assert (crashed.stdout.count("skipped"), crashed.stderr.count("Traceback")) == (3, 1)
    assert isinstance(check("ahed=1").exception, InputError)
