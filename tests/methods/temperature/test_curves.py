import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import directed_hausdorff

from millbench.methods import lcss_risk
from millbench.methods.temperature.curve_model import CurveModel
from millbench.methods.temperature.hausdorff import hausdorff_distance
from millbench.records.errors import InputError

LENGTHS = st.sampled_from([1, 2, 63, 64, 65, 128, 129, 200]) | st.integers(1, 150)
SEEDS = st.integers(0, 2**32 - 1)


def plain_risk(a, b, threshold):
    row = [0] * (len(b) + 1)
    for x in a:
        above, row = row, [0]
        for j, y in enumerate(b):
            row.append(above[j] + 1 if abs(x - y) < threshold else max(above[j + 1], row[j]))
    return 1 - row[-1] / min(len(a), len(b))


@settings(max_examples=150)
@given(SEEDS, LENGTHS, LENGTHS, st.sampled_from([0, 0.1, 0.2, 0.3, 1, 5, np.inf]), st.booleans())
def test_lcss_equals_the_dynamic_programme_even_with_ties(seed, n, m, threshold, walk):
    rng = np.random.default_rng(seed)
    a, b = (np.round(steps.cumsum() / 3 if walk else steps, 1) for steps in (rng.normal(size=n), rng.normal(size=m)))
    assert lcss_risk(a, b, threshold) == plain_risk(a.tolist(), b.tolist(), threshold)


def test_lcss_equals_tslearn():
    lcss = pytest.importorskip("tslearn.metrics", reason="install the bench extra").lcss
    rng = np.random.default_rng(0)
    for _ in range(40):
        a, b = (rng.normal(size=size).cumsum() for size in rng.integers(1, 700, 2))
        threshold = rng.uniform(0.01, 4)
        assert lcss_risk(a, b, threshold) == pytest.approx(1 - lcss(a, b, eps=threshold), abs=1e-12)


def test_the_papers_179_of_549_points():
    assert lcss_risk(np.zeros(549), np.where(np.arange(549) < 179, 0.4, 0.43), 0.43) == pytest.approx(0.674, abs=5e-4)


def test_lcss_takes_lists_series_and_columns():
    assert lcss_risk([1, 2, 3, 4], pd.Series([2, 9, 4], index=[5, 6, 7]), 1) == pytest.approx(1 / 3)
    assert lcss_risk(np.arange(8)[::2, None], [0, 6], 0.5) == 0


@pytest.mark.parametrize(
    ("a", "threshold", "message"),
    [
        ([], 1, "at least one point"),
        ([[1, 2], [3, 4]], 1, "one curve"),
        ([1, np.nan], 1, "index 1"),
        (["hot"], 1, "numbers"),
        ([1], -1, "threshold"),
        ([1], np.nan, "threshold"),
    ],
)
def test_lcss_refuses_what_is_no_curve(a, threshold, message):
    with pytest.raises(InputError, match=message):
        lcss_risk(a, [1.0], threshold)


@settings(max_examples=80)
@given(SEEDS, LENGTHS, st.sampled_from([0.0, 0.01, 0.3, 10.0]))
def test_hausdorff_equals_scipy(seed, n, spacing):
    a, b = np.random.default_rng(seed).normal(size=(2, n)).cumsum(axis=1)
    first, second = (np.column_stack([spacing * np.arange(n), curve]) for curve in (a, b))
    expected = max(directed_hausdorff(first, second)[0], directed_hausdorff(second, first)[0])
    assert hausdorff_distance(a, b, spacing) == pytest.approx(expected)


def test_a_stray_reference_stays_out_of_the_mean_curve():
    levels = np.linspace(-1, 1, 21)
    references = np.vstack([np.repeat(levels[:, None], 100, axis=1), np.where(np.arange(100) == 50, 30.0, 0.0)])
    model = CurveModel.learn(references)
    assert model.kept.tolist() == [True] * 21 + [False]
    assert model.mean == pytest.approx(0, abs=1e-12)
    # A flat curve matches all at once, so its knee is the first threshold past its distance from the mean.
    step = model.thresholds[1]
    knees, distances = model.knees[5:16], np.abs(levels[5:16]) / model.spread
    assert ((knees > distances) & (knees <= distances + step + 1e-9)).all()
    assert (model.risk(np.zeros(100)), model.risk(np.where(np.arange(100) < 30, 5.0, 0.0))) == pytest.approx((0, 0.3))


def test_references_that_never_vary_match_themselves():
    model = CurveModel.learn(np.zeros((20, 50)))
    assert (model.risk(np.zeros(50)), model.risk(np.ones(50))) == (0, 1)
