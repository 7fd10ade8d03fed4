"""The simulated mill, rolling coil after coil.

A coil is rolled whole at its bite, and its samples are given out as their times come. A fault or a trim that arrives in
between has the coil rolled again, with that onset. Nothing in the mill looks ahead, so earlier samples keep their bits.
"""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from threading import Event, RLock
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import BaseModel, ConfigDict

from millbench.live.events import CoilEnd, CoilStart, Rolled, Samples, Values
from millbench.live.messages import order_of
from millbench.live.sources.injections import Injection, checked_fault, start_within
from millbench.live.sources.pace import Pace
from millbench.live.sources.reference import rolled_reference
from millbench.live.store.store import Store
from millbench.records import truth
from millbench.records.arrays import Floats
from millbench.records.data_set import COILS_FILE, SIGNALS_FILE, TRUTH_FOLDER
from millbench.records.digests import digest
from millbench.records.errors import InputError
from millbench.records.validation import validated
from millbench.scenarios.mills import load_mill
from millbench.scenarios.mills.prepared import prepared
from millbench.scenarios.recording.campaign_job import Recording, rollable
from millbench.scenarios.recording.tables import quality_rows, signal_rows
from millbench.scenarios.recording.truth_rows import fault_rows, harm_row, tolerance_row
from millbench.scenarios.rerolling import saved_origin, saved_start
from millbench.scenarios.scenario import SamplePeriod, ScenarioFault
from millbench.simulator.campaign import Programme, plan_campaign
from millbench.simulator.description import describe_coil, describe_line
from millbench.simulator.faults import Fault
from millbench.simulator.labelling.twins import MOST_FAULTS_AT_ONCE, LabelledCoil, States, roll_labelled
from millbench.simulator.noise import stream_key
from millbench.simulator.rolling import roll_coil
from millbench.simulator.samples import SCAN_S, scan_times_s, scans
from millbench.simulator.setup.coil_setup import exits_at_load
from millbench.simulator.slab import SetPoints, Slab, Trim
from millbench.simulator.state import MillState
from millbench.simulator.version import SIMULATOR_VERSION

USUAL_PRODUCTS = 2  # from the top of the mill's list, as in the suites
_PLANNED_COILS = 1000  # at a time


class _Recorder(BaseModel):
    period_s: SamplePeriod = SCAN_S


