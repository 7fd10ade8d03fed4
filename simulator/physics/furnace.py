"""A slab heated from both faces by radiation, through three zones."""

from math import ceil

import numpy as np

from millbench.records.arrays import Floats
from millbench.simulator.compiled import entry_kernel
from millbench.simulator.physics.flow_stress import KELVIN
from millbench.simulator.physics.heat import STEFAN_BOLTZMANN
from millbench.simulator.spec import UpstreamSpec

_EMISSIVITY = 0.7
_CONDUCTIVITY_W_MK = 30.0
_HEAT_CAPACITY_J_M3K = 7600.0 * 680.0
_ZONE_SHARES = (0.35, 0.40, 0.25)
_LAYERS = 8  # between the core and a face


@entry_kernel
def _heat_in_zone(nodes_k: Floats, slab_mm: float, zone_k: float, duration_s: float) -> None:
    """Explicit finite differences. Node 0 is the core and the last the surface; both stand for half a layer."""
    layer_m = slab_mm / 2000.0 / _LAYERS
    conductance = _CONDUCTIVITY_W_MK / layer_m
    steps = ceil(duration_s * conductance / (0.25 * _HEAT_CAPACITY_J_M3K * layer_m))
    kelvin_per_flux = duration_s / steps / (_HEAT_CAPACITY_J_M3K * layer_m)
    for _ in range(steps):
        inward = _EMISSIVITY * STEFAN_BOLTZMANN * (zone_k**4 - nodes_k[_LAYERS] ** 4)
        for node in range(_LAYERS, 0, -1):
            onward = conductance * (nodes_k[node] - nodes_k[node - 1])
            nodes_k[node] += (2.0 if node == _LAYERS else 1.0) * kelvin_per_flux * (inward - onward)
            inward = onward
        nodes_k[0] += 2.0 * kelvin_per_flux * inward


def discharge(
    upstream: UpstreamSpec, slab_mm: float, charge_c: float, stay_min: float, offset_k: float = 0.0
) -> tuple[float, float]:
    """The slab's mean temperature, in C, and how far its core lags its surface, in K."""
    nodes_k = np.full(_LAYERS + 1, charge_c + KELVIN)
    zones_c = (upstream.preheating_c, upstream.heating_c, upstream.soaking_c)
    for zone_c, share in zip(zones_c, _ZONE_SHARES, strict=True):
        _heat_in_zone(nodes_k, slab_mm, zone_c + offset_k + KELVIN, 60.0 * stay_min * share)
    core_k, *inner_k, surface_k = nodes_k.tolist()
    return (sum(inner_k) + 0.5 * (core_k + surface_k)) / _LAYERS - KELVIN, surface_k - core_k
