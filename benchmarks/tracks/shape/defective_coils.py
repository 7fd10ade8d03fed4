"""The questions of the explain and prescribe tracks, each with its truth."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from millbench.benchmarks.tracks.shape.explain import RerolledEffects
from millbench.benchmarks.tracks.shape.optimiser import best_move
from millbench.benchmarks.tracks.shape.reroller import Reroller
from millbench.benchmarks.tracks.shape.tables import ShapeTables
from millbench.methods.explanation.sound_medians import SoundMedians
from millbench.methods.prediction.labelled import Predictor
from millbench.records.arrays import Flags, Floats
from millbench.records.truth import Truth
from millbench.scenarios.rerolling import SavedCoil

# Nothing in the table measures a roll's contour or the profile gauge. Bending and shift only answer to these faults.
_WITHOUT_FEATURES = ("weak_roll_cooling", "fast_roll_wear", "wrong_roll_crown", "profile_gauge_bias")
_FEATURE_OF_CHANNEL = {"f1_entry_thickness_mm": "bar_thickness_mm", "fet_c": "f1_temperature_c"}
_TRIED = "_(bending_kn|shift_mm|force_kn)$"


@dataclass(frozen=True)
class DefectiveCoil:
    """All that it takes to judge advice."""

    saved: SavedCoil  # and not its folder, which a cluster's worker cannot reach
    segment_count: int
    segments: pd.DataFrame  # features, by the segment's number
    predictor: Predictor
    oracle_rolls: int

    def reroller(self) -> Reroller:
        return Reroller(self.saved, self.segment_count)

    def best_move(self) -> Floats:
        return best_move(self.reroller(), self.oracle_rolls)


def defective_coils(
    folder: Path, tables: ShapeTables, segment_count: int
) -> Iterator[tuple[str, pd.DataFrame, Reroller]]:
    """Test coils in which the gauges rejected a segment that really is defective. Rows go by the segment's number."""
    for coil, rows in tables.test.groupby("coil"):
        if rows["defective"].any():
            rows, reroller = rows.set_index("segment"), Reroller(SavedCoil(folder, coil), segment_count)
            if (rows["defective"] & reroller.as_rolled.defective[rows.index]).any():
                yield coil, rows, reroller


def only_faults(folder: Path) -> pd.DataFrame:
    """By coil, for those that have exactly one."""
    return Truth(folder).faults.drop_duplicates("coil", keep=False).set_index("coil")


def entry_features(fault: str, channels: Iterable[str], features: Collection[str]) -> tuple[str, ...]:
    """Where a fault enters the segment table. ``channels`` come from the truth, so a plug-in needs no entry here."""
    named = (_FEATURE_OF_CHANNEL.get(channel, channel) for channel in channels)
    return () if fault in _WITHOUT_FEATURES else tuple(name for name in named if name in features)


def rerolled_effects(
    reroller: Reroller, segments: pd.DataFrame, usual: SoundMedians, entry: Sequence[str]
) -> pd.DataFrame:
    """For segments indexed by their number: the tolerances by which each feature lowers the worst shape error.

    Each bending, shift and force is moved to its usual value by its set-point. The features that a fault enters through
    may no longer obey theirs, so they share the effect of taking the fault away.
    """
    before, means = reroller.as_rolled.shape_error, segments.mean()
    effects = {
        name: before - reroller.roll(reroller.move_for({name: -departure}, means)).shape_error
        for name, departure in usual.departures(segments).filter(regex=_TRIED).mean().items()
        if name not in entry
    }
    effects |= {name: (before - reroller.twin.shape_error) / len(entry) for name in entry}
    return pd.DataFrame(effects).iloc[np.asarray(segments.index)]


def to_explain(
    folder: Path, tables: ShapeTables, segment_count: int, rows_per_coil: int
) -> Iterator[tuple[str, pd.DataFrame, RerolledEffects]]:
    """Segments that one fault made defective: the twin's are sound. They are evenly spread along the coil."""
    faults, usual = only_faults(folder), SoundMedians(tables.training)
    for coil, rows, reroller in defective_coils(folder, tables, segment_count):
        caused = rows[
            rows["defective"] & (reroller.as_rolled.defective & (reroller.twin.shape_error <= 1.0))[rows.index]
        ]
        if coil not in faults.index or caused.empty:
            continue
        count, fault = min(rows_per_coil, len(caused)), faults.loc[coil]
        segments = caused[tables.features].iloc[(2 * np.arange(count) + 1) * len(caused) // (2 * count)]
        entry = () if fault["inherited"] else entry_features(fault["fault"], fault["channels"], tables.features)
        if entry:  # no attribution to features can name a cause that no feature measures
            effects = rerolled_effects(reroller, segments, usual, entry)
            yield coil, segments.reset_index(drop=True), RerolledEffects(tables.features, entry, effects)


def to_prescribe_for(
    folder: Path, tables: ShapeTables, segment_count: int, oracle_rolls: int
) -> Iterator[tuple[str, tuple[pd.DataFrame, Flags], DefectiveCoil]]:
    predictor = tables.shared_predictor()
    for coil, rows, _ in defective_coils(folder, tables, segment_count):
        segments = rows[tables.features]
        question = segments.reset_index(drop=True), rows["defective"].to_numpy()
        yield coil, question, DefectiveCoil(SavedCoil(folder, coil), segment_count, segments, predictor, oracle_rolls)
