import numpy as np
import pytest

from millbench.methods.line_monitoring.profiles import Profiles, Trace

SHAPES = {"thin": (3.0, 100, 0.1, 1.0), "thick": (9.0, 500, -0.3, 2.0), "new": (3.2, 40, 0.15, 1.0)}


def trace(product, seed, n_bins=120):
    """A level, a trend and noise that are the product's own. The first five bins are ten times as noisy."""
    thickness_mm, level, trend, noise = SHAPES[product]
    bins = np.repeat(np.arange(n_bins), 4)
    values = (
        level + trend * bins + noise * np.where(bins < 5, 10, 1) * np.random.default_rng(seed).normal(size=len(bins))
    )
    return Trace({"product": product, "thickness_mm": thickness_mm}, bins, np.column_stack([values, 0 * values]))


@pytest.fixture(scope="module")
def profiles():
    return Profiles([*(trace(product, seed) for product in ("thin", "thick") for seed in range(30)), trace("new", 0)])


@pytest.mark.parametrize("product", ["thin", "thick"])
def test_new_coils_have_unit_spread_in_head_and_body(profiles, product):
    z = np.array([profiles.scale(trace(product, seed))[:, 0] for seed in range(100, 140)])
    for stretch in (z[:, :20], z[:, 30:200], z[:, 200:]):
        assert abs(stretch.mean()) < 0.1
        assert stretch.std() == pytest.approx(1, abs=0.1)


def test_a_longer_coil_is_held_to_the_last_bin(profiles):
    z = profiles.scale(trace("thin", 100, n_bins=160))[:, 0]
    assert z[-20:].mean() == pytest.approx(0.1 * 38, abs=0.7)


def test_a_still_channel_is_zero_until_it_moves(profiles):
    moved = trace("thin", 100)
    moved.values[200:, 1] = 0.01
    z = profiles.scale(moved)[:, 1]
    assert not z[:200].any()
    assert (z[200:] > 100).all()


def test_a_rare_product_is_quiet_despite_its_own_level_and_trend_yet_shows_a_step(profiles):
    rare = trace("new", 100)
    assert not profiles.knows(rare.facts)
    assert np.abs(profiles.scale(rare)).max() < 3
    rare.values[200:, 0] += 200
    assert profiles.scale(rare)[200:, 0].min() > 4
