"""Users' methods: how they are named, given parameters and kept in the cache."""

import os
import time

import pytest

from millbench.benchmarks.listing import list_methods
from millbench.benchmarks.run import run
from millbench.benchmarks.runner.child import Host
from millbench.benchmarks.runner.entrants import enter
from millbench.benchmarks.runner.own_code import locate
from millbench.benchmarks.runner.session import Session
from millbench.cli.options import parameter_tables
from millbench.records.errors import InputError
from millbench.scenarios.suite import load_suite


def install(folder, monkeypatch, line):
    (information := folder / "plant_methods-1.dist-info").mkdir()
    (information / "METADATA").write_text("Name: plant-methods\nVersion: 1\n")
    (information / "entry_points.txt").write_text(f"[millbench.methods]\n{line}\n")
    monkeypatch.syspath_prepend(folder)


def test_an_entry_point_and_a_scikit_learn_detector_are_scored(method_file, toy_data, tmp_path, monkeypatch):
    install(method_file(name="plant_methods.py").parent, monkeypatch, "watch-u = plant_methods:Plain")
    assert "watch-u" in [entry["name"] for entry in list_methods()]
    parameters = parameter_tables(["LocalOutlierFactor.n_neighbors=10", "Local*.inputs = all"])
    methods = ["watch-u", "sklearn.neighbors:LocalOutlierFactor"]
    scorecard = run("quick", tmp_path / "out", methods=methods, parameters=parameters, data=toy_data()).scorecard
    assert scorecard.parameters["LocalOutlierFactor"] == {"n_neighbors": 10, "inputs": "all"}
    for name in ("watch-u", "LocalOutlierFactor"):
        assert scorecard.row("detect", name, "fault:step_u", "missed_rate").value == 0
        assert scorecard.row("isolate", name, "fault:step_u", "top1").value == 1


def test_an_entry_point_cannot_take_a_built_in_name(tmp_path, monkeypatch):
    install(tmp_path, monkeypatch, "pls = plant_methods:Plain")
    with pytest.raises(InputError, match="Rename it"):
        enter(["pls"], load_suite("quick"), ["detect"], {})


def test_parameters_from_the_command_line_win_and_bare_ones_spare_the_baselines():
    suite = load_suite("quick").model_copy(update={"parameters": {"*": {"training_rows": 50, "confidence": 0.9}}})
    tables = parameter_tables(["training_rows=1_000", "smoothing=None", "pca.scope=line"])
    found = {each.name: each.parameters for each in enter(["pls", "pca"], suite, ["detect"], tables)}
    assert [found[name]["training_rows"] for name in ("pls", "pca", "zscore")] == [1000, 1000, 50]
    assert [found["pca"][key] for key in ("scope", "smoothing", "confidence")] == ["line", None, 0.9]
    assert found["pls"]["scope"] == "stand"


@pytest.mark.parametrize(
    ("methods", "setting", "complaint"),
    [(["pls"], "window", "must be KEY=VALUE"), (["pls"], "kpls.sigma=3", "fits no method"), ([], "a=1", "say whose")],
)
def test_a_parameter_that_would_have_no_effect_is_refused(methods, setting, complaint):
    with pytest.raises(InputError, match=complaint):
        enter(methods, load_suite("quick"), ["detect"], parameter_tables([setting]))


def test_a_footprint_follows_content_and_what_was_missing(method_file, tmp_path):
    path = method_file(f"""
    os.path.exists({str(tmp_path / "weights.npz")!r})
    try:
        import faster
    except ImportError:
        pass
    """)
    time.sleep(0.05)  # a file that is as young as the run might have changed under it
    with Session(8) as session:
        session.call(Host.load, *locate(f"{path}:Plain"), dict(os.environ), timeout_s=60)
        footprint = session.call(Host.footprint, timeout_s=60)
    path.touch()
    (tmp_path / "unrelated.py").touch()
    assert footprint.holds()
    for name in ("weights.npz", "faster.py"):
        (tmp_path / name).touch()
        assert not footprint.holds()
        (tmp_path / name).unlink()


def test_temporary_files_are_no_part_of_a_footprint(method_file):
    path = method_file("""
    import pathlib, tempfile
    model = pathlib.Path(tempfile.mkdtemp(), "model")
    model.write_text("fitted")
    assert model.exists() and model.read_text()
    """)
    time.sleep(0.05)
    with Session(8) as session:
        assert session.call(Host.load, *locate(f"{path}:Plain"), dict(os.environ), timeout_s=60) is None
        footprint = session.call(Host.footprint, timeout_s=60)
    assert footprint.holds()
