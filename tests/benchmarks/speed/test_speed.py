"""That the figures mean what they say. How fast anything is belongs to ``millbench speed`` itself."""

import json
import sys

import numpy as np
import pytest

from millbench.benchmarks.speed import comparisons, functions, importing, measure, on_coils, scaling
from millbench.benchmarks.speed.processes import CommandFailedError, cost_of_command, cost_of_python
from millbench.benchmarks.speed.rows import Budget, Comparison, Cost, Growth, Unmeasured
from millbench.benchmarks.speed.timing import cost_of_call
from millbench.cli import main


@pytest.fixture
def speed(tmp_path, monkeypatch, capsys):
    """Runs the command with one step in every part, and gives its exit code and all that it said."""
    monkeypatch.chdir(tmp_path)

    def call(step, *arguments):
        for part in measure.PARTS:
            monkeypatch.setitem(measure.PARTS, part, lambda _: [step])
        monkeypatch.setattr("millbench.live.speed.steps.live_steps", lambda _: [step])
        monkeypatch.setattr(sys, "argv", ["millbench", "speed", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return call


def grown(seconds, peak_mb):
    return Growth("work", "1 and 10", Cost(1, 1, 100), Cost(seconds, seconds, peak_mb), 10, 1)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (Comparison("work", "peer", 1, 0.4, 2, "", True), 0),
        (Comparison("work", "peer", 1, 0.6, 2, "", True), 1),
        (Comparison("work", "peer", 1, 0.4, 2, "", False), 1),
        (grown(14, 140), 0),
        (grown(16, 140), 1),
        (grown(14, 160), 1),
        (Budget("work", 9), 0),
        (Budget("work", 0.4, 90, 0.5, 100), 0),
        (Budget("work", 0.6, 90, 0.5, 100), 1),
        (Budget("work", 0.4, 110, 0.5, 100), 1),
        (Unmeasured("work", "no peer"), 0),
    ],
)
def test_a_miss_exits_with_1(speed, row, expected):
    code, said = speed(lambda: [row], "peers")
    assert code == expected and ("MISSED" in said) == bool(expected) and "work" in said


@pytest.mark.parametrize(
    ("parts", "expected"),
    [([], measure.DEFAULT_PARTS), (["quick", "start"], ["start", "quick"]), (["all"], [*measure.PARTS, "live"])],
)
def test_the_file_holds_the_chosen_parts(speed, tmp_path, parts, expected):
    for seconds in (1, 2):  # the second replaces the first
        speed(
            lambda seconds=seconds: [Budget("work", np.float32(seconds), most_s=1.5)], *parts, "--out", "new/speed.json"
        )
    record = json.loads((tmp_path / "new/speed.json").read_text())
    assert list(record["parts"]) == list(expected)
    assert [(row["seconds"], row["met"]) for row in record["parts"]["start"]] == [(2, False)]
    assert record["versions"]["numpy"] == np.__version__ and record["hardware"]["cores"] >= 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["peer"], "Did you mean 'peers'?"),
        (["--out", "notes.txt"], "not written by millbench"),
        (["--out", "."], "not overwritten"),
        (["--out", "notes.txt/speed.json"], "cannot be written"),
    ],
)
def test_bad_input_is_refused_before_anything_is_timed(speed, tmp_path, arguments, message):
    (tmp_path / "notes.txt").write_text("mine")
    code, said = speed(lambda: pytest.fail("timed"), *arguments)
    assert code == 2 and message in said and (tmp_path / "notes.txt").read_text() == "mine"


def test_a_file_that_was_edited_since_is_kept(speed, tmp_path):
    speed(lambda: [Budget("work", 1)], "--out", "speed.json")
    (tmp_path / "speed.json").write_text(edited := (tmp_path / "speed.json").read_text() + "my notes")
    code, _ = speed(lambda: pytest.fail("timed"), "--out", "speed.json")
    assert code == 2 and (tmp_path / "speed.json").read_text() == edited


def test_a_command_that_fails_is_a_miss(speed, tmp_path):
    code, said = speed(lambda: [cost_of_command("list nothing", tmp_path)], "commands")
    assert code == 1 and "list nothing exited with 2" in said


def test_a_peer_that_is_not_installed_is_named(monkeypatch):
    monkeypatch.setattr(comparisons, "find_spec", lambda _: None)
    rows = [row for step in comparisons.steps()[2:4] for row in step()]
    assert [row.work for row in rows if "millbench[bench]" in row.reason] == ["LCSS", "NOTEARS-MLP"]


def test_memory_is_that_of_the_largest_descendant_and_not_of_the_caller(tmp_path):
    child = "import time; held = b'1' * 200_000_000; time.sleep(1)"
    cost = cost_of_python(
        ["-c", f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"], tmp_path
    )
    assert 200 < cost.peak_mb < 240
    with pytest.raises(CommandFailedError, match="ZeroDivisionError"):
        cost_of_python(["-c", "1 / 0"], tmp_path)


def test_memory_of_a_call_is_its_peak():
    assert cost_of_call(lambda: np.ones(1_000_000).sum()).peak_mb == pytest.approx(8, abs=0.1)


def test_every_monitor_of_tables_is_timed_and_none_of_coils():
    timed = {step.args[0] for step in functions.steps() if getattr(step, "func", None) is functions._monitor}
    assert {"PLSMonitor", "CVAMonitor", "ResidualMonitor"} <= timed and not {"LineMonitor", "RelationMonitor"} & timed


def test_a_monitor_has_a_row_for_each_of_its_functions(monkeypatch):
    monkeypatch.setattr(functions, "cost_of_call", lambda work: Cost(1, 1, len(np.atleast_1d(work()))))
    rows = {row.work.partition(".")[2]: row for row in functions._monitor("PLSMonitor")}
    assert list(rows) == ["fit", "statistics", "alarms", "anomaly_score", "contributions", "predict"]
    assert rows["alarms"].large.peak_mb == 10 * rows["alarms"].small.peak_mb == 10 * functions.MONITORED_ROWS


@pytest.mark.parametrize("file_per_bar", [False, True])
@pytest.mark.parametrize("layout", ["wide", "long", "stations"])
def test_an_export_is_imported_as_pandas_reads_it(layout, file_per_bar):
    assert importing.compare(layout, 1.5, 500, file_per_bar).accurate


def test_a_fit_counts_with_its_tracks(tmp_path):
    tasks = [{"fit": 1, "detect": 2, "isolate": 4}, {"fit": 8, "explain": 16}, {"prescribe": 32}]
    (tmp_path / "timings.json").write_text(json.dumps({"data_s": 5, "tasks": [{"seconds": each} for each in tasks]}))
    assert [row.seconds for row in scaling.shares(tmp_path / "timings.json")] == [5, 7, 0, 0, 0, 0, 56]


def test_the_methods_that_learn_from_coils_have_rows(monkeypatch):
    monkeypatch.setattr(functions, "TIMES", 1)
    monkeypatch.setattr(on_coils, "TIMES", 1)
    monkeypatch.setattr(on_coils, "COIL_ROWS", 5)
    monkeypatch.setattr(functions, "cost_of_call", lambda work: Cost(1, 1, 1))
    classes = {row.work.partition(".")[0] for row in on_coils.on_coils()}
    assert classes == {"RelationMonitor", "KGBayes", "ResidualCauses", "ResidualAdviser"}
