"""The segment table of the causal strip shape paper: its Table 2's features (54 on seven stands) and five defects.

A coil's body, which leaves out 5 % of the strip at each end, is cut into segments of equal mass. A row holds the mean
of each channel while that segment was passing it. Defects are judged on the gauges' means, as a plant would judge
them, so a biased gauge gives wrong labels.

Width and exit thickness are the ordered ones, and so causes: measured, they would be effects of the stands that they
also act on. Rolling time is the whole coil's, in the first stand. Forces are in kN, where the paper has tonnes.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from millbench.records.arrays import Flags, Floats
from millbench.records.channels import SHAPE_GAUGES
from millbench.records.coil import Coil
from millbench.records.data_set import COILS_FILE, DataSet
from millbench.records.errors import InputError
from millbench.records.gaps import held
from millbench.records.line import Line
from millbench.records.views.alignment import LOADED_KN, Tracking, place_of
from millbench.records.views.stale_forces import mended_loads

SEGMENTS = 20
END_SHARE = 0.05
DEFECTS = ("crown_deviation", "centre_wave", "edge_wave", "quarter_wave", "coupled_wave")
STAND_QUANTITIES = ("shift_mm", "bending_kn", "force_kn", "speed_mps", "gap_mm", "reduction_mm", "temperature_c")

_PAPER_TOLERANCES = {"crown_um": 20.0, "flatness_iu": 10.0}
SEGMENT_FACTS = ("carbon_equivalent_pct", "width_mm", "thickness_mm", "crown_target_um")
_SHAPE = ("crown_error_um", *SHAPE_GAUGES[1:])


def feature_stages(line: Line) -> dict[str, str | None]:
    """Each feature, in the paper's order, with its stage: ``entry``, then ``f1`` and on. Rolling time has none."""
    of_coil = {
        "carbon_equivalent_pct": "entry",
        "bar_thickness_mm": "entry",
        "rolling_time_s": None,
        "ordered_width_mm": "entry",
        "ordered_thickness_mm": "entry",
    }
    stands = [f"f{number}" for number in range(1, line.stand_count + 1)]
    return of_coil | {f"{stand}_{quantity}": stand for quantity in STAND_QUANTITIES for stand in stands}


def shape_defects(
    line: Line, crown_error_um: ArrayLike, flatness_iu: ArrayLike, quarter_wave_iu: ArrayLike
) -> dict[str, Flags]:
    """Each of ``DEFECTS``, and ``defective`` for any. The tolerances are the line's, or else 20 um and 10 I-units."""
    tolerances = _PAPER_TOLERANCES | line.tolerances
    wave_iu = tolerances["flatness_iu"]
    found = (
        np.abs(crown_error_um) > tolerances["crown_um"],
        np.less(flatness_iu, -wave_iu),
        np.greater(flatness_iu, wave_iu),
        np.greater(quarter_wave_iu, wave_iu),
        np.less(quarter_wave_iu, -wave_iu),  # edges and centre long at once
    )
    return dict(zip(DEFECTS, found, strict=True)) | {"defective": np.any(found, axis=0)}


def coil_segments(line: Line, coil: Coil, segments: int = SEGMENTS) -> pd.DataFrame:
    """A row for each of one coil's segments that the shape gauges read. A cobble may leave none.

    Columns: ``coil``, ``campaign``, ``segment`` (from 0), ``complete``, ``position_m``; the features of
    ``feature_stages``; ``crown_error_um``, ``flatness_iu``, ``quarter_wave_iu``; ``DEFECTS`` and ``defective``.

    ``position_m`` is the segment's middle, from the head of the finished strip, by the last stand's roll speed.
    ``complete`` is false if the recording ends before the strip does, as in a cobble. The segments then divide what
    the first stand had rolled, and the rolling time is as far as it got. A feature that was never read is NaN.
    """
    return _table(line, [_cut(line, coil, segments)])


def segment_table(data: DataSet, coil_ids: Iterable[str] | None = None, segments: int = SEGMENTS) -> pd.DataFrame:
    """``coil_segments`` of these coils, or of all. Only a few coils' signals are in memory at a time."""
    cuts = []
    for coil in data.read(coil_ids):
        try:
            cuts.append(_cut(data.line, coil, segments))
        except InputError as error:
            raise InputError(f"{data.folder}: {error}") from None
    if not any(len(cut.numbers) for cut in cuts):
        raise InputError(
            f"{data.folder}: no strip of these coils reached the shape gauges. Choose other coils, or check that "
            f"the gauges have readings and that forces are in kN: a stand counts as loaded above {LOADED_KN:g} kN."
        )
    return _table(data.line, cuts)


@dataclass(frozen=True)
class _Cut:
    coil_id: str
    campaign: object
    complete: bool
    numbers: NDArray[np.intp]
    values: Floats  # segments x (position, features, shape)


