import numpy as np
import pytest

from millbench.methods.residual.blame import by_origin, by_size
from millbench.methods.residual.relations.relation import Link
from millbench.methods.residual.watched import Watched

WATCHED = [
    Watched("F2 force", (), place=2),
    Watched("F5 force", (), place=5),
    Watched("F5 jack", (), place=5, link=Link.DIRECT),
]


@pytest.mark.parametrize(
    ("steps", "origin"),
    [
        ({1: (10, 3), 2: (60, 90)}, 1),  # the earlier, not the larger
        ({0: (11, 3), 1: (10, 6)}, 0),  # upstream, of two that break together
        ({0: (11, 1.2), 1: (10, 9)}, 1),  # but not if it barely breaks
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
