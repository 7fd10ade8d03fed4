"""The PCA, PLS, total PLS and z-score monitors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np

from millbench.methods.arrays import ArrayOrFrame, Codes
from millbench.methods.inputs import check_count
from millbench.methods.monitoring.latent import covariance, pls_from_covariances
from millbench.methods.monitoring.linear_model import LinearModel, pca_model, pls_model, total_pls_model
from millbench.methods.monitoring.model import Fitter, Model
from millbench.methods.monitoring.monitor import FLEXIBLE_ROWS_PER_INPUT, Monitor, QualityMonitor
from millbench.methods.monitoring.selection import choose_pca_components, choose_pls_components
from millbench.records.arrays import Floats


def linear_fitter(build: Callable[[Floats, Floats], Model]) -> Fitter:
    def fit(z: Floats, y: Floats) -> tuple[Model, Floats]:
        model = build(z, y)
        return model, model.statistics(z)

    return fit


class PCAMonitor(Monitor):
    """T2 in the directions of most variance, SPE in the rest. It ignores y."""

    def _choose(self, z: Floats, y: Floats, folds: Codes) -> Fitter:
        n_components = choose_pca_components(z, folds, self.n_components)
        return linear_fitter(lambda z, y: pca_model(z, n_components))


class PLSMonitor(QualityMonitor):
    """T2 in the directions that covary most with quality, SPE in the rest."""

    def _choose(self, z: Floats, y: Floats, folds: Codes) -> Fitter:
        n_components = choose_pls_components(z, y, folds, self.n_components)
        return linear_fitter(
            lambda z, y: pls_model(pls_from_covariances(covariance(z, z), covariance(z, y), n_components))
        )


@dataclass(eq=False, repr=False, kw_only=True)
class TPLSMonitor(QualityMonitor):
    """Total PLS: `t2` watches only what moves predicted quality; `t2_orthogonal`, `t2_residual` and `spe` the rest.

    `n_residual_components=None` keeps 90 % of the PLS residual's variance under `t2_residual`.
    """

    n_residual_components: int | None = None

    def decompose(self, X: ArrayOrFrame) -> dict[str, ArrayOrFrame]:
        """The part of X that each statistic watches, in X's units. With the training mean, they add up to X."""
        parts = self._map_scaled(lambda z: np.stack([*cast(LinearModel, self.model_).parts(z).values()], axis=1), X)
        parts *= self.scaling_.scale
        return {name: self._like_inputs(parts[:, place], X) for place, name in enumerate(self.limits_)}

    def _choose(self, z: Floats, y: Floats, folds: Codes) -> Fitter:
        check_count("n_residual_components", self.n_residual_components, 0)
        n_components = choose_pls_components(z, y, folds, self.n_components)

        def build(z: Floats, y: Floats, n_residual: int | None) -> LinearModel:
            input_covariance = covariance(z, z)
            pls = pls_from_covariances(input_covariance, covariance(z, y), n_components)
            return total_pls_model(pls, input_covariance, n_residual)

        n_residual = build(z, y, self.n_residual_components).subspaces["t2_residual"].rotations.shape[1]
        return linear_fitter(lambda z, y: build(z, y, n_residual))

    def _rows_per_input(self) -> int:
        return FLEXIBLE_ROWS_PER_INPUT  # SPE keeps the directions that happened to vary least in training


@dataclass(frozen=True)
class LargestDeviation:
    n_components: int
    names: tuple[str, ...] = ("z2",)

    def statistics(self, z: Floats) -> Floats:
        largest: Floats = np.square(z).max(axis=1, keepdims=True)
        return largest

    def limits(self, training_statistics: Floats, confidence: float) -> Floats:
        limits: Floats = np.quantile(training_statistics, confidence, axis=0)
        return limits

    def contributions(self, z: Floats, limits: Floats) -> Floats:
        return np.square(z) / limits

    def predict(self, z: Floats) -> Floats:
        return np.empty((len(z), 0))


class ZScoreMonitor(Monitor):
    """Its one statistic, `z2`, is the largest squared z-score of a row. It ignores y and `n_components`."""

    def _choose(self, z: Floats, y: Floats, folds: Codes) -> Fitter:
        return linear_fitter(lambda z, y: LargestDeviation(z.shape[1]))
