"""What the screens work out from a coil, for every fault and at every stage of rolling."""

from dataclasses import replace

import numpy as np
import pytest

from millbench import Coil
from millbench.live.events import CoilStart, Notice, Samples
from millbench.live.room.line.layout import Layout
from millbench.live.room.line.view import strip_temperature_c
from millbench.live.room.recent import Recent
from millbench.live.room.simulator.twin import differences
from millbench.live.room.strip import Strip
from millbench.live.room.trends.panels import SCORE, strip_trends
from millbench.live.sources.simulated import SimulatedMill
from millbench.simulator.campaign import plan_campaign
from millbench.simulator.description import describe_coil
from millbench.simulator.faults import Fault, fault_types
from millbench.simulator.rolling import roll_coil

PRODUCT = "q345b-3.00x866"


@pytest.fixture(scope="module")
def source():
    return SimulatedMill("hsm1580", [PRODUCT], 0.2, 0, 1.0)


@pytest.fixture(scope="module")
def rolled(source):
    plan = plan_campaign(source.mill, [PRODUCT], 1, 0, recording="plant")

    def coil(*faults):
        found = roll_coil(source.mill, plan.start, plan.slabs[0], faults)
        return Coil("a", describe_coil(source.mill, plan.slabs[0], found), found.signals(10))

    return coil


def cut(source, coil, count):
    return Strip(source.line, replace(coil, signals=coil.signals[:count]), is_rolling=True)


def test_a_coil_does_not_differ_from_itself_and_a_bending_fault_shows_only_from_its_stand_on(source, rolled):
    layout, twin = Layout(source), cut(source, rolled(), 200)
    assert differences(layout, twin, twin) == {}
    found = differences(layout, cut(source, rolled(Fault(name="bending_error", stand=7, start_s=25)), 200), twin)
    assert {at.id: each.channel for at, each in found.items()} == {"f7": "f7_bending_kn", "exit": "flatness_iu"}
    at_stand, at_exit = found.values()
    assert 24 < at_stand.since_s <= at_exit.since_s < 27 and at_stand.now < -200 and at_exit.now > 10


def test_severe_faults_cobbles_and_the_first_samples_can_all_be_drawn(source, rolled):
    layout, healthy, lengths = Layout(source), rolled(), []
    for name in fault_types():
        coil = rolled(Fault(name=name, severity=8))
        lengths.append(len(coil.signals))
        for count in (1, lengths[-1]) if lengths[-1] else ():
            strip, twin = cut(source, coil, count), cut(source, healthy, count)
            assert all(np.isfinite(each.largest) for each in differences(layout, strip, twin).values())
            assert 400 < (strip_temperature_c(strip, layout.stations[3]) or 900) < 1500, name
            assert len(strip_trends(strip, ["f7_force_kn", "crown_um", SCORE], True, twin)["grid"]) == 3
    assert min(lengths) < len(healthy.signals) / 4  # some were cobbles


def test_only_the_latest_coils_are_held_and_late_scores_find_theirs(source):
    recent, width = Recent(source.line), len(source.line.channels)
    for name in "abcde":
        recent.add(CoilStart(name, 0.0, {}))
        for time_s in np.arange(3000.0).reshape(6, -1):
            recent.add(Samples(name, time_s, time_s, np.tile(time_s, (width, 1)).T.astype(np.float32)))
    recent.add(Notice("scores", {"coil": "d", "time_s": [0.0], "score": [7.0], "alarm": [True]}))
    assert [(each.id, each.scores.rows.tolist()) for each in recent.coils] == [("e", []), ("d", [[0, 7, 1]]), ("c", [])]
    assert recent.coils[0].so_far().signals["fdt_c"].tolist() == list(range(3000))
