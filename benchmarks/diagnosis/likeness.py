"""Whether a coil comes from the same mill, practice and recorder as its references.

A fault can move most forces, speeds and temperatures at once, so their levels do not tell. But it makes no instrument
quieter, leaves most no noisier, and does not change what the loopers hold in most spans.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.part import named, roll_forces
from millbench.benchmarks.diagnosis.watching import LEAST_COILS
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.line import Line
from millbench.records.views.alignment import LOADED_KN

_SET_BY_THE_MILL = re.compile("_command_|_shift_|_flow_")  # these may rest for a whole coil
_HELD = {"_tension_mpa": "tension", "_looper_deg": "looper angle"}
_USUAL = [0.1, 0.9]  # quantiles of the references
_QUIET_FACTOR, _LOUD_FACTOR, _HELD_SHARE = 3.0, 2.0, 0.1
_LEAST_CHANNELS = 3  # fewer may be faults of their own
_LEAST_READINGS = 10


class Likeness:
    def __init__(self, line: Line, healthy: Sequence[Coil]) -> None:
        self._channels = [name for name in line.channels if not _SET_BY_THE_MILL.search(name)]
        self._shows_range = len(healthy) >= LEAST_COILS  # fewer do not show how far products differ
        figures = [self._figures(coil) for coil in healthy]
        self._levels, self._noises = (
            pd.DataFrame([each[kind] for each in figures], columns=self._channels, dtype=float).quantile(_USUAL)
            for kind in ("level", "noise")
        )

    def differences(self, coil: Coil) -> list[str]:
        """In words. There are none if the coil is like its references."""
        figures, found = self._figures(coil), []
        noise = _ratios(figures["noise"], self._noises)
        quiet = noise.between(0, 1 / _QUIET_FACTOR, inclusive="neither")  # none at all is a dead sensor
        if quiet.sum() >= _LEAST_CHANNELS if self._shows_range else _are_many(quiet):
            found.append(f"{named(noise.index[quiet].tolist())} have under a third of their noise")
        if _are_many(loud := noise > _LOUD_FACTOR):
            found.append(f"{loud.sum()} of {len(loud)} channels have over twice their noise")
        for suffix, words in _HELD.items() if self._shows_range else ():
            levels = _ratios(figures["level"].filter(like=suffix), self._levels)
            if _are_many(odd := (levels - 1).abs() > _HELD_SHARE):
                found.append(f"its {words} is over {_HELD_SHARE:.0%} from theirs in {odd.sum()} of {len(odd)} spans")
        return found

    def _figures(self, coil: Coil) -> dict[str, pd.Series]:
        """Medians over the middle half of the time in which no stand is empty."""
        rolling = coil.signals.reindex(columns=self._channels).to_numpy(float)
        rolling = rolling[~(roll_forces(coil).to_numpy() <= LOADED_KN).any(axis=1)]
        body = rolling[len(rolling) // 4 : len(rolling) - len(rolling) // 4]
        figures = {"level": body, "noise": np.abs(np.diff(body, 2, axis=0))}
        return {kind: pd.Series(_medians(each), self._channels) for kind, each in figures.items()}


def _medians(values: Floats) -> Floats:
    """Of each column with enough readings. Sorting puts NaN last, and is far quicker than ``nanmedian``."""
    counts = np.isfinite(values).sum(axis=0)
    ordered = np.sort(np.vstack([values, np.full(values.shape[1], np.nan)]), axis=0)
    middle = np.take_along_axis(ordered, np.array([(counts - 1) // 2, counts // 2]), axis=0).mean(axis=0)
    return np.where(counts >= _LEAST_READINGS, middle, np.nan)


def _ratios(values: pd.Series, usual: pd.DataFrame) -> pd.Series:
    """To the nearest usual value, of those channels that both the coil and the references have."""
    low, high = (row[values.index] for _, row in usual.iterrows())
    return (values / values.clip(low, high))[low > 0].dropna()


def _are_many(flags: pd.Series) -> bool:
    return bool(flags.sum() >= max(_LEAST_CHANNELS, len(flags) / 2))
