from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.calibration import calibration_curve

from millbench.benchmarks.tracks.causes.cause import ask, score
from millbench.benchmarks.tracks.track import Case, InvalidAnswer
from millbench.methods.causes import Causes


def scored(faults, answers, blocks=None):
    cases = [Case("c", "c", block, 1, fault) for fault, block in zip(faults, blocks or [0] * len(faults), strict=True)]
    return score(cases, [("off-spec", answer) for answer in answers])


@pytest.mark.parametrize(
    ("fault", "answer", "expected"),
    [
        ("a", Causes({"b": 0.2, "a": 0.8}), (1, 1, 0.04, 0.8)),
        ("a", Causes({"b": 0.5, "a": 0.5}), (0, 1, 0.25, 0.5)),
        ("a+b", Causes({"b": 1, "c": 0.4, "d": 0.2, "a": 0}), (1, 0, 0.6, 1)),
        ("a", Causes({}), (0, 0, 0.5, 0)),
        ("a", None, (0, 0, 1, 1)),
    ],
)
def test_one_answer(fault, answer, expected):
    (row,) = scored([fault], [answer])
    assert [row[name] for name in ("top1", "top3", "brier", "confidence")] == pytest.approx(expected)


def test_calibration_is_scikit_learns_binned_gap_also_with_a_block_left_out():
    rng = np.random.default_rng(0)
    chances, blocks = rng.random(200), rng.integers(5, size=200)
    right = rng.random(200) < chances**2
    rows = scored(np.where(right, "a", "b").tolist(), [Causes({"a": chance}) for chance in chances], blocks.tolist())

    def expected(used):
        hits, stated = calibration_curve(right[used], chances[used], n_bins=5)
        return np.average(np.abs(hits - stated), weights=np.histogram(chances[used], 5, (0, 1))[0])

    assert np.mean([row["calibration"] for row in rows]) == pytest.approx(expected(blocks >= 0))
    without = np.array([row["calibration_without"][3] for row in rows])
    assert without[blocks != 3].mean() == pytest.approx(expected(blocks != 3))


@pytest.mark.parametrize("answer", [["a"], Causes(["a"]), Causes({"a": 1.2}), Causes({"a": np.nan}), Causes({1: 0.5})])
def test_an_invalid_answer_is_refused(answer):
    with pytest.raises(InvalidAnswer):
        ask(SimpleNamespace(cause=lambda coil: answer), None, None)
