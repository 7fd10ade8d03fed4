import numpy as np
import pytest

from millbench.methods.residual.causes.norms import IndicatorNorms
from millbench.methods.residual.causes.pooling import Indicator, Pooling
from millbench.methods.residual.causes.summaries import summarise


def test_a_step_a_level_and_noise_are_told_apart_and_unknown_samples_are_passed_over():
    noise = np.random.default_rng(0).normal(0, 0.1, 4000)
    columns = np.column_stack([noise + 3, noise + 2 * (np.arange(4000) > 1700), 5 * noise, noise * np.nan])
    padded = np.pad(columns, ((500, 900), (0, 0)), constant_values=np.nan)
    indicators = summarise(padded)
    np.testing.assert_allclose(indicators["level"], [3, 2, 0, np.nan], atol=0.05)
    np.testing.assert_allclose(indicators["step"], [0, 2, 0, np.nan], atol=0.05)
    assert indicators["noise"][2] - indicators["noise"][0] == pytest.approx(np.log(5))


def test_a_slow_swing_is_sway_and_not_noise():
    noise = np.random.default_rng(0).normal(0, 0.1, 4000)
    indicators = summarise(np.column_stack([noise, noise + np.sin(np.arange(4000) / 20)]))
    assert np.diff(indicators["sway"]) > 1.5 and np.diff(indicators["noise"]) < 0.1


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


def test_an_indicator_that_often_jumps_on_good_coils_counts_less():
    values = np.random.default_rng(0).normal(size=(200, 2))
    values[::10, 1] += 30
    usual = IndicatorNorms(values, [0] * 200, np.zeros((200, 1)), [], np.zeros(2), np.zeros(2, bool))
    steady, jumpy = usual.z_scores(np.full(2, 30.0), 0, np.zeros(1))
    assert steady > 25 and jumpy < 3


def test_new_good_coils_have_unit_z_scores_despite_products_slabs_and_an_unreported_fault():
    rng = np.random.default_rng(0)
    products, slabs = rng.integers(3, size=2300), rng.choice([200.0, 250.0], (2300, 1))
    values = 10.0 * products[:, None] + 0.1 * slabs + rng.normal(0, 0.5, (2300, 1))
    values[0] += 8
    usual = IndicatorNorms(values[:300], products[:300].tolist(), slabs[:300], [0], np.zeros(1), np.zeros(1, bool))
    z = np.array([usual.z_scores(*coil) for coil in zip(values, products, slabs, strict=True)])
    assert z[300:].mean() == pytest.approx(0, abs=0.15) and z[300:].std() == pytest.approx(1, abs=0.1) and z[0] > 12
    assert abs(usual.z_scores(np.array([50.0]), "new", slabs[0])) < 2  # it may differ as the products do


def test_an_indicator_that_never_varied_is_judged_only_if_it_has_a_resolution():
    usual = IndicatorNorms(
        np.full((20, 2), 1250.0), [0] * 20, np.zeros((20, 1)), [], np.array([0, 0.5]), np.zeros(2, bool)
    )
    np.testing.assert_allclose(usual.z_scores(np.full(2, 1251.0), 0, np.zeros(1)), [np.nan, 2])
