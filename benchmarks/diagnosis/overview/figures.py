"""What the overview needs of a coil's recording. It takes no reference, so it does not wait for a diagnosis."""

from math import isfinite, nan
from typing import Any

import numpy as np
import pandas as pd

from millbench.records.coil import Coil
from millbench.records.line import Line
from millbench.records.views.alignment import LOADED_KN

# Each gauge's figure: its channel, the fact that is its target, and the figure's units in one of the channel's.
_GAUGES = {
    "thickness_error_um": ("thickness_mm", "thickness_mm", 1000.0),
    "fdt_error_k": ("fdt_c", "fdt_target_c", 1.0),
    "crown_error_um": ("crown_um", "crown_target_um", 1.0),
    "flatness_iu": ("flatness_iu", None, 1.0),
}


def coil_figures(line: Line, coil: Coil) -> dict[str, Any]:
    """Means over the middle half of the time in which no stand is empty. What is not recorded is left out."""
    stands, signals = range(1, line.stand_count + 1), coil.signals
    forces = signals[signals.columns.intersection([f"f{stand}_force_kn" for stand in stands])].to_numpy(float)
    rolling = np.flatnonzero(~(forces <= LOADED_KN).any(axis=1))
    body = rolling[len(rolling) // 4 : len(rolling) - len(rolling) // 4]

    def mean(channel: str) -> float:
        read = signals[channel].to_numpy(float)[body] if channel in signals else np.zeros(0)
        return float(read.mean()) if len(read := read[np.isfinite(read)]) else nan

    def fact(name: str) -> float:
        return float(pd.to_numeric(coil.facts.get(name, nan), errors="coerce") or nan)

    figures = {
        name: scale * (mean(channel) - (fact(target) if target else 0.0))
        for name, (channel, target, scale) in _GAUGES.items()
    }
    figures["ordered_mm"] = fact("thickness_mm")
    for stand in stands:
        figures[f"f{stand}_force_error_pct"] = 100 * (mean(f"f{stand}_force_kn") / fact(f"f{stand}_setup_force_kn") - 1)
    found: dict[str, Any] = {name: round(value, 2) for name, value in figures.items() if isfinite(value)}
    for name in ("product", "grade", "campaign"):
        if not pd.isna(value := coil.facts.get(name)):
            found[name] = str(value)
    if isinstance(start := coil.facts.get("start"), pd.Timestamp):
        # As the clock read. A start in UTC is from a source that did not know the plant's zone.
        found |= {"clock_s": start.tz_localize(None).timestamp(), "is_utc": start.tzname() == "UTC"}
    return found
