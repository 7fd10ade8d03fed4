"""Kernel PLS's statistics and their gradients, as published."""

from dataclasses import dataclass

import numpy as np

from millbench.methods.arrays import map_blocks, squared_norms
from millbench.methods.monitoring.limits import matched_limit
from millbench.methods.monitoring.rbf import Landmarks
from millbench.records.arrays import Floats

TINY = 1e-280


@dataclass(frozen=True)
class KernelModel:
    """Everything follows from a row's projections, kernel(z) @ coefficients - offsets.

    They are the inner products of its centred feature with the rotations (giving the scores t), with the
    loadings (p) and with the mean feature (m). Exact and low-rank fits differ only in the coefficients.
    """

    landmarks: Landmarks
    coefficients: Floats  # landmarks x (2 components + 1)
    offsets: Floats  # the same inner products for the mean feature; the last is its squared length
    loading_products: Floats  # P'P, components x components
    quality_loadings: Floats  # outputs x components

    @property
    def names(self) -> tuple[str, ...]:
        return ("t2", "spe")

    @property
    def n_components(self) -> int:
        return len(self.loading_products)

    def statistics(self, z: Floats) -> Floats:
        return self.statistics_of(self.landmarks.expand(z, self.coefficients))

    def statistics_of(self, expansion: Floats) -> Floats:
        """T2 (Eq. 14), and SPE as the residual in feature space: kc(z, z) - 2 t'p + t'P'P t."""
        t, p, m = self._projections(expansion)
        centred_length = 1 - self.offsets[-1] - 2 * m
        spe = centred_length + np.einsum("ij,ij->i", t, t @ self.loading_products - 2 * p)
        return np.column_stack([squared_norms(t), np.maximum(spe, 0)])

    def limits(self, training_statistics: Floats, confidence: float) -> Floats:
        """Kernel scores are not Gaussian, so T2's limit is matched to its moments too."""
        return np.array([matched_limit(values, confidence) for values in training_statistics.T])

    def predict(self, z: Floats) -> Floats:
        return self._projections(self.landmarks.expand(z, self.coefficients))[0] @ self.quality_loadings.T

    def gradients(self, z: Floats) -> Floats:
        """Rows x statistics x inputs."""
        return map_blocks(self._block_gradients, z, self.landmarks.block_rows)

    def sensitivity(self, z: Floats) -> Floats:
        """Inputs x inputs: the outer product of the prediction's gradient, averaged over z and summed over outputs."""
        outputs = self.quality_loadings @ self.coefficients[:, : self.n_components].T
        slopes = np.concatenate([self.landmarks.slope(z, output) for output in outputs])
        return slopes.T @ slopes / len(z)

    def contributions(self, z: Floats, limits: Floats) -> Floats:
        return share_out(z, self.gradients(z), self.statistics(z) / limits)

    def _projections(self, expansion: Floats) -> tuple[Floats, Floats, Floats]:
        centred = expansion - self.offsets
        return centred[:, : self.n_components], centred[:, self.n_components : -1], centred[:, -1]

    def _block_gradients(self, z: Floats) -> Floats:
        kernel = self.landmarks.kernel(z)
        t, p, _ = self._projections(kernel @ self.coefficients)
        t2_weights = 2 * t @ self.coefficients[:, : self.n_components].T
        spe_weights = 2 * np.column_stack([t @ self.loading_products - p, -t, -np.ones(len(z))]) @ self.coefficients.T
        return np.stack([self.landmarks.gradient(z, kernel * each) for each in (t2_weights, spe_weights)], axis=1)


def share_out(z: Floats, gradients: Floats, ratios: Floats) -> Floats:
    """Divides each statistic over its limit among the inputs, in proportion to |deviation x gradient|.

    Where the kernel has underflowed and no gradient is left, the squared deviations decide.
    """
    shares = np.abs(gradients * z[:, None]) + TINY * z[:, None] ** 2
    shares /= np.maximum(shares.sum(axis=2, keepdims=True), np.finfo(float).tiny)
    contributions: Floats = np.einsum("rsi,rs->ri", shares, ratios)
    return contributions
