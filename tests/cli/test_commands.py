import json
import subprocess
import sys
from importlib.metadata import version

import pandas as pd
import pytest

from millbench.cli import main
from millbench.cli.output import progress_bars


@pytest.fixture
def millbench(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and gives its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MILLBENCH_CACHE_DIR", str(tmp_path / "cache"))

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["millbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call


def test_version(millbench):
    assert millbench("--version")[:2] == (0, f"millbench {version('millbench')}\n")


def test_examples_overwrite_nothing(millbench, tmp_path):
    (tmp_path / "examples").mkdir()
    code, _, errors = millbench("examples")
    assert code == 2 and "--out" in errors and not any((tmp_path / "examples").iterdir())


def test_a_log_gets_progress_as_it_happens_but_not_for_every_coil(capsys):
    with progress_bars() as on_progress:
        for done in range(1001):
            on_progress("Rolling", done, 1000)
        assert capsys.readouterr().err.splitlines() == [f"Rolling: {done}/1000" for done in range(0, 1001, 200)]


def test_help_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "millbench.cli", "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "simulate" in done.stdout
    assert "typer" in loaded and not loaded & {"numpy", "pandas", "numba", "pydantic"}


@pytest.mark.parametrize(
    ("kind", "name"), [("faults", "bending_error"), ("methods", "kpls"), ("mills", "hsm1580"), ("suites", "quick")]
)
def test_list(millbench, kind, name):
    code, out, _ = millbench("list", kind, "--json")
    assert code == 0 and name in [entry["name"] for entry in json.loads(out)]
    assert name in millbench("list", kind)[1].split()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("run quik", "Did you mean 'quick'"),
        ("run --mill hsm158", "Did you mean 'hsm1580'"),
        ("run --data nowhere", "is not a data set"),
        ("run --data nowhere --mill hsm1580", "Leave one out"),
        ("run --seed -1", "--seed"),
        ("run --method \x1b[2J[bold]", "?[2J[bold]: is not a built-in method"),
        ("simulate gone.toml --out data", "gone.toml: cannot be read"),
        ("import gone.dat --out data", "no such file"),
        ("list everything", "everything"),
    ],
)
def test_bad_input_exits_with_2_and_a_message(millbench, arguments, complaint):
    code, _, errors = millbench(*arguments.split())
    assert code == 2 and complaint in errors


def test_a_simulated_scenario_can_be_scored_and_a_failing_method_exits_with_1(millbench, tmp_path):
    (tmp_path / "dip.toml").write_text(
        'mill = "hsm1580"\nproduct = "q345b-3.00x866"\ncoils = 3\ncampaigns = 4\nsample_period_s = 0.4\n'
        '[[faults]]\nname = "temperature_dip"\nseverity = 1.0\ncoils = [3]\n'
    )
    (tmp_path / "mine.py").write_text("class Lazy:\n    fit = detect = lambda *arguments: None\n")
    assert millbench("simulate", "dip.toml", "--out", "data")[:2] == (0, "Wrote 12 coils to data\n")
    code, out, errors = millbench("run", "--data", "data", "--method", "mine.py:Lazy", "--jobs", 1)
    assert code == 1 and "detect must return a Detection" in errors
    assert {"zscore", "Lazy", "detect"} <= set(out.split()) and "isolate" not in out.split()
    assert json.loads((tmp_path / "millbench-out/scorecard.json").read_text())["failures"][0]["method"] == "Lazy"


def test_tennessee_eastman_gives_the_published_rates_through_import_and_run(millbench, reference_data, tmp_path):
    (tmp_path / "yin.py").write_text(
        "from millbench.methods import PLSMonitor\n"
        "from millbench.methods.answers import Detection\n"
        "class Yin:\n"
        "    def fit(self, line, training, limits):\n"
        "        signals, self.inputs = training[0].signals, [c for c in line.channels if c not in line.gauges]\n"
        "        self.pls = PLSMonitor(6).fit(signals[self.inputs], signals[line.quality_channel])\n"
        "    def detect(self, coil):\n"
        "        score = self.pls.anomaly_score(coil.signals[self.inputs])\n"
        "        return Detection(score, score > 1)\n"
    )
    folder = reference_data / "tennessee-eastman"
    assert millbench("import", folder, "--out", "data")[0] == 0
    code, out, _ = millbench("run", "--data", "data", "--method", "yin.py:Yin", "--method", "wkpls", "--jobs", 1)
    assert code == 0 and "Skipped isolate" in out and "Skipped wkpls" in out
    rows = pd.DataFrame(json.loads((tmp_path / "millbench-out/scorecard.json").read_text())["rows"])
    assert rows["low"].isna().all()
    rates = rows.query("method == 'Yin' and metric == 'detection_rate'").set_index("group")["value"]
    published = pd.read_csv(folder / "yin2012.csv", index_col="fault")["pls_6"].drop(0)
    assert [100 * rates[f"fault:idv_{fault:02}"] for fault in published.index] == pytest.approx(
        list(published), abs=0.131
    )


@pytest.mark.parametrize(
    "arguments",
    [
        "run --seed 1 --seed 2",
        "run --method pls --param n_components=2 --param n_components=3",
        "simulate a.toml --out a --out=b",
        "blind export --out a --key b --key c",
        "compare a b --metric top1=0.1 --metric top1=0.2",
    ],
)
def test_a_second_value_is_refused_and_not_kept_in_place_of_the_first(millbench, arguments):
    code, _, errors = millbench(*arguments.split())
    assert code == 2 and "is given" in errors
