import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from millbench.benchmarks.tracks.monitoring.episodes import episode_starts, most_episodes


def alarm_panel(alarm, on_delay, off_delay):
    starts, lit, on_for, off_for = [], False, 0, 0
    for sample, on in enumerate(alarm):
        on_for, off_for = (on_for + 1, 0) if on else (0, off_for + 1)
        if not lit and on_for == on_delay:
            lit = True
            starts.append(sample)
        lit = lit and off_for < off_delay
    return starts


@pytest.mark.parametrize(("period_s", "on_delay", "off_delay"), [(0.1, 5, 20), (0.2, 3, 10), (180, 3, 3)])
@settings(max_examples=100)
@given(runs=st.lists(st.tuples(st.booleans(), st.integers(1, 12)), min_size=1, max_size=30))
def test_episodes_are_those_of_a_timer_stepped_sample_by_sample(runs, period_s, on_delay, off_delay):
    alarm = np.repeat(*zip(*runs, strict=True))
    assert episode_starts(alarm, period_s) == alarm_panel(alarm, on_delay, off_delay)
    assert len(episode_starts(alarm, period_s)) <= most_episodes(len(alarm), period_s)


@pytest.mark.parametrize("samples", [2, 3, 15, 16, 100])
def test_the_worst_count_can_be_reached(samples):
    chatter = np.resize([True] * 3 + [False] * 10, samples)
    assert len(episode_starts(chatter, 0.2)) == most_episodes(samples, 0.2)
