"""True quality against the order, and harm as quality lost compared with a twin."""

from math import ceil

import numpy as np

from millbench.records.arrays import Floats
from millbench.simulator.rolled import STRIP_POSITIONS, RolledCoil
from millbench.simulator.spec import Tolerances

HARMFUL = 0.5  # tolerances lost
LOST_STRIP = 10.0  # tolerances: the most that any piece can lose, and what one that never arrived loses
BODY = (STRIP_POSITIONS > 0.05) & (STRIP_POSITIONS < 0.95)
_WAVES = ("flatness_iu", "quarter_wave_iu", "one_sided_wave_iu")
MEASURES = ("thickness_mm", "fdt_c", "crown_um", *_WAVES)
_WORST_POSITIONS = ceil(0.01 * len(STRIP_POSITIONS))


def signed_errors(coil: RolledCoil, tolerances: Tolerances) -> Floats:
    """``MEASURES`` x strip positions: true value less target, in tolerances. NaN where the strip was lost."""
    true, product = coil.quality, coil.product
    distances = [
        (true["thickness_mm"] - product.thickness_mm) / product.thickness_tolerance_mm,
        (true["fdt_c"] - product.fdt_c) / tolerances.fdt_k,
        (true["crown_um"] - product.crown_um) / tolerances.crown_um,
        *(true[wave] / tolerances.flatness_iu for wave in _WAVES),
    ]
    return np.array(distances)


def errors(coil: RolledCoil, tolerances: Tolerances) -> Floats:
    return np.fmin(np.abs(signed_errors(coil, tolerances)), LOST_STRIP)


def by_quality(by_measure: Floats) -> Floats:
    """Rows for thickness, FDT, crown and flatness. Flatness is the worst of its waves."""
    return np.maximum.reduceat(by_measure, range(len(MEASURES) - len(_WAVES) + 1))


def body_in_tolerance(coil_errors: Floats) -> Floats:
    """For each quality, the share of the body's length. The body leaves out 5 % at each end."""
    shares: Floats = (by_quality(coil_errors)[:, BODY] <= 1.0).mean(axis=1)
    return shares


def harm(coil_errors: Floats, twin_errors: Floats) -> Floats:
    """For each quality, the tolerances that the worst 1 % of the strip lost, at least."""
    lost = np.partition(by_quality(coil_errors - twin_errors), -_WORST_POSITIONS, axis=1)[:, -_WORST_POSITIONS]
    return np.maximum(lost, 0.0)
