"""Whether the strip is off by more than healthy strip is, from estimates that need no exit gauge."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from millbench.methods.residual.readings import Readings, only
from millbench.records.arrays import Floats
from millbench.records.line import StandInfluence

HARMFUL = 0.5  # tolerances
_TOLERANCES = ("thickness_um", "thickness_share", "fdt_k", "crown_um", "flatness_iu")
_SMOOTHED_S = 0.5
_CORRECTED_S = 10.0  # about when the thickness and temperature loops have taken out a lasting error
_BITE_S = 0.5
_WITNESSES = 3


def quality_errors(readings: Readings) -> Floats:
    """Samples x estimates, in tolerances. One for which the line lacks something is NaN."""
    tolerances, ordered_mm = readings.line.tolerances, readings.fact("thickness_mm")
    least_um, share, band_k, band_um, band_iu = (tolerances.get(name) or np.nan for name in _TOLERANCES)
    band_mm = np.fmax(least_um / 1000, share * ordered_mm)
    influence = readings.line.influence.get(str(readings.coil.facts.get("product")), ())
    in_first, at_exit = readings.strip.loaded_s[:, :1] > _BITE_S, readings.steady[:, -1:]
    body, threading = in_first & at_exit, in_first & ~readings.loaded[:, -1:]

    # Steel that has just entered will be off by what the loops cannot take out in time.
    entry_c = readings.fact("setup_fet_c")
    harder = only(in_first, _share_off(readings, "force_kn")[:, :1])
    hotter_k = only(in_first, readings.channel("fet_c") - entry_c)
    # Heat is lost in proportion to the time in the mill.
    lost_k = entry_c - readings.fact("fdt_target_c")
    errors = [
        _uncorrected(readings, harder) * _mm_per_hardness(readings, influence) / band_mm,
        _uncorrected(readings, hotter_k) / band_k,
        only(threading, _share_off(readings, "speed_mps")[:, -1:]) * lost_k / band_k,
        only(body, _thickness_share(readings, influence)) * ordered_mm / band_mm,
        only(at_exit, readings.channel("fdt_c") - readings.fact("fdt_target_c")) / band_k,
        only(body, readings.channel("thickness_mm") - ordered_mm) / band_mm,
        only(body, readings.channel("crown_um") - readings.fact("crown_target_um")) / band_um,
        only(body, readings.channel("flatness_iu")) / band_iu,
    ]
    return readings.memory.smoothed(np.column_stack(errors), _SMOOTHED_S)


def _off(readings: Readings, quantity: str) -> Floats:
    return readings.channel(f"f{{}}_{quantity}") - readings.fact(f"f{{}}_setup_{quantity}")


def _share_off(readings: Readings, quantity: str) -> Floats:
    return _off(readings, quantity) / readings.fact(f"f{{}}_setup_{quantity}")


def _uncorrected(readings: Readings, error: Floats) -> Floats:
    seen = -np.expm1(-readings.strip.loaded_s[:, :1] / _CORRECTED_S)  # the loops start from the set-up
    uncorrected: Floats = error - seen * readings.memory.smoothed(error, _CORRECTED_S)
    return uncorrected


def _mm_per_hardness(readings: Readings, influence: Sequence[StandInfluence]) -> float:
    """At the exit, per share of extra force: each stand stretches, and passes on a part of what it gets."""
    exit_mm = 0.0 if influence else np.nan
    for stand, (gains, force_kn) in enumerate(zip(influence, readings.fact("f{}_setup_force_kn")[0], strict=False), 1):
        exit_mm = exit_mm * gains.coefficients.get(f"f{stand}_entry_thickness_mm", 0.0) + gains.phi_mm_per_kn * force_kn
    return exit_mm


def _thickness_share(readings: Readings, influence: Sequence[StandInfluence]) -> Floats:
    """By the last stand's gaugemeter, as far as mass flow from the stands before bears it out."""
    modulus = np.array([each.modulus_kn_per_mm for each in influence]) if influence else np.nan
    stretch_mm = (_off(readings, "force_kn") + np.nan_to_num(_off(readings, "bending_kn"))) / modulus
    thicker = (_off(readings, "gap_mm") + stretch_mm) / readings.fact("f{}_setup_thickness_mm")
    speed = 1 + _share_off(readings, "speed_mps")
    shares = ((1 + thicker) * speed / only(speed > 0, speed)[:, -1:] - 1)[:, -1 - _WITNESSES :]
    last, others = shares[:, -1:], np.sort(shares[:, :-1] if shares.shape[1] > 1 else shares, axis=1)
    witness = others[:, [others.shape[1] // 2]]
    agreed: Floats = last.clip(np.minimum(witness, 0), np.maximum(witness, 0))
    return agreed


class UsualQuality:
    """For each product, where the estimates lie on healthy coils, and how far the median coil strays from there."""

    def __init__(self, healthy: Mapping[Hashable, Sequence[Floats]]) -> None:
        self._usual = {}
        for product, coils in healthy.items():
            centre = pd.DataFrame(np.concatenate(coils)).mean().to_numpy()
            furthest = pd.DataFrame([np.fmax.reduce(np.abs(errors - centre)) for errors in coils])
            self._usual[product] = centre, furthest.quantile(0.5).to_numpy()
        self.knows_any = any(np.isfinite(centre).any() for centre, _ in self._usual.values())

    def excess(self, product: Hashable, errors: Floats) -> Floats:
        centre, stray = self._usual[product]
        excess: Floats = np.abs(errors - centre) - stray
        return excess
