import numpy as np
import pytest

from millbench.benchmarks.scoring.chance import HealthyPeaks, leads_over_other_answers, touched_stretches


def test_a_lead_is_the_hit_less_the_mean_hit_of_all_answers():
    rng = np.random.default_rng(0)
    answers, rights = rng.integers(6, size=(2, 40, 2)).tolist()
    hits = np.array([[bool(set(answer) & set(right)) for answer in answers] for right in rights])
    assert leads_over_other_answers(answers, rights) == pytest.approx(hits.diagonal() - hits.mean(axis=1))
    assert not any(leads_over_other_answers([[3]] * 40, rights))


def test_a_lead_over_healthy_coils_and_its_replicates_are_what_counting_pairs_gives():
    rng = np.random.default_rng(0)
    healthy, blocks, active = rng.normal(size=(30, 64)), np.arange(30) % 6, np.arange(64) >= 60
    usual = HealthyPeaks(6)
    for values, block in zip(healthy, blocks, strict=True):
        usual.add(values, block)
    [(lead, without)] = usual.leads([1.0], [touched_stretches(active)])
    signs = np.sign(1.0 - healthy[:, active].max(axis=1))
    assert [lead, *without] == pytest.approx([signs.mean(), *(signs[blocks != block].mean() for block in range(6))])
