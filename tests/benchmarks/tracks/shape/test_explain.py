from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from millbench.benchmarks.tracks.shape import explain
from millbench.benchmarks.tracks.track import InvalidAnswer

FEATURES = list("abcde")
TRUTH = explain.RerolledEffects(FEATURES, ("b", "e"), pd.DataFrame({"a": [0.0], "b": [3.0], "c": [1.0]}))


def scores(values, truth=TRUTH):
    (row,) = explain.score([], [(truth, None if values is None else np.array([values], float))])
    return {metric.name: row[metric.name] for metric in explain.METRICS if metric.name in row and metric.headline}


@given(st.lists(st.integers(-1, 1), min_size=5, max_size=5))
def test_ties_count_as_the_mean_over_every_way_to_break_them(values):
    rankings = [sorted(order, key=lambda place: -values[place]) for order in permutations(range(5))]
    for places in (1, 3):
        expected = np.mean([bool({1, 4} & set(ranking[:places])) for ranking in rankings])
        assert scores(values)[f"top{places}"] == pytest.approx(expected)


def test_agreement_weighs_each_pair_by_how_much_its_effects_differ():
    # b > a weighs 3, b > c weighs 2, c > a weighs 1.
    assert scores([0, 1, 2, 9, 9])["effect_agreement"] == pytest.approx(4 / 6)
    assert scores([0, 0, 0, 0, 0])["effect_agreement"] == 0.5
    assert scores([3, -5, 1, 0, 0]) == {"top1": 0, "top3": 0.5, "effect_agreement": 0}


def test_the_oracle_scores_the_best_and_a_failure_the_worst():
    assert set(scores(explain.oracle(None, TRUTH)[0]).values()) == {1}
    assert scores(None) == {"top1": 0, "top3": 0, "effect_agreement": 0}


class Answering:
    def __init__(self, answer):
        self.explain = lambda segments: answer


@pytest.mark.parametrize("answer", [None, "ab", [1.0, 2.0], [[1.0, np.nan]], pd.DataFrame({"a": [1.0], "z": [2.0]})])
def test_a_malformed_answer_is_invalid(answer):
    with pytest.raises(InvalidAnswer):
        explain.ask(Answering(answer), pd.DataFrame({"a": [0.0], "b": [0.0]}), None)


def test_a_frame_is_matched_by_name():
    answer = pd.DataFrame({"b": [2.0], "a": [1.0]})
    assert explain.ask(Answering(answer), pd.DataFrame({"a": [0.0], "b": [0.0]}), None).tolist() == [[1, 2]]
