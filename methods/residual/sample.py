"""One sample of a coil, laid out as the relations read it."""

import math

import numpy as np

from millbench.methods.residual.program import DIVIDE, SUBTRACT, Program, Trace
from millbench.methods.residual.readings import by_scan
from millbench.methods.residual.signals import Signal, largest, only
from millbench.methods.residual.stalls import Stalls
from millbench.methods.residual.strip import Strip
from millbench.records.arrays import Floats
from millbench.records.channels import ENTRY_CHANNELS
from millbench.records.coil import Coil
from millbench.records.gaps import SKEW_S
from millbench.records.line import Line
from millbench.records.views.alignment import PYROMETERS
from millbench.records.views.temperature import number_fact

LOOPER_SETTLED_S = 2.5
_GAUGED_S = 0.5  # after the head is due under the exit gauges
Settings = dict[int, float]  # values by cell


class Sample:
    """Every signal has a cell for each stand, or one. What a plant does not record is NaN, and so is a dead sensor.

    In a name, ``{}`` stands for each stand's number.
    """

    def __init__(self, line: Line) -> None:
        self.line, self.trace = line, Trace(line.sample_period_s)
        self.skew_samples = math.ceil(SKEW_S / line.sample_period_s)
        self._recorded = dict(zip(line.channels, Signal.given(self.trace, len(line.channels)), strict=True))
        self.loaded_s, self.travel_m, span_m = (Signal.given(self.trace, line.stand_count) for _ in range(3))
        self.headless, self.breaks, self._unknown = Signal.given(self.trace, 3)
        self._facts: dict[str, Signal] = {}
        self.monitored = np.arange(line.stand_count) >= line.stand_count - 1  # by the monitor AGC; the laws know better

        self.loaded = self.loaded_s.known()
        self.threaded = self.loaded & (self.loaded_s.after() > LOOPER_SETTLED_S)  # the span behind each stand
        # A stand feels the tail leave the one before, whose station may show that late. So go by what is before that.
        entry_c = Signal.joined(*map(self.channel, ENTRY_CHANNELS))
        entering = ~largest((entry_c == 0) & (entry_c.repeats() < self.skew_samples))
        fed = self.threaded.before(1.0) & entering.joined(entering, self.loaded)[: line.stand_count]
        self.steady = (self.loaded_s > LOOPER_SETTLED_S) & fed & self.threaded[:-1].joined(1.0)
        self.at_exit = self.steady[-1] & ((self.travel_m > span_m)[-1].seconds() > _GAUGED_S)
        read = self.channel("f1_force_kn").joined(self.channel("f1_tension_mpa")).known().joined(entry_c == 0)
        self.in_tail = only(largest(read), ~self.loaded[0] & (self.travel_m[-1] > 0)).held() > 0

        self.stalls = Stalls(line, self._recorded, self.loaded, self.steady.joined(self.at_exit))
        for name, dead in zip(self.stalls.channels, self.stalls.lengths > 1, strict=True):
            dark = self._recorded[name] == 0 if name in PYROMETERS else 0.0
            self._recorded[name] = only(~(dead | dark), self._recorded[name])

        self._to_next = only(self.travel_m > span_m, self.travel_m.samples_since(self.travel_m - span_m))
        self._to_exit = self._to_next[-1]
        for to_next in self._to_next[:-1][::-1]:
            self._to_exit = (self._to_exit[0] + to_next.ago(self._to_exit[0])).joined(self._to_exit)

    def names(self, name: str) -> list[str]:
        return [name.format(stand + 1) for stand in range(self.line.stand_count)] if "{}" in name else [name]

    def channel(self, name: str) -> Signal:
        return Signal.joined(*(self._recorded.get(each, self._unknown) for each in self.names(name)))

    def rolling(self, quantity: str) -> Signal:
        """A stand's channel, such as ``force_kn``, while the stand has strip."""
        return only(self.loaded, self.channel(f"f{{}}_{quantity}"))

    def off(self, quantity: str) -> Signal:
        """Each stand's reading less its set-up."""
        return self.channel(f"f{{}}_{quantity}").apply(SUBTRACT, self.fact(f"f{{}}_setup_{quantity}"))

    def share_off(self, quantity: str) -> Signal:
        return self.off(quantity).apply(DIVIDE, self.fact(f"f{{}}_setup_{quantity}"))

    def limits(self, name: str) -> Floats:
        """The least and the most, for each stand."""
        return np.array([self.line.limits.get(each, (-np.inf, np.inf)) for each in self.names(name)]).T

    def fact(self, name: str) -> Signal:
        return Signal.joined(*(self._facts.setdefault(each, Signal.given(self.trace, 1)) for each in self.names(name)))

    def carried(self, values: Signal) -> Signal:
        """What the stand before read when it rolled the piece that is now in each stand."""
        return values.ago(self._to_next).before()

    def delivered(self, values: Signal) -> Signal:
        """What each stand read when it rolled the piece that is now at the exit. A single value is the first's."""
        return values.ago(self._to_exit[: len(values)])

    def start(self, program: Program, coil: Coil, settings: Settings) -> Floats:
        """The program's memory before this coil's first sample."""
        memory = np.append(program.memory, self.trace.memory[len(program.memory) :])
        memory[[each.cells[0] for each in self._facts.values()]] = [number_fact(coil, name) for name in self._facts]
        memory[list(settings)] = list(settings.values())
        return memory

    def run(self, program: Program, coil: Coil, settings: Settings) -> Floats:
        inputs = Strip(self.line, coil).followed(by_scan(coil, self.line))
        return program.run(inputs, self.start(program, coil, settings))


def settings_of(signal: Signal, values: Floats) -> Settings:
    return dict(zip(signal.cells.tolist(), values.tolist(), strict=True))