class _Changes(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    bending_kn: dict[int, float] = {}
    shift_mm: dict[int, float] = {}
    load: dict[int, float] = {}
    speed: float = 1.0


@dataclass(frozen=True)
class _InMill:
    coil: LabelledCoil
    faults: Mapping[int, Fault]
    next_states: States
    time_s: Floats
    values: Values


def coil_id(number: int) -> str:
    return f"L{number + 1:06}"


class SimulatedMill:
    kind, can_wait = "mill", True
    unwatched: tuple[str, ...] = ()

    def __init__(
        self, mill: str | Path, products: Sequence[str], period_s: float | None, seed: int, speed: float
    ) -> None:
        spec = load_mill(mill)
        period_s = validated(_Recorder, {} if period_s is None else {"period_s": period_s}, "--period-s").period_s
        self.mill, self._seed, self._speed = prepared(spec), seed, speed
        self._products = rollable(self.mill, products or list(spec.products)[:USUAL_PRODUCTS])
        self._recording, self._every = Recording(spec, self._products, period_s, True, "plant"), scans(period_s)
        self.line = describe_line(self.mill, self._products, period_s, "plant")
        self.identity = digest(spec.model_dump_json(), self._products, period_s, seed, SIMULATOR_VERSION)
        self.truth_files: Mapping[str, str] = {truth.SCENARIO: saved_origin(spec, seed)}
        self._programme = lru_cache(1)(self._planned)
        sample = plan_campaign(self.mill, self._products, 1, seed)
        facts = describe_coil(self.mill, sample.slabs[0], roll_coil(self.mill, sample.start, sample.slabs[0]))
        self.facts = ["campaign", *order_of(facts)]
        self._lock = RLock()  # commands come from other threads
        self._in_mill: _InMill | None = None
        self._sent = 0  # of its samples

    def open(self, store: Store) -> None:
        self._store = store
        done = store.database.state("checkpoint") or {"number": 0, "states": []}
        self._number: int = done["number"]
        self._states: States = {frozenset(labels): MillState.from_dict(state) for labels, state in done["states"]}
        commands = store.database.state("commands") or {"faults": [], "labels": 0, "set_points": {}}
        self._labels: int = commands["labels"]
        self._injections = [
            Injection(each["label"], ScenarioFault(**each["fault"]), each["first"]) for each in commands["faults"]
        ]
        self.set_points = SetPoints(**dict(_Changes(**commands["set_points"])))

    def reference(self, folder: Path) -> Path:
        return rolled_reference(self._recording, self._seed, folder)

    def status(self) -> dict[str, Any]:
        return {"products": self._products}

    def faults(self) -> list[dict[str, Any]]:
        return list(map(self._shown, self._injections))

    def twin_in_mill(self, coil: str) -> pd.DataFrame | None:
        """The twin's signals, to its end. None unless this coil is rolling, with a fault."""
        with self._lock:
            now = self._in_mill if coil == coil_id(self._number) else None
        return now.coil.twin.signals(self._every) if now and now.coil.labels else None

    def inject(self, keys: object) -> dict[str, Any]:
        """Takes a scenario's keys. The fault starts now if it can start within a bar, or else with the next coil."""
        fault = checked_fault(keys, self.mill.stand_count)
        with self._lock:
            now = self._in_mill
            labels = {each.label for each in self._injections} | set(now.faults if now else ())
            if len(labels) >= MOST_FAULTS_AT_ONCE:
                raise InputError(
                    f"the mill has {MOST_FAULTS_AT_ONCE} faults already. Remove one, and wait for the next coil."
                )
            start_s = start_within(fault, self._sent * self._every * SCAN_S) if now else None
            self._labels += 1
            injection = Injection(self._labels, fault, self._number + (now is not None and start_s is None))
            if now and start_s is not None and (first := injection.on(self._number)):
                started = first.model_copy(update={"start_s": round(start_s, 2)})
                self._in_mill = self._rolled(now.coil.slab, {**now.faults, injection.label: started})
            self._injections = [*self._injections, injection]
            self._save_commands()
        return self._shown(injection) | {"from_time_s": 0.0 if start_s is None else round(start_s, 2)}

    def remove(self, label: int) -> bool:
        """The coil in the mill keeps it. False if there is no such fault."""
        with self._lock:
            before, self._injections = self._injections, [each for each in self._injections if each.label != label]
            self._save_commands()
            return len(before) > len(self._injections)

    def change_set_points(self, keys: object) -> SetPoints:
        """They replace the earlier changes. Bending moves at once, and the others with the next coil's set-up."""
        changes = SetPoints(**dict(validated(_Changes, keys, "the set-points")))
        changes.check(self.mill.stand_count)
        for product in self._products if changes.load else ():
            exits_at_load(self.mill.nominal(product), changes.load)
        with self._lock:
            if (now := self._in_mill) and (trims := self._trims_to(changes)):
                self._in_mill = self._rolled(replace(now.coil.slab, trims=now.coil.slab.trims + trims), now.faults)
            self.set_points = changes
            self._save_commands()
        return changes

    def events(self, stop: Event) -> Generator[Rolled, None, None]:
        pace = Pace(self._speed, self.line.sample_period_s, self.line.channels, self._store.last_stamp_s(), stop)
        yield from pace.pause(0.0)
        while not stop.is_set():
            yield from self.coil_events(pace)
            yield from pace.pause(self._slab()[0].idle_s)

    def coil_events(self, pace: Pace) -> Iterator[Rolled]:
        name, bite_s, (slab, campaign) = coil_id(self._number), pace.bite_s, self._slab()
        with self._lock:
            if self._number % _PLANNED_COILS == 0:
                self._states = {frozenset(): self._programme(self._number // _PLANNED_COILS).start}
            faults = {each.label: fault for each in self._injections if (fault := each.on(self._number))}
            self._injections = [each for each in self._injections if not each.is_over]
            now = self._in_mill = self._rolled(replace(slab, set_points=self.set_points), faults)
            self._sent = 0
        facts = {"campaign": campaign} | describe_coil(self.mill, now.coil.slab, now.coil.rolled)
        yield CoilStart(name, bite_s, order_of(facts))
        timed, stamps_s = now, bite_s + now.time_s
        while self._in_mill:
            if not (due := pace.due(stamps_s, self._sent)):
                return
            with self._lock:
                if (now := self._in_mill) is not timed:  # it was rolled again, and the coil may have another length
                    timed, stamps_s = now, bite_s + now.time_s
                rows = slice(self._sent, due)
                self._sent = min(due, len(stamps_s))
                if self._sent == len(stamps_s):
                    self._in_mill, self._states, self._number = None, now.next_states, self._number + 1
            if len(stamps_s[rows]):
                yield Samples(name, stamps_s[rows], now.time_s[rows], now.values[rows])
        pace.rolled(end_s := float(stamps_s[-1]), now.values)
        states = [(sorted(labels), state.as_dict()) for labels, state in self._states.items()]
        yield CoilEnd(name, end_s, self._tables(now.coil, facts), {"number": self._number, "states": states})

    def _trims_to(self, changes: SetPoints) -> tuple[Trim, ...]:
        old_kn, new_kn = self.set_points.bending_kn, changes.bending_kn
        steps_kn = {stand: new_kn.get(stand, 0.0) - old_kn.get(stand, 0.0) for stand in sorted({*old_kn, *new_kn})}
        return tuple(Trim(self._sent * self._every, stand, step_kn) for stand, step_kn in steps_kn.items() if step_kn)

    def _planned(self, index: int) -> Programme:
        key = stream_key(self._seed, "live", index)
        return plan_campaign(self.mill, self._products, _PLANNED_COILS, key, recording="plant")

    def _slab(self) -> tuple[Slab, str]:
        """The next, and its campaign: the coils of one set of rolls."""
        index, place = divmod(self._number, _PLANNED_COILS)
        slab = self._programme(index).slabs[place]
        return slab, f"from {coil_id(self._number - min(slab.coils_on_rolls, place))}".lower()

    def _rolled(self, slab: Slab, faults: Mapping[int, Fault]) -> _InMill:
        coil, states = roll_labelled(self.mill, self._states, slab, faults)
        columns = [coil.rolled.recorded_channels.index(name) for name in self.line.channels]
        values = coil.rolled.recorded(self._every).take(columns, axis=1)
        return _InMill(coil, faults, states, scan_times_s(np.arange(len(values)) * self._every), values)

    def _tables(self, coil: LabelledCoil, facts: dict[str, Any]) -> dict[str, pa.Table]:
        of_truth = {
            truth.COILS: pa.Table.from_pylist([harm_row(coil) | tolerance_row(coil)], truth.COILS_SCHEMA),
            truth.FAULTS: pa.Table.from_pylist(fault_rows(coil, self.mill.stand_count), truth.FAULTS_SCHEMA),
            truth.QUALITY: quality_rows(coil),
            truth.STARTS: pa.table({"start": [saved_start(coil)]}),
            **({truth.TWINS: signal_rows(coil.twin, self._every)} if coil.labels else {}),
        }
        recorded = {SIGNALS_FILE: signal_rows(coil.rolled, self._every), COILS_FILE: pa.Table.from_pylist([facts])}
        return recorded | {f"{TRUTH_FOLDER}/{name}": rows for name, rows in of_truth.items()}

    def _shown(self, injection: Injection) -> dict[str, Any]:
        keys = injection.fault.model_dump(exclude_unset=True)
        return {"id": injection.label, **keys, "first_coil": coil_id(injection.first)}

    def _save_commands(self) -> None:
        faults = [each.saved() for each in self._injections]
        self._store.database.save_state(
            "commands", {"faults": faults, "labels": self._labels, "set_points": vars(self.set_points)}
        )
