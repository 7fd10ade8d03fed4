"""What causes what among the features of the segment table, on the simulated mill.

It is the order in which the simulator works out one piece of strip while no controller acts. There is an edge where
changing one feature changes another with all the rest held.
"""

from collections.abc import Iterator
from itertools import combinations, product

import networkx as nx

from millbench.records.line import Line
from millbench.records.views.shape import STAND_QUANTITIES, feature_stages

Pair = tuple[str, str]

_SET_POINTS = ("shift_mm", "bending_kn", "speed_mps", "gap_mm")
_ORDER = ("carbon_equivalent_pct", "bar_thickness_mm", "ordered_width_mm", "ordered_thickness_mm")
_BITE_INPUTS, _BITE_OUTPUTS = ("gap_mm", "speed_mps", "temperature_c"), ("force_kn", "reduction_mm")
# Within a stand. No arrow, or lack of one, is right for these, so they are not scored.
_UNSCORED = {
    ("force_kn", "reduction_mm"): "simultaneous: one balance of strip and housing gives both",
    ("force_kn", "gap_mm"): "feedback: the gap sets the force, and the gaugemeter AGC moves the gap by it",
    ("gap_mm", "reduction_mm"): "feedback: the gap sets the reduction, and the monitor AGC moves the gap by it",
    ("bending_kn", "force_kn"): "feedback: a controller makes bending follow the force",
    ("gap_mm", "speed_mps"): "feedback: a controller corrects the gap for the oil film",
    ("speed_mps", "temperature_c"): "feedback: speed sets the time to cool, and temperature control sets the speed",
    ("bending_kn", "shift_mm"): "hidden cause: the set-up works out both from the rolls' modelled crown",
    **dict.fromkeys(
        [("bending_kn", "gap_mm"), ("gap_mm", "shift_mm"), ("force_kn", "shift_mm")],
        "hidden cause: both follow the force that the adapted set-up model expects",
    ),
    **dict.fromkeys(
        [("gap_mm", "temperature_c"), *product(("bending_kn", "shift_mm"), ("speed_mps", "temperature_c"))],
        "hidden cause: both follow the bar's entry temperature, which is no feature",
    ),
}
_MONITORED_STANDS = 3  # the last ones, on every built-in mill


def true_graph(line: Line) -> nx.DiGraph:
    """A DAG over all features. An edge's ``kind`` is ``physics``, or ``set-up`` from the order to a set-point."""
    graph = nx.DiGraph()
    graph.add_nodes_from(feature_stages(line))
    graph.add_edges_from(_physics(line.stand_count), kind="physics")
    for stand in range(1, line.stand_count + 1):
        graph.add_edges_from(product(_ORDER, _at(stand, *_SET_POINTS)), kind="set-up")
    return graph


def _physics(stand_count: int) -> Iterator[Pair]:
    # The thickness that enters a stand is no feature: it is the bar's, less every reduction so far.
    thickness = ["bar_thickness_mm"]
    yield from product([*thickness, *_at(1, "speed_mps", "reduction_mm")], ["rolling_time_s"])
    heat: list[str] = []
    for stand in range(1, stand_count + 1):
        yield from product([*thickness, *heat], _at(stand, "temperature_c"))
        inputs = ["carbon_equivalent_pct", "ordered_width_mm", *thickness, *_at(stand, *_BITE_INPUTS)]
        yield from product(inputs, _at(stand, *_BITE_OUTPUTS))
        thickness += _at(stand, "reduction_mm")
        heat = ["ordered_width_mm", *_at(stand, "temperature_c", "speed_mps", "force_kn")]


def unscored_pairs(line: Line) -> dict[Pair, str]:
    """Pairs within a stand that a DAG cannot get right or wrong, each with the reason."""
    return {
        (f"f{stand}_{first}", f"f{stand}_{second}"): reason
        for stand in range(1, line.stand_count + 1)
        for (first, second), reason in _UNSCORED.items()
        if "monitor" not in reason or stand > line.stand_count - _MONITORED_STANDS
    }


def scored_pairs(line: Line) -> list[Pair]:
    """The other pairs within a stand. Line order says nothing of whether they are joined, nor which way."""
    unscored = unscored_pairs(line)
    stands = (sorted(_at(stand, *STAND_QUANTITIES)) for stand in range(1, line.stand_count + 1))
    return [pair for features in stands for pair in combinations(features, 2) if pair not in unscored]


def _at(stand: int, *quantities: str) -> list[str]:
    return [f"f{stand}_{quantity}" for quantity in quantities]
