import threading
from contextlib import contextmanager

import numpy as np
import pytest

from millbench import DataSet, InputError, Truth, reroll
from millbench.live.events import CoilEnd, CoilStart, Samples
from millbench.live.sources.simulated import SimulatedMill
from millbench.live.store.store import Store
from millbench.scenarios.rerolling import SavedCoil
from millbench.simulator.faults import fault_types


class Driven:
    def __init__(self, mill, store):
        self.mill, self.store, self._events = mill, store, mill.events(threading.Event())

    def coil(self, in_the_middle=lambda: None):
        """Rolls and stores one, and gives its id and the values that were given out."""
        blocks = []
        for event in self._events:
            if isinstance(event, CoilStart):
                start = event
            elif isinstance(event, Samples) and event.coil:
                blocks.append(event.values)
                if len(blocks) == 1:
                    in_the_middle()
            elif isinstance(event, CoilEnd):
                self.store.add(start, event)
                return event.coil, np.concatenate(blocks)

    def stored(self, coil):
        return DataSet(self.store.folder).coil(coil).signals[self.mill.line.channels].to_numpy()


@contextmanager
def driven(folder, period_s=0.04):
    mill = SimulatedMill("hsm1580", (), period_s, 0, float("inf"))
    with Store(folder, mill.line, mill.identity, mill.truth_files) as store:
        mill.open(store)
        yield Driven(mill, store)


def same(one, other):
    return np.array_equal(one, other, equal_nan=True)


def test_any_fault_can_start_within_a_coil_and_the_steps_are_the_bits_of_rolling_it_whole(tmp_path):
    with driven(tmp_path) as line:
        for name in (kind.name for kind in fault_types().values() if kind.in_bar):
            told = []
            coil, stepped = line.coil(lambda: told.append(line.mill.inject({"name": name})))  # noqa: B023
            assert (told[0]["first_coil"], told[0]["from_time_s"]) == (coil, 20.0)
            assert line.mill.remove(told[0]["id"])
            assert same(stepped, line.stored(coil)), name
        whole = reroll(tmp_path, coil).signals(2)[line.mill.line.channels].to_numpy()
    assert same(stepped, whole)
    faults = Truth(tmp_path).faults
    assert faults["coil"].is_unique and faults["onset_s"].min() == 20.0 and faults["onset_s"].count() > 25


def test_the_twin_is_the_coil_that_a_line_without_the_fault_rolls(tmp_path):
    with driven(tmp_path / "healthy") as line:
        healthy = [line.coil()[1] for _ in range(4)]
    with driven(tmp_path / "faulty") as line:
        first, _ = line.coil(lambda: line.mill.inject({"name": "xray_drift", "severity": 2.0}))
        second, faulty = line.coil()
        line.mill.remove(1)
        assert same(line.coil()[1], healthy[2])
        twins = [Truth(line.store.folder).twin(coil)[line.mill.line.channels].to_numpy() for coil in (first, second)]
    assert same(twins[0], healthy[0]) and same(twins[1], healthy[1]) and not same(faulty[:1000], healthy[1][:1000])


def test_what_cannot_start_within_a_bar_waits_for_the_next_coil(tmp_path):
    def change():
        line.mill.inject({"name": "short_furnace_time", "to_coil": 1})
        line.mill.inject({"name": "temperature_dip", "start_s": 5.0, "coils": [2]})
        line.mill.change_set_points({"shift_mm": {"7": 15}})

    with driven(tmp_path) as line:
        coils = [line.coil(change)[0], *(line.coil()[0] for _ in range(3))]
        assert line.mill.faults() == []
    faults = Truth(tmp_path).faults
    assert dict(zip(faults["coil"], faults["fault"], strict=True)) == {
        coils[1]: "short_furnace_time",
        coils[2]: "temperature_dip",
    }
    assert [SavedCoil(tmp_path, coil).slab.set_points.shift_mm for coil in coils[:2]] == [{}, {7: 15}]


def test_bending_moves_within_the_coil_and_in_its_twin_and_the_next_set_up_takes_it_over(tmp_path):
    def change():
        line.mill.change_set_points({"bending_kn": {"3": 80}})
        line.mill.inject({"name": "temperature_dip", "start_s": 40.0, "coils": [1]})

    with driven(tmp_path / "left") as line:
        left = [line.coil()[1] for _ in range(2)]
    with driven(tmp_path / "moved") as line:
        (coil, moved), (_, after) = line.coil(change), line.coil()
        channels, folder = line.mill.line.channels, line.store.folder
    assert same(moved[:500], left[0][:500]) and same(moved, reroll(folder, coil).signals(2)[channels].to_numpy())
    column, twin = channels.index("f3_bending_kn"), Truth(folder).twin(coil)[channels].to_numpy()
    for values, without in ((moved, left[0]), (twin, left[0]), (after, left[1])):
        assert np.nanmean(values[550:900, column] - without[550:900, column]) == pytest.approx(80, abs=5)


def test_a_restart_goes_on_with_the_same_bits_faults_and_set_points(tmp_path):
    def begin(line):
        line.mill.inject({"name": "fast_roll_wear", "stand": 6})
        line.mill.change_set_points({"speed": 0.97, "shift_mm": {"7": 10}})
        line.coil()

    with driven(tmp_path / "unbroken") as line:
        begin(line)
        expected = line.coil()
    with driven(tmp_path / "broken") as line:
        begin(line)
    with driven(tmp_path / "broken") as line:
        found = line.coil()
    assert found[0] == expected[0] and same(found[1], expected[1])


def test_bad_commands_are_refused_and_change_nothing(tmp_path):
    with driven(tmp_path, 0.5) as line:
        for keys, message in (
            ({"name": "bending_eror"}, "Did you mean 'bending_error'"),
            ({"name": "bending_error", "stand": 8}, "stands 1 to 7"),
            ({"name": "bending_error", "severty": 1}, "Did you mean 'severity'"),
            ({"name": "bending_error", "severity": 0}, "no fault"),
            ({"name": "bending_error", "shape": "drift"}, "needs an end"),
            ({"name": "bending_error", "from_coil": 5, "to_coil": 2}, "leave no coil"),
            (["bending_error"], "the fault"),
        ):
            with pytest.raises(InputError, match=message):
                line.mill.inject(keys)
        for keys in ({"load": {"7": 50}}, {"speed": 0}, {"bending_kn": {"9": 1}}, {"bend": {}}):
            with pytest.raises(InputError):
                line.mill.change_set_points(keys)
        assert line.mill.faults() == [] and line.mill.set_points.speed == 1
        for stand in range(1, 7):
            line.mill.inject({"name": "bending_error", "stand": stand})
        with pytest.raises(InputError, match="6 faults already"):
            line.mill.inject({"name": "bending_error"})
