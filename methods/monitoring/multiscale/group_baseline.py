"""Rows measured from their own group's first rows, so that a change within a group is not lost among offsets."""

import numpy as np

from millbench.methods.monitoring.multiscale.series import Series
from millbench.records.arrays import Floats

LARGEST_BASELINE_VALUE = 6.0  # standard deviations; a wild early row must not move the whole group


def from_baseline(z: Floats, totals: Floats, age: int, baseline_rows: int) -> tuple[Floats, Floats]:
    """Rows of one age less the mean of their groups' earliest rows, and the totals of those rows afterwards.

    This is Helmert's contrast: independent rows keep their variance, and a first row, with no baseline, reads 0.
    """
    count = min(age, baseline_rows)
    contrasts: Floats = (z - totals / max(count, 1)) * np.sqrt(count / (count + 1))
    if age < baseline_rows:
        totals = totals + np.clip(z, -LARGEST_BASELINE_VALUE, LARGEST_BASELINE_VALUE)
    return contrasts, totals


def within_groups(series: Series, baseline_rows: int) -> Series:
    groups, stages = series.groups(), np.minimum(series.ages, baseline_rows)
    contrasts, totals = np.empty_like(series.z), np.zeros_like(series.z[series.ages == 0])
    for age in np.unique(stages):
        rows = np.flatnonzero(stages == age)
        contrasts[rows], totals[groups[rows]] = from_baseline(series.z[rows], totals[groups[rows]], age, baseline_rows)
    return Series(contrasts, series.ages)
