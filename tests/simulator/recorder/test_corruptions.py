import numpy as np
import pytest

from millbench.simulator.recorder import corruptions

BITE = 500


@pytest.fixture
def force():
    """An empty stand, then a bite, with a noise of 20 kN."""
    return 20.0 * np.random.default_rng(0).standard_normal(4000) + 10_000.0 * (np.arange(4000) >= BITE)


@pytest.mark.parametrize("corruption", [corruptions.biased, corruptions.noisy, corruptions.late, corruptions.frozen])
@pytest.mark.parametrize("cut", [1, BITE - 1, BITE + 1, 2000])
def test_cutting_the_future_changes_no_past_sample(force, corruption, cut):
    strength = np.full(len(force), 0.5)
    whole = corruption(force, strength, 0.02, 7)
    assert not np.array_equal(whole, force)
    np.testing.assert_array_equal(corruption(force[:cut], strength[:cut], 0.02, 7), whole[:cut])


def test_sizes_are_those_of_the_catalogue_although_the_stand_was_empty_at_first(force):
    strength, body = np.ones(len(force)), slice(BITE + 100, None)
    assert (corruptions.biased(force, strength, 0.02, 7) - force)[body] == pytest.approx(1000.0, rel=0.01)
    assert (corruptions.noisy(force, strength, 0.02, 7) - force)[body].std() == pytest.approx(8 * 20.0, rel=0.1)


@pytest.mark.parametrize("corruption", [corruptions.biased, corruptions.noisy])
def test_no_strip_stays_zero(force, corruption):
    force[:BITE] = force[-BITE:] = 0.0
    changed = corruption(force, np.ones(len(force)), 0.02, 7)
    np.testing.assert_array_equal(changed == 0.0, force == 0.0)
