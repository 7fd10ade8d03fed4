"""Table 5 of the weighted KPLS paper: the means of one product on a 1580 mm line."""

from collections.abc import Iterator, Sequence

import pandas as pd

from millbench.benchmarks.validation.check import Basis, ValueCheck
from millbench.benchmarks.validation.production import healthy_segments
from millbench.simulator.mill import Mill
from millbench.simulator.spec import MillSpec

PRODUCT = "q345b-3.00x866"
FORCES_KN = (24130.0, 24870.0, 22130.0, 14370.0, 11450.0, 9190.0, 7600.0)
SPEEDS_MPS = (1.20, 2.10, 3.53, 5.22, 6.88, 8.30, 9.32)
FET_C, FDT_C = 980.0, 880.0
TABLE_2_MM = (20.10, 11.90, 7.15, 5.30, 3.79, 3.35, 3.00)
FORCE, SPEED = "roll force (kN)", "roll speed (m/s)"

_SPEED_SHARE, _TEMPERATURE_K = 0.08, 10.0
_CAMPAIGNS, _COILS = 4, 6


def on_own_schedule(spec: MillSpec, seed: int) -> Iterator[ValueCheck]:
    segments = healthy_segments(Mill(spec), [PRODUCT], _CAMPAIGNS, _COILS, seed)
    yield from _by_stand(FORCE, segments, "force_kn", FORCES_KN, 0.15, [Basis.FITTED] * 7)
    yield from _by_stand(SPEED, segments, "speed_mps", SPEEDS_MPS, _SPEED_SHARE, [Basis.CHOSEN] * 6 + [Basis.FITTED])
    yield ValueCheck("temperature (C)", "entry", Basis.CHOSEN, segments["fet_c"].mean(), FET_C, _TEMPERATURE_K)
    yield ValueCheck("temperature (C)", "exit", Basis.FITTED, segments["fdt_c"].mean(), FDT_C, _TEMPERATURE_K)


def on_table_2_schedule(spec: MillSpec, seed: int) -> Iterator[ValueCheck]:
    """The last stand's speed follows from the fitted spray level. The others follow from it by mass flow and slip."""
    product = spec.products[PRODUCT].model_copy(update={"schedule_mm": TABLE_2_MM})
    mill = Mill(spec.model_copy(update={"products": {PRODUCT: product}}))
    segments = healthy_segments(mill, [PRODUCT], _CAMPAIGNS, _COILS, seed)
    yield from _by_stand(FORCE, segments, "force_kn", FORCES_KN, 0.25, [Basis.FITTED] * 7)
    yield from _by_stand(SPEED, segments, "speed_mps", SPEEDS_MPS, _SPEED_SHARE, [Basis.PREDICTED] * 6 + [Basis.FITTED])


def _by_stand(
    quantity: str, segments: pd.DataFrame, channel: str, published: Sequence[float], share: float, bases: list[Basis]
) -> Iterator[ValueCheck]:
    for stand, (outside, basis) in enumerate(zip(published, bases, strict=True), start=1):
        mean = segments[f"f{stand}_{channel}"].mean()
        yield ValueCheck(
            quantity, f"F{stand}", basis, mean, outside, share * outside, f"{100 * (mean / outside - 1):+.1f} %"
        )
