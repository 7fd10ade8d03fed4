"""The channels that a monitor can learn from, and coils made ready for it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.part import recorded
from millbench.records.coil import Coil
from millbench.records.data_set import DataSet
from millbench.records.line import Line
from millbench.simulator.spec import Tolerances

LEAST_COILS = 8
_LIMITS_EVERY = 3
_MOST_VALUES = 30_000_000  # samples x channels, of the coils that are held in memory together
_USUALLY_RECORDED = 0.8  # a channel that fewer of the coils have is not watched


def most_held(data: DataSet) -> int:
    return max(LEAST_COILS, _MOST_VALUES // int(data.coil(data.coils.index[-1]).signals.size))


def watched_line(line: Line, coils: Sequence[Coil]) -> Line:
    counts = Counter(channel for coil in coils for channel in recorded(coil))
    # On a mill, an unmapped column may be anything, such as a counter that never reads the same twice.
    stages = tuple(stage for stage in line.stages if stage.name != "other" or not line.stand_count)
    usual = {channel for channel, count in counts.items() if count >= _USUALLY_RECORDED * len(coils)}
    mapped = line.model_copy(update={"stages": stages})
    return mapped.with_only(usual, tolerances=Tolerances().model_dump() | line.tolerances)


def training_and_limits(coils: Sequence[Coil]) -> tuple[list[Coil], list[Coil]]:
    """Every third campaign sets a monitor's limits. With too few campaigns, every third coil does."""
    campaigns = pd.factorize(pd.Series([coil.facts.get("campaign") for coil in coils]))[0]
    groups = campaigns if campaigns.max(initial=0) + 1 >= _LIMITS_EVERY else np.arange(len(coils))
    sets_limits = groups % _LIMITS_EVERY == 1
    return list(compress(coils, ~sets_limits)), list(compress(coils, sets_limits))


def has_every_channel(line: Line, coil: Coil) -> bool:
    return set(line.channels) <= set(recorded(coil))


def as_watched(line: Line, coil: Coil) -> Coil:
    """With the line's channels alone."""
    return replace(coil, signals=coil.signals[["time_s", *(name for name in line.channels if name in coil.signals)]])
