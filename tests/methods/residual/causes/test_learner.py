"""On made-up patterns, where each cause moves two indicators of its own by a known amount."""

import numpy as np
import pytest

from millbench.methods.residual.causes.distance import Space
from millbench.methods.residual.causes.learner import Learner

FIGURES, CAUSES = 40, 6
SIGNED, STEPS = np.ones(FIGURES, bool), np.arange(FIGURES) >= 30
SPACE = Space(SIGNED, STEPS)


def pattern(rng, *causes, size=30.0):
    z = rng.standard_normal(FIGURES)
    for cause in causes:
        z[2 * cause : 2 * cause + 2] += size * rng.lognormal(0, 0.4) * np.array([1.0, -0.5])
    return z


def learned(true, written=None, size=30.0, **settings):
    rng = np.random.default_rng(0)
    patterns = np.array([pattern(rng, *own, size=size) for own in true])
    return Learner(patterns, written or true, CAUSES, SPACE, **settings)


def chances(learner, z):
    return learner.chances(learner.explain(z))


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(scope="module")
def learner():
    """The last cause has no case."""
    return learned([(cause,) for cause in range(5)] * 4 + [(0, 1), (2, 3)])


@pytest.mark.parametrize("size", [12.0, 30.0, 80.0, -30.0])
def test_a_cause_is_named_at_any_severity_and_on_a_side_never_seen(learner, rng, size):
    for cause in range(5):
        assert chances(learner, pattern(rng, cause, size=size)).argmax() == cause


def test_both_causes_of_a_pair_never_seen_together_are_likely(learner, rng):
    assert np.flatnonzero(chances(learner, pattern(rng, 1, 4)) > 0.8).tolist() == [1, 4]
    alone = learned([(cause,) for cause in range(5)] * 4, pairs=False)
    assert chances(alone, pattern(rng, 1, 4)).sum() <= 1 + 1e-6


def test_a_cause_seen_only_beside_another_is_learned_without_it(rng):
    learner = learned([(0,)] * 3 + [(1,)] * 3 + [(0, 2)])
    assert np.flatnonzero(chances(learner, pattern(rng, 2)) > 0.5).tolist() == [2]


def test_a_pattern_unlike_any_case_is_strange_and_gets_no_likely_cause(learner, rng):
    assert learner.explain(pattern(rng, 5)).strangeness > learner.limit > learner.explain(pattern(rng, 4)).strangeness
    answer = chances(learner, pattern(rng, 5))
    assert answer.max() < 0.5 and answer[5] > 0.05


def test_a_wrong_entry_is_doubted_and_the_only_case_of_a_cause_is_not(rng):
    true = [(0,), (1,), (2,)] * 5 + [(0,), (4,)]
    learner = learned(true, [*true[:-2], (3,), (4,)])
    assert np.flatnonzero(learner.trust < 0.5).tolist() == [15]
    assert all(chances(learner, pattern(rng, 0))[0] > 0.9 for _ in range(10))


def test_a_cause_is_not_reversed_where_the_ledger_has_another_name_for_that(rng):
    patterns = np.array([pattern(rng, 0) for _ in range(3)] + [pattern(rng, 0, size=-30.0)])
    learner = Learner(patterns, [(0,)] * 3 + [(1,)], CAUSES, SPACE)
    assert all(chances(learner, pattern(rng, 0, size=-30.0))[1] > 0.9 for _ in range(10))


def test_cases_that_began_within_the_bar_teach_the_same_fault_from_the_head_on(rng):
    def coil(cause, within_the_bar):
        z = rng.standard_normal(FIGURES)
        z[:5] += [8.0, 8.0, 8.0, 8.0, 7.0 * (cause == 0)]
        z[30:33] += within_the_bar * np.array([20.0, 40.0 * (cause == 0), 10.0])
        return z

    cases = [(0, True)] * 2 + [(1, True), (1, False)] * 4
    patterns, causes = np.array([coil(*each) for each in cases]), [each[:1] for each in cases]
    aware, unaware = (Learner(patterns, causes, CAUSES, Space(SIGNED, STEPS & on)) for on in (True, False))
    for z in (coil(0, False) for _ in range(10)):
        assert (chances(aware, z).argmax(), chances(unaware, z).argmax()) == (0, 1)


def test_a_step_that_no_case_showed_counts_for_less_where_levels_have_moved(learner, rng):
    step, level = np.zeros((2, FIGURES))
    step[30], level[12] = 25.0, 25.0
    z = pattern(rng, 0)
    assert learner.explain(z + step).strangeness < learner.limit < learner.explain(z + level).strangeness


def test_a_cause_whose_cases_show_nothing_is_blank_even_beside_a_real_one(rng):
    learner = learned([(0,)] * 3 + [()] * 3, [(0,)] * 3 + [(1,)] * 3)
    assert learner.explain(pattern(rng)).blank[1]
    assert learner.explain(pattern(rng, 0)).blank[:2].tolist() == [False, True]


def test_a_missing_indicator_has_no_say(learner, rng):
    z = pattern(rng, 3)
    z[6] = np.nan
    assert chances(learner, z)[3] > 0.9


def test_for_faint_causes_the_stated_probability_is_near_the_share_of_hits(rng):
    learner = learned([(cause,) for cause in range(CAUSES)] * 12, size=2.5)
    true = rng.integers(CAUSES, size=400)
    answers = np.array([chances(learner, pattern(rng, cause, size=2.5)) for cause in true])
    hits = np.mean(answers.argmax(axis=1) == true)
    assert 0.4 < hits < 0.9 and answers.max(axis=1).mean() == pytest.approx(hits, abs=0.12)
