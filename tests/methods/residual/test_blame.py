import numpy as np
import pytest

from millbench.methods.residual.blame import by_origin, by_size
from millbench.methods.residual.relations.relation import Link, Watched

WATCHED = [
    Watched("force law", ("f4_force_kn",), 4),
    Watched("force law", ("f5_force_kn",), 5),
    Watched("jack", ("f5_bending_kn",), 5, link=Link.DIRECT),
]


@pytest.mark.parametrize(
    ("steps", "origin"),
    [
        ({1: (10, 3), 2: (60, 90)}, 1),  # the earlier, not the larger
        ({0: (11, 3), 1: (10, 6)}, 0),  # upstream, of two that break together
        ({0: (11, 1.1), 1: (10, 9)}, 1),  # but not if it barely breaks
        ({1: (10, 6), 2: (11, 3)}, 2),  # an actuator before what follows from it
        ({0: (5, 1.1), 1: (60, 9)}, 1),  # a slight early alarm hides no clear fault
    ],
)
def test_the_origin(steps, origin):
    ratios = np.full((100, 3), 0.5)
    for column, (start, ratio) in steps.items():
        ratios[start:, column] = ratio
    order = by_origin(WATCHED, ratios, 0.1)
    assert order[0] == origin and sorted(order) == [0, 1, 2]
    assert by_size(WATCHED, ratios, 0.1)[0] == max(steps, key=lambda column: steps[column][1])


@pytest.mark.parametrize(("upstream", "origin"), [(6.0, "F3: looper holds its tension"), (0.4, "F4: torque law")])
def test_two_drives_point_to_the_tension_between_them_and_one_to_itself(upstream, origin):
    watched = [Watched("torque law", (f"f{stand}_torque_knm",), stand, link=Link.SYMPTOM) for stand in (3, 4)]
    watched.append(Watched("looper holds its tension", ("f3_tension_mpa",), 3, link=Link.DIRECT))
    assert str(watched[by_origin(watched, np.tile([upstream, 8.0, 0.6], (100, 1)), 0.1)[0]]) == origin


def test_short_of_a_clear_break_what_lasts_ranks_before_a_peak():
    ratios = np.full((100, 3), 0.2)
    ratios[40, 2], ratios[:, 1] = 1.1, 0.9
    assert by_origin(WATCHED, ratios, 0.1)[0] == 1


@pytest.mark.parametrize(("force", "origin"), [(0.3, 4), (0.8, 0)])
def test_a_gauge_that_nothing_could_check_is_suspected_only_if_all_else_is_quiet(force, origin):
    gauges = [Watched(name, (name,), link=Link.LEFTOVER) for name in ("f4_force_kn", "crown_um")]
    assert by_origin(WATCHED + gauges, np.tile([force, 0.2, 0.2, 0.0, 0.0], (100, 1)), 0.1)[0] == origin
