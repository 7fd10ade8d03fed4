"""One bar through the finishing line, as SimPy processes on a clock of whole scans. The kernel runs in between."""

from collections.abc import Generator, Sequence

import simpy

from millbench.simulator.compiled import columns
from millbench.simulator.faults import Fault
from millbench.simulator.kernel.advance import advance
from millbench.simulator.kernel.records import Cobble, Plant
from millbench.simulator.samples import SCAN_S, scans

Process = Generator[simpy.Event, None, None]

_IMPACT_DROP = 0.015  # share of its speed that a drive loses when the head strikes
_SPEED_UP_DELAY_S = 1.0


class FinishingLine:
    """After ``run``, ``head_scans`` and ``tail_scans`` say when each station had strip; the last is the gauges."""

    def __init__(self, plant: Plant, faults: Sequence[Fault], noise_key: int, substeps: int) -> None:
        self._plant, self._substeps, self._env = plant, substeps, simpy.Environment()
        self._stations, self._stands = columns(plant.stations), columns(plant.stands)
        count = len(plant.stations)
        self._head_arrives = [self._env.event() for _ in range(count)]
        self._tail_leaves = [self._env.event() for _ in range(count)]
        self.head_scans: list[int] = []
        self.tail_scans: list[int] = []
        for index, fault in enumerate(faults):
            self._env.process(self._fault(index, fault, noise_key))
        for index in range(count):
            self._env.process(self._station(index))
        for index in range(count - 1):
            self._env.process(self._stand(index))
        self._env.process(self._speed_up())

    def run(self) -> int:
        """Roll until the tail has passed the gauges, or the strip is lost. Returns the number of scans."""
        self._stations["head_arrived"][0] = True
        self._env.run(self._env.process(self._roll()))
        return int(self._env.now)

    def _roll(self) -> Process:
        env, plant, last_scan = self._env, self._plant, len(self._plant.readings)
        while not plant.master.cobble and not self._tail_leaves[-1].triggered:
            self._announce(self._head_arrives, "head_arrived", self.head_scans)
            self._announce(self._tail_leaves, "tail_left", self.tail_scans)
            while env.peek() == env.now:  # whatever is due at this scan comes before it is run
                yield env.timeout(0)
            if self._tail_leaves[-1].triggered:
                return
            reached = advance(plant, int(env.now), int(min(env.peek(), last_scan)), self._substeps)
            yield env.timeout(reached - env.now)
            if reached == last_scan:
                plant.master.cobble = plant.master.cobble or Cobble.STALL

    def _announce(self, events: list[simpy.Event], mark: str, times: list[int]) -> None:
        """Strip ends meet the stations in order."""
        while len(times) < len(events) and self._stations[mark][len(times)]:
            events[len(times)].succeed()
            times.append(int(self._env.now))

    def _station(self, index: int) -> Process:
        yield self._head_arrives[index]
        self._stations["loaded"][index] = True
        yield self._tail_leaves[index]
        self._stations["loaded"][index] = False

    def _stand(self, index: int) -> Process:
        stands = self._stands
        yield self._head_arrives[index]
        stands["speed_mps"][index] *= 1.0 - _IMPACT_DROP
        yield self._env.timeout(scans(self._plant.control.lock_on_s))
        sample = columns(self._plant.stand_samples)[int(self._env.now) - 1, index]
        # Relative AGC holds the thickness that the head happens to have, and absolute AGC the set-up's.
        aim = columns(self._plant.passes)[index] if self._plant.control.absolute_agc else sample
        stands["locked_force_kn"][index], stands["locked_speed_mps"][index] = aim["force_kn"], aim["speed_mps"]
        stands["locked_entry_mm"][index] = sample["entry_thickness_mm"]
        stands["locked"][index] = True
        yield self._tail_leaves[index]
        stands["locked"][index], stands["force_kn"][index] = False, 0.0

    def _speed_up(self) -> Process:
        """From when the head is safely out until the tail leaves the first stand. Then the mill slows for it."""
        yield self._head_arrives[-1]
        yield self._env.timeout(scans(_SPEED_UP_DELAY_S))
        self._plant.master.speeding_up = True
        yield self._tail_leaves[0]
        self._plant.master.speeding_up, self._plant.master.slowing = False, True

    def _fault(self, index: int, fault: Fault, noise_key: int) -> Process:
        onset = scans(fault.onset_s or 0.0)
        yield self._env.timeout(onset)
        from_onset = self._plant.levels[index, onset:]
        if len(from_onset):
            from_onset[:] = fault.strengths(len(from_onset), SCAN_S, noise_key)
