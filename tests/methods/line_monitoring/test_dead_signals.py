"""A dead signal must not read as a stable mill, nor a missing one leave its stand unwatched."""

from dataclasses import replace

import numpy as np
import pytest

from millbench.methods.line_monitoring import LineMonitor
from millbench.records.errors import InputError
from millbench.scenarios import Scenario, simulate


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    scenario = Scenario(mill="hsm1580", product="q345b-3.00x866", coils=13, sample_period_s=0.2)
    data = simulate(scenario, tmp_path_factory.mktemp("data"))
    *healthy, coil = data.read()
    monitor = LineMonitor("pls")
    monitor.fit(data.line, healthy)
    return monitor, coil


def reading(coil, channels, value, from_s):
    signals = coil.signals.copy()
    signals.loc[signals["time_s"] >= from_s, channels] = value
    return replace(coil, signals=signals)


@pytest.mark.parametrize("channel", ["f1_force_kn", "f4_force_kn", "f7_gap_mm"])
def test_a_stand_is_still_watched_when_one_of_its_channels_goes_missing(watched, channel):
    monitor, coil = watched
    gappy, bending = reading(coil, channel, np.nan, 30), f"{channel[:2]}_bending_kn"
    assert monitor.detect(gappy).alarm.mean() <= monitor.detect(coil).alarm.mean() + 0.02
    assert monitor.detect(reading(gappy, bending, 0.0, 35)).alarm[coil.signals["time_s"].between(36, 45)].all()


@pytest.mark.parametrize(("stand", "from_s"), [(1, 30), (4, 30), (4, 0), (6, 0)])
def test_a_dead_load_cell_raises_an_alarm_and_is_blamed(watched, stand, from_s):
    monitor, coil = watched
    dead = reading(coil, f"f{stand}_force_kn", 0.0, from_s)
    assert monitor.detect(dead).alarm[coil.signals["time_s"].between(31, 45)].all()
    assert f"f{stand}_force_kn" in monitor.isolate(dead).channels[:2]


def test_a_whole_coil_without_load_is_refused(watched):
    monitor, coil = watched
    with pytest.raises(InputError, match="forces are in kN"):
        monitor.detect(reading(coil, list(coil.signals.filter(like="force_kn")), 20.0, 0))
