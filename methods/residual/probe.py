"""What a flaw in the recording does to the relations, found by giving a healthy coil the same flaw."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from millbench.methods.residual.readings import values_of
from millbench.records.arrays import Flags, Floats
from millbench.records.coil import Coil
from millbench.records.line import Line

_DECIMALS = np.arange(6)
_SAMPLED_ROWS, _LEAST_CHANGES = 40, 5
# Of a last digit, that single precision may blur. A coil is held to half, lest a slightly smaller value look coarser.
_MOST_SLACK = 0.1


class Probe:
    def __init__(self, line: Line, coil: Coil) -> None:
        self.channels = [name for name in line.channels if name in coil.signals]
        self._line, self.coil = line, replace(coil, signals=coil.signals[["time_s", *self.channels]])
        self._precision = _precision(line, coil, least_changes=0, most_slack=_MOST_SLACK)
        self._readers: dict[str, Flags] = {}

    def readers(self, channels: Sequence[str], residuals: Callable[[Coil], Floats]) -> list[Flags]:
        """For each channel, the columns of `residuals` that change, or are mostly lost, when it is stuck."""
        if new := [name for name in channels if name not in self._readers]:
            signals, usual = self.coil.signals, residuals(self.coil)
            for name in new:
                flawed = residuals(replace(self.coil, signals=signals.assign(**{name: signals[name].median()})))
                lost = np.isfinite(flawed).sum(axis=0) < np.isfinite(usual).sum(axis=0) / 2
                self._readers[name] = lost | (np.abs(flawed - usual) > 0).any(axis=0)
        return [self._readers[name] for name in channels]

    def coarser(self, coil: Coil) -> dict[str, int]:
        """The decimals of those channels that have fewer than the healthy coil's, and fewer digits too.

        An export with a fixed count of digits has fewer decimals wherever the values are larger.
        """
        found = _precision(self._line, coil, _LEAST_CHANGES, _MOST_SLACK / 2)
        return {name: each[0] for name, each in found.items() if np.less(each, self._precision.get(name, np.inf)).all()}

    def rounded(self, decimals: Mapping[str, int]) -> Coil:
        return replace(self.coil, signals=self.coil.signals.round(dict(decimals)))


def _precision(line: Line, coil: Coil, least_changes: int, most_slack: float) -> dict[str, tuple[int, float]]:
    """Decimals and significant digits, of the channels that move so often and are coarser than single precision."""
    names, values = values_of(coil, line)
    values = values[:: max(1, len(values) // _SAMPLED_ROWS)]
    scaled = np.where(np.isfinite(values), values, 0.0) * 10.0 ** _DECIMALS[:, None, None]
    slack = np.finfo(np.float32).eps * np.abs(scaled)
    fits = (np.abs(scaled - np.rint(scaled)) <= slack).all(axis=1) & (slack.max(axis=1) < most_slack)
    moves = (np.abs(np.diff(values, axis=0)) > 0).sum(axis=0) >= least_changes
    decimals = fits.argmax(axis=0)
    digits = decimals + 1 + np.floor(np.log10(np.abs(values).min(axis=0, where=np.abs(values) > 0, initial=np.inf)))
    return {names[each]: (int(decimals[each]), digits[each]) for each in np.flatnonzero(moves & fits.any(axis=0))}
