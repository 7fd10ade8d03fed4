"""What putting one feature right would do to a coil's shape, found by rolling the coil again."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from millbench.benchmarks.tracks.shape.reroller import Reroller
from millbench.methods.explanation.sound_medians import SoundMedians

_TRIED = "_(bending_kn|shift_mm|force_kn)$"


def rerolled_effects(
    reroller: Reroller, segments: pd.DataFrame, usual: SoundMedians, entry_features: Sequence[str]
) -> pd.DataFrame:
    """For segments indexed by their number: the tolerances by which each feature lowers the worst shape error.

    Each bending, shift and force is moved to its usual value by its set-point. The features that a fault enters through
    may no longer obey theirs, so they share the effect of taking the fault away.
    """
    before, means = reroller.as_rolled.shape_error, segments.mean()
    effects = {
        name: before - reroller.roll(reroller.move_for({name: -departure}, means)).shape_error
        for name, departure in usual.departures(segments).filter(regex=_TRIED).mean().items()
        if name not in entry_features
    }
    effects |= {name: (before - reroller.twin.shape_error) / len(entry_features) for name in entry_features}
    return pd.DataFrame(effects).iloc[np.asarray(segments.index)]
