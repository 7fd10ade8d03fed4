"""A calibration's charts. They show what its verdict rests on, and are red where that fails."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from millbench.benchmarks.output.blocks import Block, Chart, Heading
from millbench.benchmarks.output.charts import Curve, Limit, Tone, bars, trend
from millbench.scenarios.plant.verdict import FDT_LIMIT_K, FORCE_LIMIT_PCT, MOST_FDT_OFFSET_K, force_ratios, rms

_READINGS = (
    ("force", "Force", "force error, rms over the stands", "%", FORCE_LIMIT_PCT),
    ("fdt", "FDT", "size of the FDT error", "K", FDT_LIMIT_K),
)
_MOST_LIMITS = 5  # that an axis spans, unless a tenth of the coils need more


def error_charts(errors: pd.DataFrame, where: str) -> Iterator[Block]:
    """The limit sets the scale, so that neither the starting mill nor one wild coil can make the others look small."""
    for kind, reading, label, unit, limit in _READINGS:
        sizes = ((errors.filter(like=kind) ** 2).mean(axis="columns") ** 0.5).dropna()
        if sizes.empty:
            continue
        overall = rms(errors, kind)
        top = max(2 * limit, min(sizes.max(), max(_MOST_LIMITS * limit, 2 * sizes.quantile(0.9))))
        places, names = errors.index.get_indexer(sizes.index) + 1, list(map(str, sizes.index))
        caption = (
            f"{reading} {where}: {overall:.1f} {unit} rms, which is {'OVER' if overall > limit else 'within'} "
            f"the limit of {limit:g} {unit}. {(sizes > limit).sum()} of {len(sizes)} coils are over it."
        )
        if wild := (sizes > top).sum():
            caption += f" Those off the scale, up to {sizes.max():.0f} {unit}, are drawn at its top ({wild})."
        chart = trend(
            [Curve(label, places, np.minimum(sizes, top), style="dots", labels=names)],
            "coil, in rolling order",
            f"{label} ({unit})",
            limits=[Limit(f"limit, {limit:g} {unit}", limit)],
            y_range=(0, 1.05 * top),
        )
        chart["xAxis"][0]["minInterval"] = 1
        yield Chart(chart, caption)


def implausible_charts(usual_errors: pd.DataFrame) -> Iterator[Block]:
    """A fit can take up a wrong unit, and then has small errors."""
    ratios, far = force_ratios(usual_errors)
    offsets_k = -usual_errors.filter(like="fdt").median()
    offsets_k = offsets_k[offsets_k.abs() > MOST_FDT_OFFSET_K]
    if len(far) or len(offsets_k):
        yield Heading("Readings that no usual mill gives")
        yield "A fit can take up a wrong unit. So small errors further down do not make this calibration good."
    if len(far):
        stands = {name: name.split("_")[0].upper() for name in ratios.index}
        tones: dict[str, Tone] = {stands[name]: "alarm" for name in far.index}
        chart = bars(list(stands.values()), ratios, "the plant's force over what such passes need", tones)
        chart["xAxis"]["max"] = float(np.ceil(ratios.max()))
        yield Chart(chart, f"A usual mill is near 1. No steel explains {', '.join(tones)}.")
    if len(offsets_k):
        chart = bars(["FDT"], offsets_k, "the plant's FDT less what such passes give (K)", {"FDT": "alarm"})
        yield Chart(chart, f"A usual mill is within {MOST_FDT_OFFSET_K:g} K.")
