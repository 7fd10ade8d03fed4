import numpy as np
import pandas as pd
import pytest

from millbench.benchmarks.vetting.ranking import compare_rankings


def cases(seed, coils=400, **hit_rates):
    rng, blocks = np.random.default_rng(seed), np.arange(coils) % 20
    shared = {"mill": "m", "blocks": 20, "block": blocks, "fault": "f", "failed": False}
    return pd.concat(
        pd.DataFrame(shared | {"method": name, "top1": (rng.random(coils) < rate).astype(float)})
        for name, rate in hit_rates.items()
    )


@pytest.mark.parametrize(
    ("real", "outcome", "reversed_pairs"),
    [
        ({"a": 0.7, "b": 0.4, "c": 0.1}, "holds", []),
        ({"a": 0.4, "b": 0.7, "c": 0.1}, "does not hold", [("a", "b")]),
        ({"a": 0.5, "b": 0.5, "c": 0.1}, "undecided", []),
    ],
)
def test_clear_differences_are_confirmed_or_reversed(real, outcome, reversed_pairs):
    ranking = compare_rankings("isolate", cases(0, b=0.6, a=0.9, c=0.3), cases(1, **real))
    assert (ranking.simulated, ranking.outcome, ranking.reversed) == (["a", "b", "c"], outcome, reversed_pairs)


def test_beating_chance_and_losing_to_the_oracle_is_no_ranking():
    both = [cases(seed, a=0.5, b=0.5, oracle=1.0, random=0.02) for seed in (0, 1)]
    assert compare_rankings("isolate", *both).outcome == "undecided"
