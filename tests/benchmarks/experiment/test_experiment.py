import json
import shutil
import sys

import numpy as np
import pytest

import millbench
from millbench.benchmarks.experiment.grid import points_of
from millbench.cli import main
from millbench.scenarios.learning import Learning
from millbench.scenarios.suite import load_suite

SUITE = """
mills = ["hsm2150"]
[data]
training_campaigns = 2
limit_campaigns = 1
test_campaigns = 5
coils_per_campaign = 4
faults = ["backup_roll_eccentricity"]
severities = [1.0]
sample_period_s = 0.2
products = 1
"""
METHOD = """
import numpy as np
from millbench import Detection, hold_readings

class Rough:
    def __init__(self, watch, note=None):
        self.watch, self.note = watch, note

    def fit(self, line, training, limits):
        if self.note:
            with open(self.note, "a") as file:
                file.write(self.watch + "\\n")

    def detect(self, coil):
        if self.watch == "broken":
            raise ValueError("broken")
        signals = hold_readings(coil).signals.filter(regex=self.watch)
        score = signals.diff().abs().rolling(25, min_periods=1).median().fillna(0).max(axis=1).to_numpy(float)
        return Detection(score, score > np.inf)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, tmp_path_factory, monkeypatch, private_cache):
    monkeypatch.setenv("MILLBENCH_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "experiment-cache"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "suite.toml").write_text(SUITE)
    (tmp_path / "mine.py").write_text(METHOD)


def test_the_command_chooses_on_one_split_and_reports_a_plain_run_on_the_other(tmp_path, monkeypatch, capsys):
    grid = 'Rough.watch=["rdt_c", "_force_kn"]'
    words = "experiment suite.toml --out out --method mine.py:Rough --metric missed_rate --size 1 --size 2 --jobs 1"
    monkeypatch.setattr(sys, "argv", ["millbench", *words.split(), "--grid", grid])
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == 0 and "chosen" in capsys.readouterr().out
    blind, seeing = json.loads((tmp_path / "out/experiment.json").read_bytes())["trials"]
    assert seeing["value"] < blind["value"] and (blind["chosen"], seeing["chosen"]) == (False, True)
    for split, expected in (("development", seeing["value"]), ("held-out", None)):
        options = {"methods": "mine.py:Rough", "parameters": {"Rough": seeing["parameters"]}, "split": split}
        plain = millbench.run("suite.toml", split, **options).scorecard
        found = plain.row("detect", "Rough", "all", "missed_rate").value
        assert found == expected or (expected is None and found != seeing["value"])
    assert json.loads((tmp_path / "out/held-out/scorecard.json").read_bytes())["rows"] == plain.model_dump()["rows"]
    assert (tmp_path / "out/learning-curves-detect.pdf").exists() and not (tmp_path / "out/.unfinished").exists()


def test_a_smaller_experiment_removes_the_runs_of_the_one_before_but_no_file_of_the_users(tmp_path):
    millbench.experiment("suite.toml", "out", methods="pca", grids={"pca": {"n_components": [2]}}, sizes=[1, 2])
    (tmp_path / "out/development/summary.md").write_text("my notes")
    millbench.experiment("suite.toml", "out", methods="pca")
    assert not (tmp_path / "out/held-out-1").exists() and not list(tmp_path.glob("out/learning-curves*"))
    assert {path.name for path in tmp_path.glob("out/development/*")} == {"summary.md", "millbench.sha256"}


def test_given_data_sets_stand_for_the_two_splits(tmp_path):
    [first], [second] = (millbench.export("suite.toml", split, split=split) for split in ("development", "held-out"))
    options = {"methods": "pca", "grids": {"pca": {"n_components": [2]}}}
    rolled = millbench.experiment("suite.toml", "rolled", **options)
    with pytest.raises(millbench.InputError, match="holds the development split"):
        millbench.experiment(data="development", held_out="development", **options)
    exported = millbench.experiment(out="exported", data="development", held_out="held-out", **options)
    assert exported.record == rolled.record
    assert exported.runs["held-out"].scorecard.rows == rolled.runs["held-out"].scorecard.rows

    for folder in (first, second):
        (folder / "benchmark.json").unlink()
    with pytest.raises(millbench.InputError, match="so it is not held out"):
        millbench.experiment("suite.toml", data=first, held_out=shutil.copytree(first, "copy"), **options)
    with pytest.raises(millbench.InputError, match="is not a data set"):
        millbench.experiment("suite.toml", data=first, held_out="missing", **options)
    assert not (tmp_path / "millbench-out").exists()


def test_a_stopped_experiment_resumes_only_when_asked_and_only_with_unchanged_code(tmp_path):
    note = tmp_path / "fits.txt"
    options = {"methods": "mine.py:Rough", "grids": {"Rough": {"watch": ["rdt_c", "fet_c"]}}}
    options |= {"parameters": {"Rough": {"note": str(note)}}}

    def fitted_until_stopped(**more):
        def stop(stage, done, total):
            if stage.startswith("held-out"):
                raise KeyboardInterrupt

        note.write_text("")
        with pytest.raises(KeyboardInterrupt):
            millbench.experiment("suite.toml", "out", on_progress=stop, **options, **more)
        return note.read_text().split()

    assert fitted_until_stopped() == ["rdt_c", "fet_c"]
    assert fitted_until_stopped(resume=True) == []
    assert fitted_until_stopped() == ["rdt_c", "fet_c"]
    (tmp_path / "helper.py").write_text("LIMIT = 2")
    assert fitted_until_stopped(resume=True) == ["rdt_c", "fet_c"]


def test_a_point_that_fails_is_listed_and_not_chosen():
    # Neither ever alarms, so they tie.
    grids = {"Rough": {"watch": ["broken", "rdt_c"]}}
    done = millbench.experiment("suite.toml", "out", methods="mine.py:Rough", grids=grids, metric="detection_rate")
    assert done.trials["complete"].tolist() == [False, True] and done.chosen == {"Rough": {"watch": "rdt_c"}}
    assert "failed or skipped" in done._repr_html_()


def test_points():
    assert points_of("m", {"a": np.array([1, 2, 1]), "b": ["x", None]}) == [
        {"a": a, "b": b} for a in (1, 2) for b in ("x", None)
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grids": {"pac": {"n_components": [1]}}}, "pca"),
        ({"grids": {"pca": {"n_components": 3}}}, "needs a list"),
        ({"grids": {"pca": {"a": range(40), "b": range(40)}}}, "1,600 combinations"),
        ({"grids": {"pca": {"a": [object()]}}}, "must be numbers"),
        ({"grids": {"pca": {"a": [1]}}, "parameters": {"pca": {"a": 2}}}, "both a grid and a fixed value"),
        ({"sizes": [0]}, "--size"),
        ({"sizes": 0}, "--size"),
        ({"data": "a"}, "go together"),
        ({"data": "a", "held_out": "b", "sizes": 2}, "--size cannot apply"),
        ({"metric": "top1"}, "no metric of detect"),
    ],
)
def test_bad_input_is_refused_before_any_work(tmp_path, options, message):
    with pytest.raises(millbench.InputError, match=message):
        millbench.experiment("suite.toml", "out", methods="pca", **options)
    assert not (tmp_path / "out").exists()


def test_a_size_cannot_pass_the_limit_on_coils():
    with pytest.raises(millbench.InputError, match="at most"):
        Learning(training_campaigns=10_000).study(load_suite("standard").data)
