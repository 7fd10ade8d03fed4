"""What a flaw in the recording does to the relations, found by giving a healthy coil the same flaw."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from millbench.methods.residual.readings import values_of
from millbench.records.arrays import Flags, Floats
from millbench.records.coil import Coil
from millbench.records.line import Line

_DECIMALS = np.arange(6)
_SAMPLED_ROWS, _LEAST_CHANGES = 40, 5


class Probe:
    def __init__(self, line: Line, coil: Coil) -> None:
        self.channels = [name for name in line.channels if name in coil.signals]
        self._line, self.coil = line, replace(coil, signals=coil.signals[["time_s", *self.channels]])
        self._decimals = _decimals(line, coil)
        self._readers: dict[str, Flags] = {}

    def readers(self, channel: str, residuals: Callable[[Coil], Floats]) -> Flags:
        """The columns of `residuals` that change, or are mostly lost, when this channel is stuck."""
        if channel not in self._readers:
            signals = self.coil.signals
            stuck = replace(self.coil, signals=signals.assign(**{channel: signals[channel].median()}))
            usual, flawed = residuals(self.coil), residuals(stuck)
            lost = np.isfinite(flawed).sum(axis=0) < np.isfinite(usual).sum(axis=0) / 2
            self._readers[channel] = lost | (np.abs(flawed - usual) > 0).any(axis=0)
        return self._readers[channel]

    def coarser(self, coil: Coil) -> dict[str, int]:
        """The decimals of those channels that have fewer than the healthy coil's."""
        found = _decimals(self._line, coil)
        return {name: own for name, own in found.items() if own < self._decimals.get(name, np.inf)}

    def rounded(self, decimals: Mapping[str, int]) -> Coil:
        return replace(self.coil, signals=self.coil.signals.round(dict(decimals)))


def _decimals(line: Line, coil: Coil) -> dict[str, int]:
    """Of the channels that move, and are rounded to fewer than single precision would show."""
    names, values = values_of(coil, line)
    values = values[:: max(1, len(values) // _SAMPLED_ROWS)]
    scaled = np.where(np.isfinite(values), values, 0.0) * 10.0 ** _DECIMALS[:, None, None]
    slack = np.finfo(np.float32).eps * np.abs(scaled)
    fits = (np.abs(scaled - np.rint(scaled)) <= slack).all(axis=1) & (slack.max(axis=1) < 0.1)
    moves = (np.diff(scaled[0], axis=0) != 0).sum(axis=0) >= _LEAST_CHANGES
    return {names[column]: int(fits[:, column].argmax()) for column in np.flatnonzero(moves & fits.any(axis=0))}
