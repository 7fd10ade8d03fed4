"""Numbers that change from sample to sample, their arithmetic, and filters that look only back."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from millbench.methods.residual import program as op
from millbench.methods.residual.program import Cells, Trace
from millbench.records.arrays import Floats

Operand: TypeAlias = "Signal | Floats | float"
LONGEST_TRANSIT_S = 40.0  # from the first stand to the exit
_MOST_STALE = 0.04  # of a lag: for how long the values in its average had been held, on average


class Signal(NDArrayOperatorsMixin):
    """A row of a trace's cells, such as one for each stand. NaN is unknown, and true and false are 1 and 0."""

    def __init__(self, trace: Trace, cells: Cells) -> None:
        self.trace, self.cells = trace, cells

    @classmethod
    def given(cls, trace: Trace, count: int, value: float = np.nan) -> "Signal":
        """New cells, for inputs or for what is set before each coil."""
        return cls(trace, trace.allot([value] * count) + np.arange(count))

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, index: Any) -> "Signal":
        return Signal(self.trace, np.atleast_1d(self.cells[index]))

    def __iter__(self) -> Iterator["Signal"]:
        return map(self.__getitem__, range(len(self)))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> "Signal":
        return _UFUNCS[ufunc](*map(self._signal, operands))

    def apply(self, operation: int, b: Operand = 0.0, c: Operand = 0.0, state: Sequence[float] = (0.0,)) -> "Signal":
        operands = np.column_stack(np.broadcast_arrays(self.cells, self._signal(b).cells, self._signal(c).cells))
        cells = [self.trace.step((operation, x, y, z), state) for x, y, z in operands.tolist()]
        return Signal(self.trace, np.array(cells, np.intp))

    def _signal(self, value: Operand) -> "Signal":
        if isinstance(value, Signal):
            return value
        return Signal(self.trace, np.array([self.trace.constant(float(each)) for each in np.ravel(value)], np.intp))

    def joined(self, *others: Operand) -> "Signal":
        return Signal(self.trace, np.concatenate([self._signal(each).cells for each in (self, *others)]))

    def before(self, first: float = np.nan) -> "Signal":
        """Each stand gets the value of the stand before it."""
        return self._signal(first).joined(self[:-1])

    def after(self, last: float = np.nan) -> "Signal":
        return self[1:].joined(last)

    def at_least(self, floor: Operand) -> "Signal":
        return self.apply(op.MAXIMUM, floor)

    def at_most(self, ceiling: Operand) -> "Signal":
        smaller: Signal = 0 - (0 - self).at_least(0 - ceiling)
        return smaller

    def known(self) -> "Signal":
        return self.apply(op.EQUAL, self)

    def previous(self) -> "Signal":
        return self.apply(op.PREVIOUS, state=(0.0, np.nan))

    def lags(self, count: int) -> list["Signal"]:
        """One sample earlier, two samples earlier, and so on."""
        return [self.previous(), *self.previous().lags(count - 1)] if count else []

    def change(self) -> "Signal":
        return self.apply(op.SUBTRACT, self.previous())

    def held(self) -> "Signal":
        """The last value that was known."""
        return self.apply(op.HOLD, state=(np.nan,))

    def first(self) -> "Signal":
        return only(self.known().summed() == 1, self).held()

    def summed(self) -> "Signal":
        return self.apply(op.SUM)

    def seconds(self) -> "Signal":
        """For how long in all it has been true."""
        return self.summed().apply(op.MULTIPLY_ADD, self.trace.period_s)

    def repeats(self) -> "Signal":
        """How many times in a row the value has come again. NaN neither adds to a run nor ends it."""
        return self.apply(op.REPEATS, state=(0.0, np.nan, 0.0))

    def smoothed(self, lag_s: Operand) -> "Signal":
        """An exponential average, which starts as the plain mean of what it has seen."""
        period_s = self.trace.period_s
        weight = period_s / (lag_s + period_s / 2) if isinstance(lag_s, Signal) else -np.expm1(-period_s / lag_s)
        return self.apply(op.SMOOTH, weight, state=(0.0, 0.0, 0.0))

    def lead(self, lag_s: float) -> "Signal":
        """How far it is ahead of its average: about its rate times the lag.

        After a gap it is unknown until the average has forgotten most of what it missed.
        """
        stale_s = only(self.known(), 0.0, self.held().repeats() * self.trace.period_s)
        return only(stale_s.smoothed(lag_s) < _MOST_STALE * lag_s, self - self.held().smoothed(lag_s))

    def ago(self, samples: "Signal") -> "Signal":
        return self._in_ring(op.RECALL, samples)

    def samples_since(self, value: "Signal") -> "Signal":
        """Since it reached this value. Neither may fall."""
        return self._in_ring(op.SINCE, value)

    def _in_ring(self, operation: int, operand: "Signal") -> "Signal":
        size = 2 ** int(LONGEST_TRANSIT_S / self.trace.period_s).bit_length()
        return self.apply(operation, operand, size, [0.0] * 3 + [np.nan] * size)


_UFUNCS: dict[np.ufunc, Callable[..., Signal]] = {
    np.add: lambda a, b: a.apply(op.MULTIPLY_ADD, 1.0, b),
    np.multiply: lambda a, b: a.apply(op.MULTIPLY_ADD, b),
    np.subtract: lambda a, b: a.apply(op.SUBTRACT, b),
    np.divide: lambda a, b: a.apply(op.DIVIDE, b),
    np.less: lambda a, b: a.apply(op.LESS, b),
    np.greater: lambda a, b: b.apply(op.LESS, a),
    np.equal: lambda a, b: a.apply(op.EQUAL, b),
    np.fmax: lambda a, b: a.apply(op.FMAX, b),
    np.bitwise_and: lambda a, b: a * b,
    np.bitwise_or: lambda a, b: a.apply(op.FMAX, b),
    np.invert: lambda a: 1 - a,
    np.absolute: lambda a: a.apply(op.ABSOLUTE),
    np.log: lambda a: a.apply(op.LOG),
    np.sqrt: lambda a: a.apply(op.SQRT),
    np.cos: lambda a: a.apply(op.COS),
}


def only(where: Signal, values: Operand, otherwise: Operand = np.nan) -> Signal:
    return where.apply(op.WHERE, values, otherwise)


def log(values: Signal) -> Signal:
    """A reading of zero is far too low, not unknown."""
    return values.at_least(1e-3).apply(op.LOG)


def largest(values: Signal) -> Signal:
    """Of those that are known."""
    return values if len(values) == 1 else values[0].apply(op.FMAX, largest(values[1:]))
