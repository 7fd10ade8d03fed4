import numpy as np
import pytest

from millbench.methods.residual.causes.indicators import summed_up
from millbench.methods.residual.causes.pooling import STATISTICS, Indicator, Pooling
from millbench.methods.residual.charts import Charts
from millbench.methods.residual.norms import Norms
from millbench.methods.residual.relations.relation import Watched

TIME_S = np.arange(600) / 10


def statistics_of(residual):
    """Against forty coils of white noise with a deviation of 1."""

    def summary(values):
        return Charts(1, 0.1).summary(np.column_stack([values, np.zeros((len(values), 2))]))

    good = list(map(summary, np.random.default_rng(0).normal(size=(40, len(TIME_S)))))
    norms = Norms([Watched("law", ())], good, np.ones((1, len(good)), bool))
    values = np.array([summed_up(each, norms.centre[0], norms.spread[0]) for each in (*good, summary(residual))])
    return dict(zip(STATISTICS, (values[-1] - values[:-1].mean(axis=0)) / values[:-1].std(axis=0), strict=True))


@pytest.mark.parametrize(
    ("added", "shown", "quiet"),
    [
        (np.full(600, 2.0), {"level": 1}, ("step", "dip", "head", "noise", "sway", "jumps")),
        (-2.0 * (TIME_S > 25), {"level": -1, "step": -1}, ("head", "noise")),
        (-6.0 * (np.abs(TIME_S - 14) < 1.5), {"dip": -1, "jumps": 1}, ("level", "head", "noise", "depth")),
        (-8.0 * np.exp(-TIME_S), {"head": -1}, ("level", "noise")),
        (1.2 * np.sin(TIME_S), {"sway": 1, "depth": 1}, ("level", "step", "noise")),
        (np.random.default_rng(2).normal(0, 1.5, 600), {"noise": 1}, ("level", "step")),
    ],
)
def test_each_kind_of_departure_moves_its_own_statistics(added, shown, quiet):
    z = statistics_of(np.random.default_rng(1).normal(size=600) + added)
    assert [name for name, side in shown.items() if not side * z[name] > 4] == []
    assert [name for name in quiet if not abs(z[name]) < 4] == []


def test_unknown_samples_are_passed_over_and_a_relation_that_never_held_has_no_statistic():
    noise = np.random.default_rng(1).normal(size=600)
    assert statistics_of(np.insert(noise, [0] * 50 + [300] * 80, np.nan)) == statistics_of(noise)
    assert np.isnan(list(statistics_of(noise * np.nan).values())).all()


def test_a_fault_pools_alike_at_every_stand_and_unlike_one_at_all_stands():
    pooling = Pooling([Indicator("flow", stand) for stand in range(1, 6)])
    for stand, z in enumerate(-21 * np.eye(5), start=1):
        pattern = pooling.pattern(z)
        assert pattern.z.tolist() == [0, -20, 20] and pattern.places[2] == f"F{stand}"
        assert (pattern.z * pattern.sides).tolist() == [0, 0, -20]
    assert pooling.pattern(np.array([-20, -21, np.nan, -19, -20])).z.tolist() == [-20, 0, 0]


@pytest.mark.parametrize("carried_on", [-19, -23])
def test_the_sign_is_read_where_a_fault_enters_though_it_may_show_more_at_the_next_stand(carried_on):
    pooling = Pooling([Indicator("force", stand) for stand in range(1, 6)])
    assert pooling.pattern(np.array([0, 21, carried_on, 0, 0])).z[1] == 20
