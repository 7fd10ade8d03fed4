"""Table 2 of the causal strip shape paper: the least and the most of each feature on a 2150 mm line."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from millbench.benchmarks.validation.check import Basis, ValueCheck
from millbench.benchmarks.validation.production import healthy_segments
from millbench.simulator.mill import Mill
from millbench.simulator.spec import MillSpec

_KN_PER_TF = 9.80665
# The table's ends are a sample's extremes, which a few further coils of the same plant would pass as well.
_MOST_OUTSIDE_PCT = 1.0
_PRINTED_TO = 0.005
_CAMPAIGNS = 3

# The feature, or a stand's, with its label, its range, and whether the mill file sets it.
_TABLE_2 = {
    "carbon_equivalent_pct": ("carbon equivalent (%)", 0.11, 0.22, Basis.CHOSEN),
    "bar_thickness_mm": ("bar thickness (mm)", 36.8, 79.9, Basis.CHOSEN),
    "rolling_time_s": ("rolling time (s)", 27.0, 88.0, Basis.CHOSEN),
    "ordered_width_mm": ("width (mm)", 1265.0, 2018.0, Basis.CHOSEN),
    "ordered_thickness_mm": ("exit thickness (mm)", 2.5, 24.09, Basis.CHOSEN),
    "shift_mm": ("roll shift (mm)", -141.0, 140.0, Basis.CHOSEN),
    "bending_kn": ("bending force (kN)", 9.3 * _KN_PER_TF, 151.0 * _KN_PER_TF, Basis.CHOSEN),
    "force_kn": ("roll force (kN)", 346.1 * _KN_PER_TF, 3753.6 * _KN_PER_TF, Basis.PREDICTED),
    "speed_mps": ("roll speed (m/s)", 0.7, 12.0, Basis.PREDICTED),
    "gap_mm": ("roll gap (mm)", 2.0, 48.0, Basis.PREDICTED),
    "reduction_mm": ("reduction (mm)", 0.0, 50.2, Basis.CHOSEN),
    "temperature_c": ("rolling temperature (C)", 806.0, 1092.0, Basis.CHOSEN),
}


@dataclass(frozen=True, kw_only=True)
class RangeCheck(ValueCheck):
    """Its value is the percentage of simulated values that lie in the published range."""

    published: tuple[float, float]
    simulated: tuple[float, ...]  # least, quartiles, most


def within_ranges(spec: MillSpec, seed: int) -> Iterator[ValueCheck]:
    """Each campaign has a lot of every product. A stand's feature is pooled over the stands, as in the table."""
    coils = len(spec.products) * spec.production.lot_coils
    segments = healthy_segments(Mill(spec), list(spec.products), _CAMPAIGNS, coils, seed)
    for feature, (label, low, high, basis) in _TABLE_2.items():
        values = segments.filter(regex=rf"^(f\d_)?{feature}$").to_numpy()
        inside = (values >= low - _PRINTED_TO) & (values <= high + _PRINTED_TO)
        least, most = values.min(), values.max()
        covered = max(min(most, high) - max(least, low), 0.0) / (high - low)
        yield RangeCheck(
            label,
            "% in range",
            basis,
            100.0 * inside.mean(),
            100.0,
            _MOST_OUTSIDE_PCT,
            f"{_span(least, most)} covers {100 * covered:.0f} % of {_span(low, high)}",
            published=(low, high),
            simulated=tuple(np.quantile(values, [0.0, 0.25, 0.5, 0.75, 1.0])),
        )


def _span(low: float, high: float) -> str:
    return " to ".join(f"{end:.0f}" if abs(end) >= 100.0 else f"{end:.3g}" for end in (low, high))
