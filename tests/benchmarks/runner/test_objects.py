"""Methods that are given as classes and objects."""

import subprocess
import sys
import threading

import pytest
from sklearn.neighbors import LocalOutlierFactor

import millbench


@pytest.fixture
def watcher():
    class Watcher:  # it cannot be imported, like one in a notebook
        def __init__(self, channel="u"):
            self.channel = channel

        def fit(self, line, training, limits):
            self.limit = max(coil.signals[self.channel].max() for coil in limits)

        def detect(self, coil):
            return millbench.Detection(coil.signals[self.channel], coil.signals[self.channel] > self.limit)

    return Watcher


@pytest.fixture
def missed(toy_data, tmp_path):
    """Of the steps in u, by each of the user's methods."""

    def call(methods, **options):
        done = millbench.run(out=tmp_path / "out", data=toy_data(), methods=methods, tracks="detect", **options)
        assert not done.scorecard.failures
        names = set(done.scorecard.ranking("detect")) - {"oracle", "random", "zscore"}
        return {name: round(done.scorecard.row("detect", name, "fault:step_u", "missed_rate").value) for name in names}

    return call


def test_a_single_name_class_or_object_is_enough(missed, watcher):
    assert missed("pca-all") == {"pca-all": 0}
    assert missed(watcher, parameters={"Watcher": {"channel": "w"}}) == {"Watcher": 1}
    assert missed(mine := watcher("u")) == {"Watcher": 0} and not hasattr(mine, "limit")


def test_objects_of_one_class_are_numbered_or_named_and_never_cached(missed, watcher):
    assert missed([watcher("u"), watcher("w")], jobs=2) == {"Watcher-1": 0, "Watcher-2": 1}
    watcher.cache_inputs = ()
    assert missed({"mine": watcher("u")}) == {"mine": 0} and missed({"mine": watcher("w")}) == {"mine": 1}


def test_a_built_in_method_may_stand_in_a_dict_under_any_name(missed):
    parameters = {"narrow": {"n_components": 1}}
    assert missed({"pca-all": "pca-all", "narrow": "pca-all"}, parameters=parameters) == {"narrow": 0, "pca-all": 0}


def test_a_scikit_learn_object_gets_the_adapter(missed):
    assert missed(LocalOutlierFactor(10)) == {"LocalOutlierFactor": 0}


def test_what_cannot_be_run_as_asked_is_refused(missed, watcher):
    with pytest.raises(millbench.InputError, match="built already"):
        missed(watcher(), parameters={"Watcher": {"channel": "w"}})
    with pytest.raises(millbench.InputError, match="cannot be sent"):
        missed(watcher(threading.Lock()))
    with pytest.raises(millbench.InputError, match="name of a built-in"):
        missed({"oracle": watcher})
    with pytest.raises(millbench.InputError, match="methods="):
        millbench.run(watcher)


def test_a_class_typed_into_an_interpreter_is_scored(toy_data, method_file, tmp_path):
    call = f"done = millbench.run(out={str(tmp_path / 'out')!r}, data={str(toy_data())!r}, methods=Plain)"
    typed = f"{method_file().read_text()}\nimport millbench\n{call}\nprint(done.scorecard.ranking('detect'))"
    done = subprocess.run([sys.executable, "-"], input=typed, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "['oracle', 'zscore', 'Plain', 'random']"
