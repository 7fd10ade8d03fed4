import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from millbench.benchmarks.conformance import check_method, checks_for
from millbench.methods.answers import Detection
from millbench.methods.line_monitoring import LineMonitor
from millbench.methods.line_monitoring.baselines import RandomGuess
from millbench.records.errors import InputError


class Detector:
    def __init__(self, score=lambda force: force, spoil=lambda training: None):
        self.score, self.spoil = score, spoil

    def fit(self, line, training, limits):
        self.spoil(training)

    def detect(self, coil):
        score = self.score(coil.signals["f3_force_kn"].ffill().fillna(0.0))
        return Detection(score, np.zeros(len(coil.signals), bool))


class Unseeded(Detector):
    def fit(self, line, training, limits):
        offset = np.random.default_rng().random()
        self.score = lambda force: force + offset


class Scribbler:
    def fit_to_predictor(self, line, training, predictor):
        pass

    def explain(self, segments):
        segments.iloc[0, 0] += 1
        return segments


def broken(method_class, **parameters):
    with pytest.raises(AssertionError) as caught:
        check_method(method_class, parameters)
    return [line.partition(":")[0] for line in str(caught.value).splitlines()]


@pytest.mark.parametrize(
    "score",
    [
        lambda force: force.rolling(3, center=True, min_periods=1).mean(),
        lambda force: force.shift(-1).fillna(0),
        lambda force: force - force.mean(),
        lambda force: 1e6 + 1e-9 * force.astype(float)[::-1].cummax()[::-1],
        lambda force: np.linspace(0, 1, len(force)),
    ],
    ids=["centred", "one sample", "whole-coil mean", "hidden under an offset", "the length"],
)
def test_looking_ahead_is_found(score):
    assert broken(Detector, score=score) == ["detect-never_looks_ahead"]


def test_each_other_slip_breaks_its_own_rule():
    assert broken(Unseeded) == ["detect-repeats"]
    assert broken(Detector, spoil=lambda training: training[1].signals.pop("fet_c")) == ["detect-leaves_inputs_alone"]
    assert broken(Scribbler) == ["explain-leaves_inputs_alone"]
    assert broken(Detector, score=lambda force: force[1:])[0] == "detect-gives_valid_answers"


@pytest.mark.parametrize(
    ("method_class", "parameters"),
    [
        (Detector, {"score": lambda force: force * np.random.rand(len(force))}),
        (RandomGuess, {}),
        (LineMonitor, {"n_components": 2, "scope": "line", "smoothing": 0.1}),
        (GaussianMixture, {"n_components": 2, "scope": "line", "training_rows": 300}),
    ],
)
def test_sound_methods_pass(method_class, parameters):
    checks = checks_for(method_class, parameters)
    assert "detect-never_looks_ahead" in map(str, checks)
    for check in checks:
        check()


@pytest.mark.parametrize("given", [dict, Detector()])
def test_what_would_pass_with_no_check_is_refused(given):
    with pytest.raises(InputError):
        check_method(given)
