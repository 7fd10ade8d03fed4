"""How a healthy mill wanders from coil to coil. It moves the same injection points as faults do, only less."""

import numpy as np

from millbench.records.arrays import Floats
from millbench.simulator.condition import Condition
from millbench.simulator.mill import Mill
from millbench.simulator.noise import stream_key

_FRESH, _FURNACE, _SLOW = 0.0, 0.9, 0.98  # correlation from one coil to the next
_WITH_ROLLS = None  # constant until the next roll change

# Injection point: the mill file's standard deviation for it, and its memory.
_SOURCES = {
    "furnace_k": ("furnace_k", _FURNACE),
    "hardness": ("hardness", _FRESH),
    "bar_thickness_mm": ("bar_mm", _FRESH),
    "bar_wedge_mm": ("bar_wedge_mm", _FRESH),
    "friction": ("friction", _FURNACE),
    "ground_crown_um": ("ground_crown_um", _WITH_ROLLS),
    "gap_zero_mm": ("gap_zero_mm", _WITH_ROLLS),
    "load_cell_gain": ("load_cell_drift", _SLOW),
    "xray_gain": ("xray_drift", _SLOW),
    "fet_bias_k": ("pyrometer_drift_k", _SLOW),
    "fdt_bias_k": ("pyrometer_drift_k", _SLOW),
    "crown_bias_um": ("crown_gauge_drift_um", _SLOW),
}


def clipped_normals(key: int, *shape: int) -> Floats:
    """Anything beyond three standard deviations would not be called healthy."""
    return np.clip(np.random.default_rng(key).standard_normal(shape), -3.0, 3.0)


def healthy_drift(mill: Mill, coils_on_rolls: np.ndarray, key: int) -> Floats:
    """Coils x the values of a condition."""
    condition, coil_count = Condition(mill.stand_count), len(coils_on_rolls)
    values = np.zeros((coil_count, len(condition.values)))
    for point, (spread, memory) in _SOURCES.items():
        places = condition.places(point, None)
        draws = clipped_normals(stream_key(key, point), coil_count, len(places))
        for coil in range(1, coil_count):
            kept = float(coils_on_rolls[coil] > 0) if memory is _WITH_ROLLS else memory
            draws[coil] = kept * draws[coil - 1] + np.sqrt(1.0 - kept**2) * draws[coil]
        values[:, places] = getattr(mill.spec.variation, spread) * draws
    return values
