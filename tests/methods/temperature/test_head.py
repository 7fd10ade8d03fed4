import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from sklearn.ensemble import IsolationForest

from millbench.methods.temperature.isolation import average_path_length, isolation_risk, isolation_score
from millbench.methods.temperature.screening import screen
from millbench.methods.temperature.thread_speed import cooling_rate_mps, finishing_temperature_c, thread_speed_mps
from millbench.records.errors import InputError

REFERENCES = np.random.default_rng(0).normal(size=68)


@pytest.mark.parametrize("value", [-4.0, 0.0, 1.0, 2.5])
def test_the_score_is_the_mean_of_grown_trees(value):
    rng, references = np.random.default_rng(1), REFERENCES.round(1)

    def depth(values):
        if values.min() == values.max():
            return average_path_length(len(values))
        cut = rng.uniform(values.min(), values.max())
        return 1 + depth(values[(values < cut) == (value < cut)])

    mean_depth = np.mean([depth(np.append(references, value)) for _ in range(2000)])
    assert isolation_score(references, value) == pytest.approx(2 ** (-mean_depth / average_path_length(69)), abs=0.01)


@pytest.mark.parametrize("value", [-8.0, 3.0])
def test_an_outlier_scores_as_in_scikit_learn(value):
    """Its trees stop at a depth limit, which an outlier seldom reaches."""
    values = np.append(REFERENCES, value)[:, None]
    expected = -IsolationForest(n_estimators=400, random_state=0).fit(values).score_samples(values[-1:])[0]
    assert isolation_score(REFERENCES, value) == pytest.approx(expected, abs=0.02)


def test_table_4_gives_table_8():
    assert [isolation_risk(score) for score in (0.83, 0.76, 0.48)] == pytest.approx([0.6645, 0.5295, 0], abs=0.01)
    assert isolation_risk(isolation_score(np.ones(30), 1.0)) == 0


def test_screening_drops_copies_and_keeps_what_tells():
    rng, off_spec = np.random.default_rng(0), np.arange(200) < 80
    table = pd.DataFrame(rng.normal(size=(200, 5)), columns=["telling", *"abcd"])
    table["telling"] += 4 * off_spec
    found = screen(table.assign(copy=-2 * table["telling"], constant=1.0, unknown=np.nan), off_spec, 0)
    assert found.redundant == {"copy": "telling"}
    assert found.kept[0] == "telling"
    assert found.importance[found.kept].sum() >= 0.9 > found.importance[found.kept[:-1]].sum()
    assert found.roc_auc > 0.95


def test_the_thread_speed_formula_solves_newtons_cooling():
    rate_mps = cooling_rate_mps(158.0)
    speed_mps = thread_speed_mps(980.0, 880.0, 3.0, 48.5, rate_mps)
    cooled = solve_ivp(lambda _, c: -2 * 158 * (c - 30) / (7600 * 650 * 0.003), (0, 48.5 / speed_mps), [980.0])
    assert cooled.y[0, -1] == pytest.approx(880, abs=0.1)
    assert finishing_temperature_c(980.0, speed_mps, 3.0, 48.5, rate_mps) == pytest.approx(880)
    with pytest.raises(InputError, match="No speed gives 990 C"):
        thread_speed_mps(980.0, 990.0, 3.0, 48.5, rate_mps)
