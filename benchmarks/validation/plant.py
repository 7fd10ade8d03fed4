"""Holding a mill to a plant's own coils, and writing down how far off it is."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from millbench.benchmarks.output.folder import check_out_folder, staged_out_folder
from millbench.benchmarks.validation.plant_plots import channels_by_kind, plot_coil, plot_errors
from millbench.scenarios.plant.replay import MOST_SHOWN, Replay, ShownCoil, replay
from millbench.scenarios.plant.summaries import NOISE, SPREAD

_ERRORS, _ERROR_PLOT = "validation.json", "errors.png"
_COIL_PLOTS = tuple(f"coil-{number}.png" for number in range(1, MOST_SHOWN + 1))
_FILES = (_ERRORS, _ERROR_PLOT, *_COIL_PLOTS)


def validate_on_plant(data: str | Path, mill: str | Path | None, out: Path, seed: int) -> Replay:
    check_out_folder(out, _FILES)
    found = replay(data, mill, seed)
    with staged_out_folder(out, _FILES) as staged:
        (staged / _ERRORS).write_text(json.dumps(_content(found), indent=1, allow_nan=False) + "\n", encoding="utf-8")
        plot_errors(found).savefig(staged / _ERROR_PLOT)
        for name, shown in zip(_COIL_PLOTS, found.shown, strict=False):
            plot_coil(found.mill, shown).savefig(staged / name)
    return found


def written(found: Replay) -> tuple[str, ...]:
    return _ERRORS, _ERROR_PLOT, *_COIL_PLOTS[: len(found.shown)]


def remarks(found: Replay) -> Iterator[str]:
    """What the errors do not say by themselves."""
    if count := int(found.stand_ins.sum()):
        yield (
            f"{found.mill} does not know the grade of {count} of {len(found.stand_ins)} coils, and took its plain or "
            "median steel. An error that all stands share may be the grade's. calibrate fits it."
        )
    if found.planned:
        yield f"Not measured, so set-up values or targets stood in: {', '.join(found.planned)}."
    if found.assumed:
        yield f"Not given, so taken from {found.mill}: {', '.join(found.assumed)}."
    for reason, count in found.left_out.items():
        yield f"Left out: coils that {reason} ({count})."
    for shown in found.shown:
        if shown.simulated is None:
            yield f"Coil {shown.real.id} has no simulated coil beside it: {shown.why_not_simulated}"


def _number(value: float) -> float | None:
    return float(f"{value:.6g}") if np.isfinite(value) else None


def _content(found: Replay) -> dict[str, Any]:
    rms_pct = found.force_rms_pct
    coils = [
        {
            "coil": coil,
            "force_error_pct": list(map(_number, errors_pct)),
            "force_rms_pct": _number(rms_pct[coil]),
            "fdt_error_k": _number(found.fdt_error_k[coil]),
            "crown_error_um": _number(found.crown_error_um[coil]),
            "grade_known": not found.stand_ins[coil],
        }
        for coil, errors_pct in zip(rms_pct.index, found.force_error_pct.to_numpy(), strict=True)
    ]
    shown = [
        {"coil": each.real.id, "plot": name, "channels": _likeness(each)}
        for name, each in zip(_COIL_PLOTS, found.shown, strict=False)
    ]
    return {"format": 1, "mill": found.mill, "coils": coils, "shown": shown, "remarks": list(remarks(found))}


def _likeness(shown: ShownCoil) -> dict[str, Any]:
    """For each kind of channel, the median over the stands of its level, spread and noise in the body."""

    def medians(summary: pd.Series, channels: list[str]) -> dict[str, float | None]:
        by_figure = {"level": "", "spread": SPREAD, "noise": NOISE}
        return {
            figure: _number(summary.reindex([name + suffix for name in channels]).astype(float).quantile(0.5))
            for figure, suffix in by_figure.items()
        }

    return {
        kind: {str(source): medians(summary, channels) for source, summary in shown.summaries.iterrows()}
        for kind, channels in channels_by_kind(shown.real).items()
    }
