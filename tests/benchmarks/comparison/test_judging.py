"""How often the gate fails, in simulation."""

import numpy as np
import pandas as pd
import pytest

from millbench.benchmarks.comparison.judging import PairedCases, judge
from millbench.benchmarks.scoring.metric import Metric

METRIC = Metric("score", "score", classes=None)
COILS = 5  # in a campaign


def gates(campaigns, pairs):
    blocks = np.repeat(np.arange(campaigns), COILS)
    labels = {"mill": "m", "block": blocks, "blocks": campaigns, "fault": None, "severity": 1.0, "harmful": False}
    tables = ([pd.DataFrame(labels | {"score": scores}) for scores in pair] for pair in pairs)
    return judge([PairedCases("", "", "", "all", METRIC, *pair, pair[0].index, 0.0) for pair in tables])


def hits(rng, campaigns, rate):
    """A method's errors follow the campaign, each method in its own way."""
    return 1.0 * (rng.random((campaigns, COILS)) < rng.beta(2 * rate, 2 * (1 - rate), (campaigns, 1))).ravel()


@pytest.mark.parametrize(("campaigns", "rate", "gate_count"), [(20, 0.5, 1), (6, 0.9, 1), (20, 0.8, 3)])
def test_equally_good_methods_with_independent_errors_fail_at_most_5_times_in_100(campaigns, rate, gate_count):
    rng, failed = np.random.default_rng(0), []
    for _ in range(200):
        pairs = [[hits(rng, campaigns, rate) for _ in range(2)] for _ in range(gate_count)]
        failed.append(any(gate.verdict == "worse" for gate in gates(campaigns, pairs)))
    assert np.mean(failed) <= 0.05


def test_the_loss_that_is_called_detectable_is_caught_about_3_times_in_4():
    rng = np.random.default_rng(0)

    def gate(loss):
        return gates(20, [[rng.normal(mean, 0.1, 20 * COILS) for mean in (0.5, 0.5 - loss)]])[0]

    detectable = np.mean([gate(0).detectable for _ in range(40)])
    assert np.mean([gate(detectable).verdict == "worse" for _ in range(200)]) == pytest.approx(0.75, abs=0.08)
