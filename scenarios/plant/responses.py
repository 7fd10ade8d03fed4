"""What a fault does to a simulated stand-in for a real coil, laid over that coil's recording.

The response is the stand-in's signals with the fault, less those without. Three clocks are involved, since a fault may
change the pace. They are tied together where head and tail pass each stand, and run evenly in between.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.gaps import held
from millbench.records.line import Line
from millbench.records.truth import Intervals
from millbench.records.views.alignment import Tracking
from millbench.scenarios.mills.prepared import prepared
from millbench.scenarios.plant.look_alikes import programme_like
from millbench.scenarios.study import BUILD_UP_COILS
from millbench.simulator.description import describe_coil
from millbench.simulator.faults import Fault
from millbench.simulator.labelling.twins import LabelledCoil, roll_campaign
from millbench.simulator.mill import Mill
from millbench.simulator.rolled import RolledCoil
from millbench.simulator.samples import SCAN_S, scans
from millbench.simulator.spec import MillSpec

_LEAST_LEVELS = 8  # of a channel, before the steps between them are taken for its resolution


@dataclass(frozen=True)
class FaultyCoil:
    coil: Coil
    stand_in: LabelledCoil  # tells the harm
    active_s: Intervals  # on the real coil's clock; empty if no recorded channel changes
    harmed_s: Intervals


def quiet_mill(spec: MillSpec) -> Mill:
    """Without sensor noise and eccentricity. They go by the clock, so they would not cancel once the pace changes."""
    line = spec.line.model_copy(update={"eccentricity_um": 0.0})
    return prepared(spec.model_copy(update={"sensors": spec.sensors.with_noise_times(0.0), "line": line}))


def passage_times_s(line: Line, coil: Coil) -> Floats | None:
    """When the head passed each stand and the gauges, and then the tail. None unless they did so in that order."""
    tracking = Tracking(line, coil)
    arrivals = [tracking.rows({"time_s": place}).arrival for place in range(1, line.stand_count + 2)]
    if not all(len(samples) for samples in arrivals):
        return None
    ends_s = np.append(tracking.time_s[1:], tracking.time_s[-1] + line.sample_period_s)
    times_s = np.array([*(tracking.time_s[each[0]] for each in arrivals), *(ends_s[each[-1]] for each in arrivals)])
    return times_s if (np.diff(times_s) >= 0).all() else None


def add_fault(mill: Mill, line: Line, coil: Coil, summary: pd.DataFrame, fault: Fault, key: int) -> FaultyCoil | None:
    """``mill`` is a quiet one, and ``summary`` the coil's one row. None if the fault wrecks the strip."""
    count = BUILD_UP_COILS if fault.kind.builds_up else 1
    programme = programme_like(mill, pd.concat([summary] * count), key)
    *_, stand_in = roll_campaign(mill, programme, [{0: fault}] * count)
    passed_s = passage_times_s(line, coil)
    if stand_in.rolled.cobble or stand_in.twin.cobble or passed_s is None:
        return None
    clocks = _Clocks(passed_s, stand_in.twin, stand_in.rolled, scans(fault.onset_s or 0.0))
    time_s, signals = coil.signals["time_s"].to_numpy(float), {}
    twin_scans, faulty_scans = clocks.scans_at(time_s)
    if (corruption := fault.kind.corruption) is not None:
        strength = stand_in.rolled.strengths[0, faulty_scans]
        for name in coil.signals.columns.intersection(fault.entry_channels(mill.stand_count)):
            values = held(coil.signals[name].to_numpy(float), 0.0)
            signals[name] = _added(coil.signals[name], corruption(values, strength, line.sample_period_s, key) - values)
    else:
        response = stand_in.rolled.readings[faulty_scans] - stand_in.twin.readings[twin_scans]
        for name, change in zip(stand_in.twin.channels, response.T, strict=True):
            if name in coil.signals and change.any():
                signals[name] = _added(coil.signals[name], change)
    shows = any(not values.equals(coil.signals[name]) for name, values in signals.items())
    return FaultyCoil(
        Coil(coil.id, _changed_facts(mill, coil, stand_in), coil.signals.assign(**signals)),
        stand_in,
        clocks.real_intervals(stand_in.labels[0].active_s) if shows else [],
        clocks.real_intervals(stand_in.harmed_s),
    )


class _Clocks:
    def __init__(self, passed_s: Floats, twin: RolledCoil, faulty: RolledCoil, onset_scan: int) -> None:
        self._passed_s, self._last_scans = passed_s, (len(twin.readings) - 1, len(faulty.readings) - 1)
        self._passed_scans, faulty_scans = (np.array(each.head_scans + each.tail_scans) for each in (twin, faulty))
        # Up to the onset the two stand-ins are one, and the response must be exactly nothing.
        place = int(np.searchsorted(np.minimum(self._passed_scans, faulty_scans), onset_scan))
        self._twin_scans, self._faulty_scans = (
            np.insert(each, place, onset_scan) for each in (self._passed_scans, faulty_scans)
        )

    def scans_at(self, time_s: Floats) -> tuple[np.ndarray, np.ndarray]:
        """Of the twin and of the faulty stand-in. Rounding down keeps a sample on its side of head and tail."""
        twin = np.floor(np.interp(time_s, self._passed_s, self._passed_scans) + 1e-6)
        faulty = np.floor(np.interp(twin, self._twin_scans, self._faulty_scans) + 1e-6)
        return np.minimum(twin, self._last_scans[0]).astype(int), np.minimum(faulty, self._last_scans[1]).astype(int)

    def real_intervals(self, faulty_s: Intervals) -> Intervals:
        twin = np.interp(np.reshape(faulty_s, (-1, 2)) / SCAN_S, self._faulty_scans, self._twin_scans)
        return [(start, end) for start, end in np.interp(twin, self._passed_scans, self._passed_s).tolist()]


def _added(recorded: pd.Series, change: np.ndarray) -> pd.Series:
    """In the recording's own resolution and range, as finer steps or a negative flow would give the fault away."""
    levels = np.unique(recorded.dropna()).astype(float)
    if len(levels) >= _LEAST_LEVELS:
        step = np.diff(levels).min()
        change = step * np.rint(change / step)
    changed = recorded + change
    if str(recorded.name).endswith("_m3h"):
        changed = changed.clip(lower=levels.min(initial=0.0))
    return changed.astype(np.result_type(recorded.dtype, np.float32))


def _changed_facts(mill: Mill, coil: Coil, stand_in: LabelledCoil) -> dict[str, Any]:
    """The furnace record and the set-up answer to some faults too."""
    faulty, twin = (describe_coil(mill, stand_in.slab, each) for each in (stand_in.rolled, stand_in.twin))
    moved = [
        name for name, value in coil.facts.items() if isinstance(value, float) and faulty.get(name) != twin.get(name)
    ]
    return {**coil.facts, **{name: coil.facts[name] + faulty[name] - twin[name] for name in moved}}
