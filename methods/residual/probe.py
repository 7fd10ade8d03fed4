"""What coarser rounding does to the relations, found by rounding a healthy coil likewise."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from millbench.methods.residual.readings import values_of
from millbench.methods.residual.relations.relation import Watched
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line

_HARM = 0.3  # of a limit; less may be the probe's own luck
_DECIMALS = np.arange(6)
_SAMPLED_ROWS, _LEAST_CHANGES = 40, 5
# Of a last digit, that single precision may blur. A coil is held to half, lest a slightly smaller value look coarser.
_MOST_SLACK = 0.1


class Probe:
    def __init__(self, line: Line, healthy: Sequence[Coil]) -> None:
        self._line, self.coil = line, healthy[len(healthy) // 2]
        found = (_precision(line, coil, 0, _MOST_SLACK).items() for coil in healthy)
        self._precision = dict(sorted((each for of_coil in found for each in of_coil), reverse=True))  # the coarsest

    def check_rounding(self, coil: Coil, watched: Sequence[Watched], ratios: Callable[[Coil], Floats]) -> None:
        """One coarse channel is a fault of its own, to be judged. Several are the export's doing.

        An export with a fixed count of digits has fewer decimals wherever the values are larger, so both must be fewer.
        """
        found = _precision(self._line, coil, _LEAST_CHANGES, _MOST_SLACK / 2)
        fewer = {name: own[0] for name, own in found.items() if np.less(own, self._precision.get(name, np.inf)).all()}
        if len(fewer) > 1:
            rounded = replace(self.coil, signals=self.coil.signals.round(fewer))
            fine, coarse = (ratios(each).max(axis=0) for each in (self.coil, rounded))
            if (added := np.where(coarse > 1, coarse - fine, 0)).max() > _HARM:
                raise InputError(
                    f"Coil {coil.id!r}: has fewer decimals than the healthy coils, in {next(iter(fewer))} for one. "
                    f'That alone breaks "{watched[int(added.argmax())]}". '
                    "Export it as they were, or learn from coils that are exported like it."
                )


def _precision(line: Line, coil: Coil, least_changes: int, most_slack: float) -> dict[str, tuple[int, float]]:
    """Decimals and significant digits, of the channels that move so often and are coarser than single precision."""
    names, values = line.channels, values_of(coil, line)
    values = values[:: max(1, len(values) // _SAMPLED_ROWS)]
    scaled = np.where(np.isfinite(values), values, 0.0) * 10.0 ** _DECIMALS[:, None, None]
    slack = np.finfo(np.float32).eps * np.abs(scaled)
    fits = (np.abs(scaled - np.rint(scaled)) <= slack).all(axis=1) & (slack.max(axis=1) < most_slack)
    moves = (np.abs(np.diff(values, axis=0)) > 0).sum(axis=0) >= least_changes
    decimals = fits.argmax(axis=0)
    digits = decimals + 1 + np.floor(np.log10(np.abs(values).min(axis=0, where=np.abs(values) > 0, initial=np.inf)))
    return {names[each]: (int(decimals[each]), digits[each]) for each in np.flatnonzero(moves & fits.any(axis=0))}
