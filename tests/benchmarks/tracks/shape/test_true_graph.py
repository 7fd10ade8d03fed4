"""The true graph against interventions on the simulator's own kernel, stopped in the middle of a bar."""

from copy import deepcopy
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from millbench.benchmarks.tracks.shape.true_graph import scored_pairs, true_graph, unscored_pairs
from millbench.records.views.shape import STAND_QUANTITIES
from millbench.scenarios.mills import load_mill
from millbench.simulator import finishing_line
from millbench.simulator.campaign import plan_campaign
from millbench.simulator.compiled import plain
from millbench.simulator.description import describe_line
from millbench.simulator.kernel import control
from millbench.simulator.kernel.stand import roll_piece
from millbench.simulator.mill import Mill
from millbench.simulator.rolling import roll_coil

PRODUCT, SCAN, STANDS = "q235b-5.75x1500", 1250, range(1, 8)


class Stopped(Exception):
    pass


@pytest.fixture(scope="module")
def mill():
    return Mill(load_mill("hsm2150"))


@pytest.fixture(scope="module")
def line(mill):
    return describe_line(mill, [PRODUCT], 0.2)


@pytest.fixture(scope="module")
def plant(mill):
    advance, programme = finishing_line.advance, plan_campaign(mill, [PRODUCT], 1, key=1)

    def stopping(plant, scan, until_scan, substeps):
        if (reached := advance(plant, scan, min(until_scan, SCAN + 1), substeps)) > SCAN:
            raise Stopped(plant)
        return reached

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Stopped) as stop:
        patch.setattr(finishing_line, "advance", stopping)
        roll_coil(mill, programme.start, programme.slabs[0])
    assert all(station.loaded for station in stop.value.args[0].stations)
    return stop.value.args[0]


def places(plant, number):
    """Where the kernel keeps each input of one stand."""
    stand, piece = plant.stands[number - 1], plant.arriving[number - 1]
    return {
        "carbon_equivalent_pct": (stand, "carbon_pct"),
        "ordered_width_mm": (stand, "width_mm"),
        "bar_thickness_mm": (piece, "thickness_mm"),  # with the reductions so far held
        f"f{number}_temperature_c": (piece, "temperature_c"),
        f"f{number}_shift_mm": (plant.rolls[number - 1], "shift_mm"),
        **{f"f{number}_{name}": (stand, name) for name in ("gap_mm", "speed_mps", "bending_kn")},
    }


def rolled(plant, number, raised=None):
    plant = deepcopy(plant)
    if raised:
        record, field = places(plant, number)[raised]
        record[field] = 1.02 * record[field] + 0.01
    plain(roll_piece)(plant, number - 1, SCAN * 0.02, 0.02)
    stand = plant.stands[number - 1]
    found = {name: record[field] for name, (record, field) in places(plant, number).items()}
    return found | {f"f{number}_force_kn": stand.force_kn, f"f{number}_reduction_mm": stand.entry_mm - stand.exit_mm}


@pytest.mark.parametrize("number", STANDS)
def test_an_input_of_a_pass_moves_exactly_its_children(plant, line, number):
    graph, usual = true_graph(line), rolled(plant, number)
    for cause in places(plant, number):
        moved = {name for name, value in rolled(plant, number, cause).items() if value != usual[name]} - {cause}
        children = {child for _, child, kind in graph.out_edges(cause, data="kind") if kind == "physics"}
        # A thicker bar also cools more slowly on its way to the stand, which is before the pass.
        assert moved == children & usual.keys() - {f"f{number}_temperature_c"}, cause


def commands(plant, number, reading=None):
    plant = deepcopy(plant)
    if reading == "reduction_mm":
        plant.line_samples[SCAN].thickness_mm *= 0.98
    elif reading:
        plant.stand_samples[SCAN][number - 1][reading] *= 1.02
    for controller in (control.control_thickness, control.control_speeds, control.control_bending):
        plain(controller)(plant, SCAN)
    stand = plant.stands[number - 1]
    return {"gap_mm": stand.gap_command_mm, "bending_kn": stand.bending_command_kn}


@pytest.mark.parametrize("number", STANDS)
def test_a_controller_joins_just_the_pairs_listed_as_feedback(plant, line, number):
    usual = commands(plant, number)
    joined = {
        tuple(sorted(f"f{number}_{name}" for name in (reading, command)))
        for reading in STAND_QUANTITIES
        for command, value in commands(plant, number, reading).items()
        if value != usual[command]
    }
    listed = {pair for pair, reason in unscored_pairs(line).items() if reason.startswith("feedback")}
    own = {pair for pair in listed if pair[0].startswith(f"f{number}_")}
    if number == 7:  # the flatness loop's gain follows the speed, which moves no mean
        joined.discard(("f7_bending_kn", "f7_speed_mps"))
    assert joined == own - {(f"f{number}_speed_mps", f"f{number}_temperature_c")}  # that loop spans the whole line


def test_every_pair_within_a_stand_is_either_scored_or_listed(line):
    within = {
        pair for number in STANDS for pair in combinations(sorted(f"f{number}_{name}" for name in STAND_QUANTITIES), 2)
    }
    assert sorted([*scored_pairs(line), *unscored_pairs(line)]) == sorted(within)
    graph = true_graph(line)
    assert nx.is_directed_acyclic_graph(graph) and len(graph) == 54
    assert np.sum([graph.to_undirected().has_edge(*pair) for pair in scored_pairs(line)]) == 32