def _cut(line: Line, coil: Coil, segments: int) -> _Cut:
    if segments < 1:
        raise InputError(f"A coil cannot be cut into {segments} segments. Ask for 1 or more.")
    channels = list(segment_channels(line))
    _check(line, coil, channels)
    tracking = Tracking(line, coil)
    if loads := mended_loads(line, tracking):
        tracking = Tracking(line, coil, loads)
    fed = tracking.rows({"f1_force_kn": 1})
    rows = tracking.rows({channel: place_of(line, channel) for channel in channels})
    if len(fed.arrival) < 2 or len(rows.arrival) < 2:
        nothing = np.empty((0, len(_value_columns(line))))
        return _Cut(coil.id, coil.facts.get("campaign"), False, np.empty(0, np.intp), nothing)

    edges_m = fed.position_m[-1] * np.linspace(END_SHARE, 1.0 - END_SHARE, segments + 1)
    edges = np.searchsorted(rows.position_m, edges_m)
    mean = dict(zip(channels, _means(rows.values, edges).T, strict=True))
    speed_mps = held(rows.values[:, channels.index(f"f{line.stand_count}_speed_mps")], 0.0)
    delivered_m = np.cumsum(speed_mps * np.gradient(tracking.time_s[rows.arrival]))

    entering_mm = [mean[f"f{stand}_entry_thickness_mm"] for stand in range(1, line.stand_count + 1)]
    drafts_mm = -np.diff([*entering_mm, mean["thickness_mm"]], axis=0)
    found = mean | {f"f{stand}_reduction_mm": draft_mm for stand, draft_mm in enumerate(drafts_mm, start=1)}
    found |= {
        "position_m": np.interp((edges_m[:-1] + edges_m[1:]) / 2.0, rows.position_m, delivered_m),
        "carbon_equivalent_pct": coil.facts["carbon_equivalent_pct"],
        "bar_thickness_mm": entering_mm[0],
        "rolling_time_s": np.ptp(tracking.time_s[fed.arrival]) + line.sample_period_s,
        "ordered_width_mm": coil.facts["width_mm"],
        "ordered_thickness_mm": coil.facts["thickness_mm"],
        "crown_error_um": mean["crown_um"] - coil.facts["crown_target_um"],
    }
    values = np.empty((segments, len(names := _value_columns(line))))
    for column, name in enumerate(names):
        values[:, column] = found[name]

    # A segment with no reading has no label, and must not pass for a sound one.
    numbers = np.flatnonzero(np.isfinite([mean[gauge] for gauge in SHAPE_GAUGES]).all(axis=0))
    next_sample_m = 2.0 * rows.position_m[-1] - rows.position_m[-2]
    complete = fed.arrival[-1] < len(tracking.time_s) - 1 and next_sample_m >= edges_m[-1]
    return _Cut(coil.id, coil.facts.get("campaign"), bool(complete), numbers, values[numbers])


def segment_channels(line: Line) -> Iterator[str]:
    for stand in range(1, line.stand_count + 1):
        for quantity in STAND_QUANTITIES:
            yield f"f{stand}_{'entry_thickness_mm' if quantity == 'reduction_mm' else quantity}"
    yield from ("thickness_mm", *SHAPE_GAUGES)


def _value_columns(line: Line) -> list[str]:
    return ["position_m", *feature_stages(line), *_SHAPE]


def _check(line: Line, coil: Coil, channels: list[str]) -> None:
    if not line.stand_count:
        raise InputError(
            f"The line {line.name!r} has no stands, so it has no strip segments. Use a rolling mill's data."
        )
    if missing := [channel for channel in channels if channel not in coil.signals.columns]:
        raise InputError(
            f"Coil {coil.id!r}: the segment table needs the channels {', '.join(missing)}. Add them to the signals."
        )
    for fact in SEGMENT_FACTS:
        if not (isinstance(value := coil.facts.get(fact), Real) and math.isfinite(value)):
            raise InputError(f"Coil {coil.id!r}: the segment table needs a number for {fact}. Add it to {COILS_FILE}.")


def _means(values: Floats, edges: NDArray[np.intp]) -> Floats:
    """Of the finite values in the rows from each edge to the next."""
    means = np.full((len(edges) - 1, values.shape[1]), np.nan)
    filled = np.flatnonzero(np.diff(edges))
    body = values[: edges[-1]]
    read = np.isfinite(body)
    sums = np.add.reduceat(np.where(read, body, 0.0), edges[filled])
    counts = np.add.reduceat(read, edges[filled], dtype=np.int32)
    means[filled] = sums / np.where(counts, counts, np.nan)
    return means


def _table(line: Line, cuts: list[_Cut]) -> pd.DataFrame:
    lengths = [len(cut.numbers) for cut in cuts]
    values = pd.DataFrame(np.concatenate([cut.values for cut in cuts]), columns=_value_columns(line), copy=False)
    keys = {
        "coil": np.repeat(np.array([cut.coil_id for cut in cuts], dtype=object), lengths),
        "campaign": np.repeat(np.array([cut.campaign for cut in cuts], dtype=object), lengths),
        "segment": np.concatenate([cut.numbers for cut in cuts]),
        "complete": np.repeat([cut.complete for cut in cuts], lengths),
    }
    defects = shape_defects(line, *(values[name].to_numpy() for name in _SHAPE))
    return pd.concat([pd.DataFrame(keys), values, pd.DataFrame(defects)], axis=1)
