"""Columns that may be the answer, told by their values and not by their names. No method sees one unasked."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from millbench.records.arrays import Floats

CODES, COUNTER, EMPTY = "it may be a label", "it may be a row number", "it has no reading"
MOST_CODES = 32
_LEAST_COUNTED, _LEAST_COUNTED_FROM_ANYWHERE = 5, 20
_MOST_SHOWN = 12


class Suspect:
    """Watches one column of numbers, coil after coil."""

    def __init__(self, is_recording: bool) -> None:
        self._is_recording = is_recording
        self.values: set[float] = set()  # until there are too many for codes
        self._cells = self._empty = self._changes = 0
        self._counts, self._lowest = True, np.inf

    def watch(self, values: Floats) -> None:
        if len(self.values) > MOST_CODES and not self._counts:
            return
        given = values[~np.isnan(values)]
        self._cells, self._empty = self._cells + len(values), self._empty + len(values) - len(given)
        if not len(given):
            return
        steps = np.diff(given)
        self._changes += int(np.count_nonzero(steps))
        self._lowest = min(self._lowest, given.min())
        is_shuffled_count = not self._is_recording and (np.diff(np.sort(given)) == 1).all()
        self._counts &= bool((given % 1 == 0).all() and ((steps > 0).all() or (steps < 0).all() or is_shuffled_count))
        if len(self.values) <= MOST_CODES:
            self.values.update(np.unique(given)[: MOST_CODES + 1].tolist())

    @property
    def reason(self) -> str | None:
        given, kinds = self._cells - self._empty, len(self.values)
        if not given and self._is_recording:
            return EMPTY
        are_whole = all(value % 1 == 0 for value in self.values)
        are_small = are_whole and all(abs(value) < 10 for value in self.values)
        # A tag may well have one reading between its gaps, so in a recording only a small number is a mark.
        is_mark = kinds == 1 and 0 not in self.values and (are_small or (are_whole and not self._is_recording))
        if self.values == {0, 1} or (is_mark and self._empty > (0 if 1 in self.values else given)):
            return CODES
        least = _LEAST_COUNTED if self._lowest in (0, 1) else _LEAST_COUNTED_FROM_ANYWHERE
        if self._counts and given >= least and kinds >= _LEAST_COUNTED:
            return COUNTER
        # A table's coils may well share a few widths or target temperatures, so there only small numbers are codes.
        are_codes = 0 in self.values or are_small or (are_whole and (self._is_recording or kinds == 2))
        lasts = not self._is_recording or kinds == 2 or 4 * self._changes < given
        return CODES if 1 < kinds <= min(MOST_CODES, given / 2) and are_codes and lasts else None


def suspicion_of(column: pd.Series) -> str | None:
    """For a whole column of a table of coils. Words that come again and again may be verdicts."""
    if column.dtype == "object":
        return CODES if 1 < column.nunique(dropna=False) <= max(len(column) / 2, 2 * (len(column) > 2)) else None
    suspect = Suspect(is_recording=False)
    suspect.watch(column.to_numpy(float))
    return suspect.reason


def withheld_note(column: str, reason: str, values: Iterable[object]) -> str:
    if reason == EMPTY:
        return f"Column {column!r} is left out, as {reason}."
    holds = f" It holds {listed(values)}." if reason == CODES else ""
    as_label = 'If it is the truth, name it "label" in the mapping. ' if reason == CODES else ""
    return (
        f"Column {column!r} is kept from methods, as {reason}.{holds} {as_label}"
        f'To make it an input, map it as "{column}" = {{ input = true }}.'
    )


def listed(values: Iterable[object], most: int = _MOST_SHOWN) -> str:
    shown = [f"{value:g}" if isinstance(value, float) else f'"{value}"' for value in values]
    return ", ".join(shown[:most]) + f" and {len(shown) - most:,} more" * (len(shown) > most)
