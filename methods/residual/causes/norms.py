"""What each indicator reads on good coils of a product, and by how much it varies."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from scipy.stats import norm

from millbench.records.arrays import Flags, Floats

LEAST_COILS = 5  # beyond one for each product, to say how much an indicator varies
BORROWED_COILS = 10.0  # a product's spread leans on the mill's by this many
OUTLYING = 6.0  # robust deviations, past which a good coil's indicator is taken for a fault that nobody wrote down
_TAIL_SHARE, _TAIL_Z = 0.97, 2.2  # as for a normal indicator; one with a longer tail is given a wider spread


class IndicatorNorms:
    """``values`` is coils x indicators. ``conditions`` is coils x facts, and is allowed for in the ``conditioned``.

    ``resolutions`` and ``any_product`` are by indicator: its least spread, and whether all products should read alike.
    """

    def __init__(
        self,
        values: Floats,
        products: Sequence[Hashable],
        conditions: Floats,
        conditioned: Sequence[int],
        resolutions: Floats,
        any_product: Flags,
    ) -> None:
        self._rows = {product: row for row, product in enumerate(dict.fromkeys(products))}
        groups = pd.Series([self._rows[product] for product in products])
        self._usual_conditions = pd.DataFrame(conditions).mean().to_numpy()
        departures = np.nan_to_num(conditions - self._usual_conditions)  # a fact that is missing counts as usual
        self._slopes = np.zeros((conditions.shape[1], values.shape[1]))
        for column in conditioned:
            self._slopes[:, column] = _slopes(values[:, column], departures, groups)
        table = pd.DataFrame(values - departures @ self._slopes)
        self._means, variances = _moments(_without_outliers(table, groups, resolutions), groups, any_product)
        spreads = np.maximum(np.sqrt(variances), resolutions)
        # An indicator that never varied, such as a set-point logged for a reading, has no scale to be judged on.
        self._spreads = np.where(spreads > 1e-9 * (1 + np.abs(self._means)), spreads, np.nan)
        z = (table - self._means[groups]).abs() / self._spreads[groups]
        self._spreads *= np.fmax(z.quantile(_TAIL_SHARE, interpolation="lower").to_numpy() / _TAIL_Z, 1.0)

    def z_scores(self, values: Floats, product: Hashable, conditions: Floats) -> Floats:
        row, departures = self._rows.get(product, -1), np.nan_to_num(conditions - self._usual_conditions)
        z: Floats = (values - self._means[row] - departures @ self._slopes) / self._spreads[row]
        return z


def _slopes(values: Floats, terms: Floats, groups: pd.Series) -> Floats:
    """Least squares within products, or zeros where the coils are too few."""
    table = pd.DataFrame(np.column_stack([values, terms])).dropna()
    if len(table) < groups.nunique() + LEAST_COILS * terms.shape[1]:
        return np.zeros(terms.shape[1])
    within = (table - table.groupby(groups).transform("mean")).to_numpy().round(9)  # a constant term must be zero
    slopes: Floats = np.linalg.lstsq(within[:, 1:], within[:, 0], rcond=None)[0]
    return slopes


def _without_outliers(table: pd.DataFrame, groups: pd.Series, resolutions: Floats) -> pd.DataFrame:
    apart = (table - table.groupby(groups).transform("median")).abs()
    deviations = apart.where(apart > 0).median() / norm.ppf(0.75)
    return table.mask(apart > OUTLYING * np.fmax(deviations, resolutions))


def _moments(table: pd.DataFrame, groups: pd.Series, any_product: Flags) -> tuple[Floats, Floats]:
    """A new coil's mean and variance, products x indicators. A last row is for a product that was never seen."""
    by_product = table.groupby(groups)
    means, counts = by_product.mean(), by_product.count().clip(lower=1)
    freedom = counts - 1
    squares = by_product.var().fillna(0.0) * freedom
    pooled = (squares.sum() / freedom.sum()).where(freedom.sum() >= LEAST_COILS)
    variances = (squares + BORROWED_COILS * pooled) / (freedom + BORROWED_COILS) * (1 + 1 / counts)
    between_products = means.var() * (1 + 1 / len(means))
    between_products[any_product & between_products.isna()] = 0.0  # one product shows nothing of how they differ
    return np.vstack([means, means.mean()]), np.vstack([variances, pooled + between_products])
