import numpy as np
import pytest

from millbench.simulator.faults import Fault


def drag(reference, **course):
    """Bearing drag scales one reading and nothing else, so the ratio to the twin shows the fault's course."""
    faulty, twin = reference.roll(Fault(name="bearing_drag", stand=1, start_s=10, **course)), reference.roll()
    ratio = faulty.signals().set_index("time_s")["f1_torque_knm"] / twin.signals().set_index("time_s")["f1_torque_knm"]
    return ((ratio - 1) / 0.15).loc[:45]


@pytest.mark.parametrize(
    ("course", "at_12_15_20_40_s"),
    [
        ({"shape": "step"}, [1, 1, 1, 1]),
        ({"shape": "step", "duration_s": 6}, [1, 1, 0, 0]),
        ({"shape": "drift", "duration_s": 20}, [0.1, 0.25, 0.5, 1]),
        ({"shape": "fade", "duration_s": 10}, [0.8, 0.5, 0, 0]),
        ({"shape": "pulse", "duration_s": 10}, [0.35, 1, 0, 0]),
        ({"shape": "periodic", "period_s": 4}, [1, 0.5, 1, 1]),
    ],
)
def test_the_level_follows_its_shape(quiet_reference, course, at_12_15_20_40_s):
    level = drag(quiet_reference, **course)
    assert not level.loc[:9.98].any()
    assert list(level.loc[[12, 15, 20, 40]]) == pytest.approx(at_12_15_20_40_s, abs=0.02)


def test_an_intermittent_fault_is_labelled_active_exactly_while_it_is_on(quiet_reference):
    course = {"shape": "intermittent", "period_s": 4}
    level = drag(quiet_reference, **course)
    (coil,) = quiet_reference.label({0: Fault(name="bearing_drag", stand=1, start_s=10, **course)})
    labelled = np.any([(level.index >= start) & (level.index <= end) for start, end in coil.labels[0].active_s], axis=0)
    assert (labelled == (level > 0.5)).all()
    assert 6 <= len(coil.labels[0].active_s) <= 20


def test_a_periodic_fault_with_an_opposite_swings_both_ways(quiet_reference):
    ripple = quiet_reference.roll(Fault(name="drive_droop", start_s=20, shape="periodic", severity=0.2)).signals()
    error = (ripple["f7_speed_mps"] / ripple["f7_speed_command_mps"] - 1).iloc[1200:2500]
    assert [error.min(), error.max()] == pytest.approx([-0.004, 0.004], rel=0.05)
