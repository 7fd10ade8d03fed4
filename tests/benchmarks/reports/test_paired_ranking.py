import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from millbench.benchmarks.reports.building import build_scorecard
from millbench.benchmarks.reports.paired_ranking import PairedRanking
from millbench.scenarios.suite import load_suite

CAMPAIGNS = 20


def ranking(track, metric, figures):
    """From each method's figure in each campaign of one coil."""
    labels = {"mill": "m", "fit": 0, "blocks": CAMPAIGNS, "fault": "f", "severity": 1.0, "harmful": True}
    cases = pd.concat(
        (
            pd.DataFrame(labels | {"method": name, "coil": places, "block": places, metric: values})
            for name, values in figures.items()
            for places in [range(len(values))]
        ),
        ignore_index=True,
    )
    if track == "detect":
        cases[f"{metric}_without"] = [np.full(CAMPAIGNS, value) for value in cases[metric]]
    scorecard = build_scorecard(load_suite("quick"), 0, [track], [], [], [], [], {track: cases})
    return PairedRanking(scorecard, track, cases)


@pytest.mark.parametrize(("track", "metric", "sign"), [("isolate", "top1", 1), ("detect", "unwarned_rate", -1)])
def test_a_small_steady_lead_is_clear_and_a_larger_erratic_one_is_not(track, metric, sign):
    rng = np.random.default_rng(0)
    best = rng.uniform(0.3, 0.7, CAMPAIGNS)
    steady = best - sign * rng.normal(0.01, 0.002, CAMPAIGNS)
    erratic = best - sign * (0.03 + 0.2 * (-1) ** np.arange(CAMPAIGNS))
    found = ranking(track, metric, {"erratic": erratic, "steady": steady, "best": best})
    assert found.ranked == ["best", "steady", "erratic"] and found.near_the_best() == ["erratic"]
    lead = found.lead("best", "steady").figure
    assert (lead.low, lead.high) == pytest.approx(ttest_rel(sign * best, sign * steady).confidence_interval(0.975))
    assert found.lead("steady", "best").verdict == "clearly behind"


def test_neither_the_truth_nor_skipping_cases_wins_and_equal_figures_share_a_place():
    half, perfect = np.arange(CAMPAIGNS) % 2.0, np.ones(CAMPAIGNS)
    figures = {"oracle": perfect, "causal-shap-true-graph": perfect, "skips": perfect[:9], "a": half, "b": half}
    found = ranking("isolate", "top1", figures)
    assert found.ranked == ["a", "b"] and found.place("b") == 1 and found.near_the_best() == ["b"]
