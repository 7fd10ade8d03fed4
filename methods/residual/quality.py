"""Whether the strip is off by more than healthy strip is, from estimates that need no exit gauge."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from millbench.methods.residual.sample import Sample, Settings, settings_of
from millbench.methods.residual.signals import Signal, largest, only
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.views.temperature import number_fact

_HARMFUL = 0.5  # tolerances
_TOLERANCES = ("thickness_um", "thickness_share", "fdt_k", "crown_um", "flatness_iu")
_SMOOTHED_S = 0.5
_CORRECTED_S = 10.0  # about when the thickness and temperature loops have taken out a lasting error
_BITE_S = 0.5


class Quality:
    """`errors` are in tolerances, and NaN where the line lacks something. `harmed` is true once one has gone far."""

    def __init__(self, sample: Sample) -> None:
        self._line, trace = sample.line, sample.trace
        self._gains = Signal.given(trace, 1 + sample.line.stand_count)
        self.errors = _errors(sample, self._gains[0], self._gains[1:])
        self._usual = Signal.given(trace, 2 * len(self.errors))
        excess = largest(abs(self.errors - self._usual[: len(self.errors)]) - self._usual[len(self.errors) :])
        # What a sensor read while it died is no harm.
        died = largest((sample.stalls.lengths > 1).change()) > 0
        self.harmed = only(died | (excess > _HARMFUL), ~died).held() > 0

    def gains(self, coil: Coil) -> Settings:
        """The exit thickness per share of extra force, as each stand stretches and passes on a part; and the moduli."""
        influence = self._line.influence.get(str(coil.facts.get("product")), ())
        gains = np.full(len(self._gains), np.nan)
        for stand, each in enumerate(influence[: self._line.stand_count], 1):
            passed_mm = gains[0] * each.coefficients.get(f"f{stand}_entry_thickness_mm", 0.0) if stand > 1 else 0.0
            gains[0] = passed_mm + each.phi_mm_per_kn * number_fact(coil, f"f{stand}_setup_force_kn")
            gains[stand] = each.modulus_kn_per_mm
        return settings_of(self._gains, gains)

    def usual(self, healthy: Sequence[Floats]) -> Settings:
        """From a product's errors by coil: where they lie, and how far the median coil strays from there."""
        centre = pd.DataFrame([pd.DataFrame(errors).mean() for errors in healthy]).median().to_numpy()
        furthest = pd.DataFrame([np.fmax.reduce(np.abs(errors - centre)) for errors in healthy])
        return settings_of(self._usual, np.append(centre, furthest.quantile(0.5)))


def _errors(sample: Sample, mm_per_hardness: Signal, modulus: Signal) -> Signal:
    ordered_mm = sample.fact("thickness_mm")
    least_um, share, band_k, band_um, band_iu = (sample.line.tolerances.get(name) or np.nan for name in _TOLERANCES)
    band_mm = np.fmax(least_um / 1000, share * ordered_mm)
    in_first, at_exit = sample.loaded_s[0] > _BITE_S, sample.at_exit
    body, threading = in_first & at_exit, in_first & ~sample.loaded[-1]

    # Steel that has just entered will be off by what the loops cannot take out in time.
    entry_c = sample.fact("setup_fet_c")
    harder, hotter_k = only(in_first, sample.share_off("force_kn")[0].joined(sample.channel("fet_c") - entry_c))
    # Heat is lost in proportion to the time in the mill.
    lost_k = entry_c - sample.fact("fdt_target_c")
    errors = Signal.joined(
        _uncorrected(sample, harder) * mm_per_hardness / band_mm,
        _uncorrected(sample, hotter_k) / band_k,
        only(threading, sample.share_off("speed_mps")[-1]) * lost_k / band_k,
        only(body, _thickness_share(sample, modulus)) * ordered_mm / band_mm,
        only(at_exit, sample.channel("fdt_c") - sample.fact("fdt_target_c")) / band_k,
        only(body, sample.channel("thickness_mm") - ordered_mm) / band_mm,
        only(body, sample.channel("crown_um") - sample.fact("crown_target_um")) / band_um,
        only(body, sample.channel("flatness_iu")) / band_iu,
    )
    return errors.smoothed(_SMOOTHED_S)


def _uncorrected(sample: Sample, error: Signal) -> Signal:
    seen = sample.loaded_s[0] / (sample.loaded_s[0] + _CORRECTED_S / 2)  # the loops start from the set-up
    left: Signal = error - seen * error.smoothed(_CORRECTED_S)
    return left


def _thickness_share(sample: Sample, modulus: Signal) -> Signal:
    """By the last stand's gaugemeter, as far as mass flow from most of the three stands before bears it out."""
    bending = sample.off("bending_kn")
    stretch_mm = (sample.off("force_kn") + only(bending.known(), bending, 0.0)) / modulus
    thicker = (sample.off("gap_mm") + stretch_mm) / sample.fact("f{}_setup_thickness_mm")
    speed = 1 + sample.share_off("speed_mps")
    last, *others = ((1 + thicker) * speed / speed[-1] - 1)[np.arange(-1, -5, -1).clip(-len(speed))]
    witness = _clipped(others[0], others[1], others[2])
    return _clipped(last, witness, 0 * last)


def _clipped(value: Signal, one_end: Signal, other_end: Signal) -> Signal:
    """Which is also the median of the three."""
    return value.at_most(one_end.at_least(other_end)).at_least(one_end.at_most(other_end))
