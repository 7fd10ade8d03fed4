"""A frame's columns as numbers for the paths, and back in their own types for the predictor."""

from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from millbench.methods.arrays import ArrayOrFrame, Codes
from millbench.methods.inputs import as_matrix
from millbench.records.arrays import Floats
from millbench.records.errors import InputError

MOST_LABELS = 200  # of all columns together


class ArrayColumns:
    """An array holds numbers only, and goes to the predictor as it is."""

    def __init__(self, count: int) -> None:
        self.names, self.owners = range(count), np.arange(count)

    def including(self, X: ArrayOrFrame) -> Self:
        return self

    def numbers(self, table: ArrayOrFrame, name: str) -> Floats:
        return np.array(as_matrix(table, name), order="C")  # any other layout would be compiled for again

    def as_given(self, rows: Floats) -> Floats:
        return rows


class FrameColumns:
    """Categories, text and flags are labels: each becomes an indicator, as their order means nothing.

    The numbers are the other columns and then the indicators. ``owners`` gives the place of each one's column.
    """

    def __init__(self, background: pd.DataFrame) -> None:
        self.names, self._dtypes = background.columns, list(background.dtypes)
        kinds = [dtype.kind for dtype in background.infer_objects().dtypes]
        self._numeric = [place for place, kind in enumerate(kinds) if kind not in "Ob"]
        self._labels = {place: _distinct(background.iloc[:, place]) for place, kind in enumerate(kinds) if kind in "Ob"}
        counts = [len(labels) for labels in self._labels.values()]
        if sum(counts) > MOST_LABELS:
            most = self.names[list(self._labels)[np.argmax(counts)]]
            raise InputError(
                f"background has {sum(counts):,} labels, {max(counts):,} of them in column {most!r}. "
                f"The limit is {MOST_LABELS}. Drop or group them."
            )
        self.owners: Codes = np.append(self._numeric, np.repeat(list(self._labels), counts)).astype(np.intp)
        numbers = self.numbers(background, "background").T
        self._whole = {at: np.unique(numbers[i]) for i, at in enumerate(self._numeric) if kinds[at] in "iu"}
        self._explained = dict(self._whole)

    def including(self, X: ArrayOrFrame) -> Self:
        """With the values that only X has. Their indicators come last."""
        wider, X = copy(self), pd.DataFrame(X)
        wider._dtypes, wider._labels = self._dtypes.copy(), {}
        for place, known in self._labels.items():
            labels = _distinct(pd.concat([known.astype(object), X.iloc[:, place].astype(object)]))
            if isinstance(dtype := self._dtypes[place], pd.CategoricalDtype):
                dtype = pd.CategoricalDtype(pd.Index([*dtype.categories, *labels.dropna()]).unique(), dtype.ordered)
            if dtype.kind == "b" and not labels.iloc[len(known) :].isin([False, True]).all():
                raise InputError(f"X has other values than True and False in column {self.names[place]!r}. Fill them.")
            wider._labels[place] = labels.astype(dtype)
            wider.owners = np.append(wider.owners, np.full(len(labels) - len(known), place))
        wider._explained = {place: as_matrix(X.iloc[:, [place]], "X").ravel() for place in self._whole}
        for place, values in wider._explained.items():
            if (values % 1).any():
                wider._dtypes[place] = np.dtype(np.float64)
        return wider

    def numbers(self, table: ArrayOrFrame, name: str) -> Floats:
        table, rows = pd.DataFrame(table), np.zeros((len(table), len(self.owners)))
        if self._numeric:
            rows[:, : len(self._numeric)] = as_matrix(table.iloc[:, self._numeric], name)
        for place, labels in self._labels.items():
            codes = pd.factorize(np.append(labels.astype(object), table.iloc[:, place]), use_na_sentinel=False)[0]
            rows[np.arange(len(table)), np.flatnonzero(self.owners == place)[codes[len(labels) :]]] = 1.0
        return rows

    def as_given(self, rows: Floats) -> pd.DataFrame:
        """A hidden label is the one whose indicator is highest. A hidden whole number is the nearest that is known."""
        if all(dtype == np.float64 for dtype in self._dtypes):
            return pd.DataFrame(rows, columns=self.names, copy=False)
        columns = {place: self._column(place, rows[:, self.owners == place]) for place in range(len(self.names))}
        return pd.DataFrame(columns, copy=False).set_axis(self.names, axis="columns")

    def _column(self, place: int, numbers: Floats) -> Any:
        if place in self._labels:
            return self._labels[place].take(numbers.argmax(axis=1)).reset_index(drop=True)
        values = numbers.ravel()
        if (known := self._whole.get(place)) is not None:  # it may be a code, with nothing between two values
            nearest = known[np.searchsorted((known[1:] + known[:-1]) / 2, values)]
            values = np.where(np.isin(values, self._explained[place]), values, nearest)
        return pd.Series(values).astype(self._dtypes[place])


Columns = ArrayColumns | FrameColumns


def _distinct(values: pd.Series) -> pd.Series:
    return values[~pd.Series(pd.factorize(values)[0]).duplicated().to_numpy()]
