"""What each figure reads on good coils of a product, and by how much it varies."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from millbench.records.arrays import Floats

LEAST_COILS = 5  # spare, beyond one for each product, to say how much a figure varies
BORROWED_COILS = 10.0  # a product's spread leans on the mill's by this many
OUTLYING = 6.0  # robust deviations, past which a good coil's figure is taken for a fault that nobody wrote down
_MAD_TO_DEVIATION = 1.4826


class Usual:
    """``values`` is coils x figures. ``conditions`` is coils x facts, and is allowed for in the ``conditioned``."""

    def __init__(
        self,
        values: Floats,
        products: Sequence[Hashable],
        conditions: Floats,
        conditioned: Sequence[int],
        resolutions: Floats,
    ) -> None:
        self._rows = {product: row for row, product in enumerate(dict.fromkeys(products))}
        groups = np.array([self._rows[product] for product in products])
        self._centre = pd.DataFrame(conditions).mean().fillna(0.0).to_numpy()
        self._slopes = np.zeros((conditions.shape[1], values.shape[1]))
        terms = np.nan_to_num(conditions - self._centre)
        for column in conditioned:
            known = np.isfinite(values[:, column])
            both = pd.DataFrame(np.column_stack([values[:, column], terms])[known])
            within = (both - both.groupby(groups[known]).transform("mean")).to_numpy()
            if known.sum() >= len(self._rows) + LEAST_COILS * terms.shape[1]:
                self._slopes[:, column] = np.linalg.lstsq(within[:, 1:].round(9), within[:, 0], rcond=None)[0]

        table = pd.DataFrame(values - terms @ self._slopes)
        apart = (table - table.groupby(groups).transform("median")).abs()
        typical = _MAD_TO_DEVIATION * apart.where(apart > 0).median()
        by_product = table.mask(apart > OUTLYING * np.fmax(typical, resolutions)).groupby(groups)
        counts = by_product.count().to_numpy()
        spare = np.maximum(counts - 1, 0)
        squares = np.nan_to_num(by_product.var().to_numpy()) * spare
        pooled = squares.sum(axis=0) / np.where(spare.sum(axis=0) >= LEAST_COILS, spare.sum(axis=0), np.nan)
        variances = (squares + BORROWED_COILS * pooled) / (spare + BORROWED_COILS) * (1 + 1 / np.maximum(counts, 1))
        # The last row is for a product that was never seen, which may differ as much as the others do.
        means = by_product.mean()
        self._means = np.vstack([means, means.mean()])
        variances = np.vstack([variances, pooled + means.var().to_numpy() * (1 + 1 / len(means))])
        self._spreads = np.maximum(np.sqrt(variances), resolutions + 1e-9 * (1 + np.abs(self._means)))

    def z_scores(self, values: Floats, product: Hashable, conditions: Floats) -> Floats:
        row = self._rows.get(product, -1)
        expected = self._means[row] + np.nan_to_num(conditions - self._centre) @ self._slopes
        z: Floats = (values - expected) / self._spreads[row]
        return z
