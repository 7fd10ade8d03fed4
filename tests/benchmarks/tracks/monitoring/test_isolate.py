from types import SimpleNamespace

import numpy as np
import pytest

from millbench.benchmarks.tracks.monitoring import isolate
from millbench.benchmarks.tracks.track import Case, InvalidAnswer
from millbench.methods.answers import Isolation


def hits(answer, channels=("c", "d"), stands=(2,)):
    [row] = isolate.score([Case("c", "k", 0, 9, "fault", channels=channels, stands=stands)], [(None, answer)])
    return {name: value for name, value in row.items() if not name.endswith("_lead")}


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (Isolation(["d", "a"], [2, 1]), (1, 1, 1, 1)),
        (Isolation(["a", "b", "d", "c"], [1, 2]), (0, 1, 1 / 3, 0)),
        (Isolation(["a", "b", "e", "c"], [2]), (0, 0, 1 / 4, 1)),
        (Isolation(["a"], []), (0, 0, 0, 0)),
        (None, (0, 0, 0, 0)),
    ],
)
def test_the_best_placed_true_channel_counts(answer, expected):
    assert hits(answer) == dict(zip(["top1", "top3", "reciprocal_rank", "stand_hit"], expected, strict=True))


def test_a_fault_without_a_stand_is_not_scored_on_stands():
    assert "stand_hit" not in hits(Isolation(["c"], [1]), stands=())


def ask(answer):
    line = SimpleNamespace(channels=["a", "b"], stand_count=2)
    return isolate.ask(SimpleNamespace(isolate=lambda coil: answer), None, line)


def test_arrays_are_accepted():
    assert ask(Isolation(np.array(["b", "a"]), np.array([2, 1]))) == Isolation(["b", "a"], [2, 1])


@pytest.mark.parametrize(
    "answer", [["a"], Isolation(["a", "a"], []), Isolation(["z"], []), Isolation([], [0]), Isolation(None, [])]
)
def test_invalid_rankings_are_refused(answer):
    with pytest.raises(InvalidAnswer):
        ask(answer)
