"""Checking what the user hands to a method, and z-scoring it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from millbench.methods.arrays import ArrayOrFrame, Codes
from millbench.records.arrays import Floats
from millbench.records.errors import InputError, did_you_mean

ROUNDING = 1e-12  # a column whose relative spread is below this is constant
CONSTANT_SCALE = 1e-6  # relative; above single-precision rounding, below any real move
LARGEST_VALUE = 1e100  # squares and their sums stay finite
LARGEST_DEVIATION = 1e30


class NotNumbersError(InputError, TypeError):
    """scikit-learn's callers expect a ValueError for some such inputs, and a TypeError for others."""


def as_matrix(table: ArrayOrFrame, name: str) -> Floats:
    """Rows x columns of finite numbers. scikit-learn alone would read dates as numbers, and ignore a mask."""
    try:
        rows = np.ma.filled(table.astype(float), np.nan) if np.ma.isMaskedArray(table) else table
        if isinstance(table, pd.DataFrame):
            for column, dtype in table.dtypes.items():
                if dtype.kind in "mMc":
                    raise TypeError(f"column {column!r} holds {dtype}")
            rows = table.to_numpy(dtype=np.float64, na_value=np.nan)
        # The check takes longer than scoring a streamed row.
        ready = type(rows) is np.ndarray and rows.dtype == np.float64 and rows.ndim == 2 and rows.size
        values: Floats = (
            rows if ready else check_array(rows, dtype=float, ensure_all_finite=False, ensure_min_samples=0)
        )
    except (TypeError, ValueError) as error:
        raise NotNumbersError(f"{name} must be rows x columns of real numbers only: {error}") from error
    if values.size and not -LARGEST_VALUE < values.min() <= values.max() < LARGEST_VALUE:
        row, place = np.argwhere(~(np.abs(values) < LARGEST_VALUE))[0]
        column = table.columns[place] if isinstance(table, pd.DataFrame) else int(place)
        raise InputError(
            f"{name} has a missing (NaN), infinite or overflowing value ({values[row, place]}) in column {column!r}, "
            f"row {row} counting from 0. Drop or fill such rows first."
        )
    return values


def as_row(sample: Mapping[str, float], channels: Iterable[str]) -> Floats:
    """One streamed sample, as 1 x channels."""
    try:
        return np.array([[sample[name] for name in channels]], float)
    except KeyError as error:
        raise InputError(f"The sample has no channel {error}. Give NaN for a reading that is missing.") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"The sample must hold a number for each channel: {error}.") from None


def as_group_codes(groups: ArrayOrFrame, n_rows: int) -> Codes:
    """Groups numbered in order of first appearance, so that their names have no effect."""
    if groups is None:
        return np.zeros(n_rows, dtype=np.intp)
    if np.shape(groups) != (n_rows,):
        raise InputError(f"groups needs one label for each of the {n_rows} rows, but has shape {np.shape(groups)}.")
    codes: Codes = pd.factorize(pd.Series(groups))[0]
    if (codes < 0).any():
        raise InputError(f"groups has no label for row {np.argmin(codes)}, counting from 0.")
    return codes


def check_count(name: str, count: object, least: int) -> None:
    if count is not None and not (isinstance(count, Integral) and int(count) >= least):
        raise InputError(f"{name} must be None or a whole number of at least {least}, not {count!r}.")


def check_choices(name: str, given: Sequence[object], choices: Sequence[str]) -> None:
    for value in given:
        if value not in choices:
            raise InputError(f"{name} cannot be {value!r}. {did_you_mean(str(value), choices)}")


def check_between(name: str, value: object, low: float, high: float) -> None:
    if not (isinstance(value, Real) and low < float(value) < high):
        raise InputError(f"{name} must be a number above {low:g} and below {high:g}, not {value!r}.")


@dataclass(frozen=True)
class Scaling:
    """Z-scoring (ddof = 1), then weighting. A constant column gets a tiny scale, so any later move stands out."""

    mean: Floats
    scale: Floats
    weights: Floats

    @classmethod
    def fit(cls, values: Floats, name: str, weights: Floats | None = None) -> "Scaling":
        weights = np.ones(values.shape[1]) if weights is None else weights
        mean = values.mean(axis=0)
        constant = np.ptp(values, axis=0) <= ROUNDING * np.abs(mean)
        if (constant | (weights == 0)).all():
            raise InputError(f"Every column of {name} is constant or has no weight, so there is nothing to model.")
        mean[constant] = values[0, constant]
        tiny = CONSTANT_SCALE * np.where(mean == 0, 1.0, np.abs(mean))
        return cls(mean, np.where(constant, tiny, values.std(axis=0, ddof=1)), weights)

    def apply(self, values: Floats) -> Floats:
        z = np.subtract(values, self.mean, order="C")
        z *= self.weights / self.scale
        return z.clip(-LARGEST_DEVIATION, LARGEST_DEVIATION, out=z)
