"""Healthy production with all its noise, drift, adaptation and control, seen as a plant records it."""

from collections.abc import Sequence

import pandas as pd

from millbench.records.coil import Coil
from millbench.records.views.shape import coil_segments
from millbench.simulator.campaign import plan_campaign
from millbench.simulator.description import describe_coil, describe_line
from millbench.simulator.mill import Mill
from millbench.simulator.noise import stream_key
from millbench.simulator.rolled import RolledCoil
from millbench.simulator.rolling import roll_coil
from millbench.simulator.samples import SCAN_S

_EVERY_NTH_SCAN = 5


class CobbleError(ArithmeticError):
    """The mill lost a strip that it should have rolled."""


def finished(coil: RolledCoil) -> RolledCoil:
    if coil.cobble:
        raise CobbleError(f"a coil of {coil.product.name} cobbled: {coil.cobble}")
    return coil


def healthy_segments(mill: Mill, products: Sequence[str], campaigns: int, coils: int, seed: int) -> pd.DataFrame:
    """The segment table of campaigns of this many coils each, with each coil's mean ``fet_c`` and ``fdt_c``."""
    line, tables = describe_line(mill, products, _EVERY_NTH_SCAN * SCAN_S), []
    for campaign in range(campaigns):
        programme = plan_campaign(mill, products, coils, stream_key(seed, "validation", campaign))
        state = programme.start
        for number, slab in enumerate(programme.slabs):
            rolled = finished(roll_coil(mill, state, slab))
            state, signals = rolled.next_state, rolled.signals(_EVERY_NTH_SCAN)
            table = coil_segments(line, Coil(f"{campaign}-{number}", describe_coil(mill, slab, rolled), signals))
            for pyrometer in ("fet_c", "fdt_c"):
                readings_c = signals[pyrometer].to_numpy()
                table[pyrometer] = readings_c[readings_c > 0.0].mean(dtype=float)
            tables.append(table)
    return pd.concat(tables, ignore_index=True)
