"""Shape defects from the gauges alone, for a coil that lacks something that the segment table needs."""

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.part import recorded
from millbench.records.channels import SHAPE_GAUGES
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.importing.cutting import SHOWS_STRIP
from millbench.records.line import Line
from millbench.records.views.alignment import align
from millbench.records.views.shape import END_SHARE, SEGMENTS, shape_defects
from millbench.records.views.temperature import number_fact


def gauge_segments(line: Line, coil: Coil) -> tuple[pd.DataFrame, list[str]]:
    """The gauges' means and defects in each segment with a reading, and the gauges that could not be judged."""
    read, target_um = recorded(coil), number_fact(coil, "crown_target_um")
    gauges = [name for name in SHAPE_GAUGES if name in read and (name != "crown_um" or np.isfinite(target_um))]
    if not gauges:
        raise InputError(
            "This coil has no flatness_iu or quarter_wave_iu, nor crown_um with a crown_target_um. Record or map "
            "them, and import again."
        )
    witnesses, force = [name for name in SHOWS_STRIP if name in read], f"f{line.stand_count}_force_kn"
    if not witnesses and force not in read:
        raise InputError(f"Nothing shows when strip was under the gauges. Map {force}, fdt_c or thickness_mm.")
    rows = align(line, Coil(coil.id, coil.facts, coil.signals[read]), [*gauges, *witnesses])
    if force not in read:
        rows = rows[(rows[witnesses] > pd.Series(SHOWS_STRIP)[witnesses]).any(axis=1)]
    along_m = rows["position_m"] - rows["position_m"].min()
    numbers = np.floor((along_m / along_m.max() - END_SHARE) / (1 - 2 * END_SHARE) * SEGMENTS).rename("segment")
    means = rows[gauges].groupby(numbers.where(numbers.between(0, SEGMENTS - 1))).mean().dropna(how="all")
    if not len(means):
        raise InputError("No strip of this coil reached the shape gauges, or they have no readings.")
    means = means.reindex(columns=list(SHAPE_GAUGES)).reset_index()
    means["crown_error_um"] = means["crown_um"] - target_um
    defects = shape_defects(line, *(means[name].to_numpy() for name in ("crown_error_um", *SHAPE_GAUGES[1:])))
    return means.assign(**defects), [name for name in SHAPE_GAUGES if name not in gauges]
