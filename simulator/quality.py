"""True quality against the order, and harm as quality lost compared with a twin."""

from math import ceil

import numpy as np

from millbench.records.truth import QUALITIES
from millbench.simulator.compiled import Floats
from millbench.simulator.rolled import STRIP_POSITIONS, RolledCoil
from millbench.simulator.spec import Tolerances

HARMFUL = 0.5  # tolerances lost
LOST_STRIP = 10.0  # tolerances: the most that any piece can lose, and what one that never arrived loses
BODY = (STRIP_POSITIONS > 0.05) & (STRIP_POSITIONS < 0.95)
_WORST_POSITIONS = ceil(0.01 * len(STRIP_POSITIONS))


def errors(coil: RolledCoil, tolerances: Tolerances) -> Floats:
    """``QUALITIES`` x strip positions: distance from target, in tolerances. Flatness is the worst of its waves."""
    true, product = coil.quality, coil.product
    waves_iu = np.abs([true["flatness_iu"], true["quarter_wave_iu"], true["one_sided_wave_iu"]]).max(axis=0)
    distances = {
        "thickness": (true["thickness_mm"] - product.thickness_mm) / product.thickness_tolerance_mm,
        "fdt": (true["fdt_c"] - product.fdt_c) / tolerances.fdt_k,
        "crown": (true["crown_um"] - product.crown_um) / tolerances.crown_um,
        "flatness": waves_iu / tolerances.flatness_iu,
    }
    return np.fmin(np.abs([distances[quality] for quality in QUALITIES]), LOST_STRIP)


def body_in_tolerance(coil_errors: Floats) -> Floats:
    """For each quality, the share of the body's length. The body leaves out 5 % at each end."""
    shares: Floats = (coil_errors[:, BODY] <= 1.0).mean(axis=1)
    return shares


def harm(coil_errors: Floats, twin_errors: Floats) -> Floats:
    """For each quality, the tolerances that the worst 1 % of the strip lost, at least."""
    lost = np.partition(coil_errors - twin_errors, -_WORST_POSITIONS, axis=1)[:, -_WORST_POSITIONS]
    return np.maximum(lost, 0.0)
