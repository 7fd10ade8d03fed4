"""Limits from the extremes of healthy coils. Extremes are coils x 2 sides x charts x residuals, in spreads."""

import math
from collections.abc import Sequence

import numpy as np

from millbench.methods.rivals.charts import FIRST_VARIANCE
from millbench.records.arrays import Singles
from millbench.records.channels import generic

FOLDS = 8
LEAST_LIMIT = 4.0  # a few coils may all happen to stay closer in
FEW_COILS = 2.0  # with so many in all, limits are at least doubled
DEVIATIONS = 3.0
TAIL_POWER = 1.3  # a chart that went far has a heavy tail, and will go much further


class LimitRule:
    """For residuals that are some views of every channel, and then any that belong to no channel."""

    def __init__(self, channels: Sequence[str], views: int, width: int) -> None:
        names = [f"{view} {generic(channel)}" for view in range(views) for channel in channels]
        names += [str(place) for place in range(len(names), width)]
        self._kinds = np.unique(names, return_inverse=True)[1]
        # An operator may move a trim at any time, and a controller may leave a command at rest.
        self._never = np.array(["_trim_" in name for name in names])
        self._may_rest = np.array(["_command_" in name for name in names])

    def limits(self, extremes: Singles) -> Singles:
        """As far as any coil went, or as one like them may go; and no less than the same chart's mean over stands."""
        limits = np.maximum(extremes.max(axis=0), extremes.mean(axis=0) + DEVIATIONS * extremes.std(axis=0))
        limits = np.maximum(limits, LEAST_LIMIT)
        alike = (self._kinds[:, None] == np.arange(self._kinds.max() + 1)).astype(np.float32)
        limits = np.maximum(limits, (limits @ alike / alike.sum(axis=0))[..., self._kinds])
        limits = (LEAST_LIMIT * (limits / LEAST_LIMIT) ** TAIL_POWER).astype(np.float32)
        limits[..., self._never] = limits[0, -1, self._may_rest] = np.inf
        limits[1, FIRST_VARIANCE:] = np.inf  # a gap that hides a jolt is no fault; the last chart watches stillness
        return np.asarray(limits)

    def alarm_level(self, learned: Singles, kept_apart: Singles, confidence: float) -> float:
        """The multiple of the limits that this share of new coils stays under.

        It is measured on coils that the model has not seen, against limits that were set without them.
        """
        peaks: list[float] = []
        for fold in np.array_split(np.arange(len(kept_apart)), FOLDS):
            if len(fold):
                limits = self.limits(np.concatenate([learned, np.delete(kept_apart, fold, axis=0)]))
                peaks += (kept_apart[fold] / limits).max(axis=(1, 2, 3)).tolist()
        # Few coils cannot show a high quantile, so Gumbel's law for the logarithm carries on where they end.
        logs = np.log(np.maximum(peaks or [1.0], 1e-3))
        deviations = (-math.log(-math.log(confidence)) - np.euler_gamma) * math.sqrt(6) / math.pi
        level = math.exp(max(np.quantile(logs, confidence), logs.mean() + deviations * logs.std()))
        return max(level, 1 + FEW_COILS / (len(learned) + len(kept_apart)))
