"""Users' methods: how they are named, given parameters and kept in the cache."""

import pytest

from millbench.benchmarks.listing import list_methods
from millbench.benchmarks.run import run
from millbench.benchmarks.runner.method_specs import method_specs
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
        method_specs(["pls"], load_suite("quick"), ["detect"], {})


def test_parameters_from_the_command_line_win_and_bare_ones_spare_the_baselines():
    suite = load_suite("quick").model_copy(update={"parameters": {"*": {"training_rows": 50, "confidence": 0.9}}})
    tables = parameter_tables(["training_rows=1_000", "smoothing=None", "pca.scope=line"])
    found = {each.name: each.parameters for each in method_specs(["pls", "pca"], suite, ["detect"], tables)}
    assert [found[name]["training_rows"] for name in ("pls", "pca", "zscore")] == [1000, 1000, 50]
    assert [found["pca"][key] for key in ("scope", "smoothing", "confidence")] == ["line", None, 0.9]
    assert found["pls"]["scope"] == "stand"


@pytest.mark.parametrize(
    ("methods", "setting", "complaint"),
    [(["pls"], "window", "must be KEY=VALUE"), (["pls"], "kpls.sigma=3", "fits no method"), ([], "a=1", "say whose")],
)
def test_a_parameter_that_would_have_no_effect_is_refused(methods, setting, complaint):
    with pytest.raises(InputError, match=complaint):
        method_specs(methods, load_suite("quick"), ["detect"], parameter_tables([setting]))


@pytest.mark.parametrize("settings", [["a=1", "a=2"], ["pls.a=1", "a=2"], ["*ls.a=1", "pls.a=2"]])
def test_a_parameter_with_two_values_is_refused(settings):
    with pytest.raises(InputError, match="Give one value"):
        method_specs(["pls"], load_suite("quick"), ["detect"], parameter_tables(settings))


def test_a_method_may_use_the_file_system_as_it_likes(method_file, toy_data, tmp_path):
    path = method_file("""
    import shutil, tempfile

    class Copies(Plain):
        def detect(self, coil):
            shutil.copy2(__file__, tempfile.mkdtemp(), follow_symlinks=False)
            return super().detect(coil)
    """)
    assert not run("quick", tmp_path / "out", methods=[f"{path}:Copies"], data=toy_data()).scorecard.failures
