"""The transfer bar: from the furnace, through the rougher, to the entry pyrometer."""

from math import cos, pi

import numpy as np

from millbench.simulator.compiled import inlined, plain
from millbench.simulator.physics.heat import air_cooled_c
from millbench.simulator.spec import MillSpec, UpstreamSpec

MEAN_SKID_DIP = 0.375  # of skid_dip over a bar
_SKID_PER_CORE_LAG = 0.5  # a slab that has not soaked through has not evened out its skid marks either


class Bar:
    """Strip is tracked by volume per width, in mm x m from the head, which rolling does not change."""

    thickness_mm: float
    volume: float
    rdt_c: float  # between the skid marks
    skid_depth_k: float
    transfer_s: float
    hardness: float
    descaler_w_mk: float
    neutral_relative_crown: float


def skid_depth_k(upstream: UpstreamSpec, core_lag_k: float) -> float:
    return upstream.skid_depth_k + _SKID_PER_CORE_LAG * core_lag_k


@inlined
def skid_dip(upstream: UpstreamSpec, share_of_length: float) -> float:
    """1 over a skid, and 0 half way between two."""
    return (0.5 - 0.5 * cos(2.0 * pi * upstream.skid_count * share_of_length)) ** 2


@inlined
def exposure_s(upstream: UpstreamSpec, transfer_s: float, from_head_m: float, since_bite_s: float) -> float:
    """The time in open air that cools a piece as much as its wait under the covers. The tail waits longest."""
    waited_s = transfer_s + since_bite_s - from_head_m / upstream.rougher_speed_mps
    return upstream.covered_exposure * max(waited_s, 0.0)


def rdt_for_fet_c(spec: MillSpec, fet_c: float, bar_mm: float, exposed_s: float) -> float:
    """The roughing exit temperature that the table brings down to this entry temperature."""
    candidates_c = fet_c + np.arange(0.0, 600.0)
    return float(np.interp(fet_c, plain(air_cooled_c)(spec.line, candidates_c, bar_mm, exposed_s), candidates_c))  # type: ignore[arg-type]
