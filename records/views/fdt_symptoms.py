"""Whether a coil's measured finishing temperature is off specification, and in what way."""

from math import isfinite

import numpy as np

from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.views.temperature import CURVE_POINTS, HEAD, TAIL, number_fact, strip_curves

SYMPTOMS = (
    *(f"fdt_{part}{side}" for part in ("", "head_", "middle_", "tail_") for side in ("low", "high")),
    "fdt_fluctuating",
)
USUAL_TOLERANCE_K = 15.0  # for a line that states no ``fdt_k``
OFF_SPEC_SHARE = 0.02  # of the length
OVERALL_SHARE = 0.25
_SMOOTHING_POINTS = 5  # one per cent of the length, so that a single noisy reading is no excursion
_LEAST_SWINGS = 4
_PARTS = {"head": HEAD, "middle": slice(HEAD.stop, TAIL.start), "tail": TAIL}


def fdt_errors(line: Line, coil: Coil, fdt_c: Floats | None = None) -> Floats:
    """Smoothed FDT less its target, in tolerances, along the strip. ``fdt_c`` saves working out the curve again."""
    if not isfinite(target_c := number_fact(coil, "fdt_target_c")):
        raise InputError(f"Coil {coil.id!r}: has no fdt_target_c. Add that column to the table of coils.")
    fdt_c = strip_curves(line, coil)["fdt_c"] if fdt_c is None else fdt_c
    padded = np.pad(fdt_c, _SMOOTHING_POINTS // 2, mode="edge")
    smooth_c = np.convolve(padded, np.ones(_SMOOTHING_POINTS) / _SMOOTHING_POINTS, "valid")
    return (smooth_c - target_c) / line.tolerances.get("fdt_k", USUAL_TOLERANCE_K)


def is_off_spec(errors: Floats) -> bool:
    return bool(np.mean(np.abs(errors) > 1) > OFF_SPEC_SHARE)


def fdt_symptoms(errors: Floats) -> list[str]:
    """Those of ``SYMPTOMS`` that a coil shows: at least one if it is off specification, and else none."""
    if not is_off_spec(errors):
        return []
    shown = {"fdt_fluctuating": _swings(errors) >= _LEAST_SWINGS}
    for side, outside in (("low", errors < -1), ("high", errors > 1)):
        shown[f"fdt_{side}"] = bool(outside.mean() > OVERALL_SHARE)
        for name, part in _PARTS.items():
            # An off-spec length that is spread evenly over all parts and both sides still shows in one of them.
            shown[f"fdt_{name}_{side}"] = bool(outside[part].sum() > OFF_SPEC_SHARE * CURVE_POINTS / (2 * len(_PARTS)))
    return [symptom for symptom in SYMPTOMS if shown[symptom]]


def _swings(errors: Floats) -> int:
    """Rises and falls, in turn, of more than one tolerance."""
    swings, rising, lowest, highest = 0, None, errors[0], errors[0]
    for error in errors.tolist():
        lowest, highest = min(lowest, error), max(highest, error)
        rose = rising is not True and error - lowest > 1
        if rose or (rising is not False and highest - error > 1):
            swings, rising, lowest, highest = swings + 1, rose, error, error
    return swings
