"""PCA, PLS and total PLS as one model: each statistic is the squared length of a linear map of the row."""

from dataclasses import dataclass, field

import numpy as np

from millbench.methods.arrays import map_blocks, squared_norms
from millbench.methods.monitoring.latent import NEGLIGIBLE_VARIANCE, Components, covariance, principal_axes
from millbench.methods.monitoring.limits import hotelling_limit, jackson_mudholkar_limit, matched_limit
from millbench.records.arrays import Floats

RESIDUAL_SHARE = 0.9  # of the PLS residual's variance, kept as total PLS's third subspace


@dataclass(frozen=True)
class Subspace:
    """scores = z @ rotations, of unit variance; the subspace's part of z is scores @ loadings.T."""

    rotations: Floats
    loadings: Floats


@dataclass(frozen=True)
class LinearModel:
    """A T2 for each subspace, and the SPE of what they leave."""

    subspaces: dict[str, Subspace]
    coefficients: Floats  # inputs x outputs
    n_components: int
    residual_variances: Floats | None = None  # PCA's, for its SPE limit
    maps: list[Floats] = field(init=False)

    def __post_init__(self) -> None:
        parts = self.subspaces.values()
        residual = np.eye(len(self.coefficients)) - sum(part.rotations @ part.loadings.T for part in parts)
        object.__setattr__(self, "maps", [*(part.rotations for part in parts), residual])

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.subspaces, "spe")

    def statistics(self, z: Floats) -> Floats:
        return map_blocks(lambda rows: np.column_stack([squared_norms(rows @ each) for each in self.maps]), z, 2048)

    def limits(self, training_statistics: Floats, confidence: float) -> Floats:
        limits = [hotelling_limit(each.shape[1], len(training_statistics), confidence) for each in self.maps[:-1]]
        if self.residual_variances is None:
            return np.array([*limits, matched_limit(training_statistics[:, -1], confidence)])
        return np.array([*limits, jackson_mudholkar_limit(self.residual_variances, confidence)])

    def contributions(self, z: Floats, limits: Floats) -> Floats:
        """How far the sum of the statistics over their limits falls if one input alone is set to its best value."""
        form = np.sum([each @ each.T / limit for each, limit in zip(self.maps, limits, strict=True)], axis=0)
        falls: Floats = (z @ form) ** 2 / np.diag(form)
        return falls

    def predict(self, z: Floats) -> Floats:
        return z @ self.coefficients

    def parts(self, z: Floats) -> dict[str, Floats]:
        """What each statistic watches of z. The parts add up to z."""
        modelled = {name: z @ part.rotations @ part.loadings.T for name, part in self.subspaces.items()}
        return {**modelled, "spe": z @ self.maps[-1]}


def pca_model(z: Floats, n_components: int) -> LinearModel:
    variances, axes = principal_axes(covariance(z, z))
    spread, axes = np.sqrt(variances[:n_components]), axes[:, :n_components]
    principal = Subspace(axes / spread, axes * spread)
    return LinearModel({"t2": principal}, np.empty((z.shape[1], 0)), len(spread), variances[n_components:])


def pls_model(pls: Components) -> LinearModel:
    subspaces = {"t2": Subspace(pls.rotations, pls.loadings)}
    return LinearModel(subspaces, pls.rotations @ pls.quality_loadings.T, pls.rotations.shape[1])


def total_pls_model(pls: Components, input_covariance: Floats, n_residual_components: int | None) -> LinearModel:
    """Splits PLS's scores by whether they move the prediction, and its residual by variance (Zhou, Li, Qin 2010)."""
    plain = pls_model(pls)
    _, strengths, turn = np.linalg.svd(pls.quality_loadings)
    related, orthogonal = np.split(turn.T, [np.sum(strengths**2 > NEGLIGIBLE_VARIANCE * np.sum(strengths**2))], axis=1)

    to_residual = plain.maps[-1]
    variances, axes = principal_axes(to_residual.T @ input_covariance @ to_residual)
    variances = variances[variances > NEGLIGIBLE_VARIANCE * np.trace(input_covariance)]
    if n_residual_components is None:
        needed = int(np.searchsorted(np.cumsum(variances), RESIDUAL_SHARE * variances.sum())) + 1
        n_residual_components = max(min(needed, len(variances) - 1), 0)
    spread = np.sqrt(variances[:n_residual_components])
    axes = axes[:, : len(spread)]

    subspaces = {
        "t2": Subspace(pls.rotations @ related, pls.loadings @ related),
        "t2_orthogonal": Subspace(pls.rotations @ orthogonal, pls.loadings @ orthogonal),
        "t2_residual": Subspace(to_residual @ axes / spread, axes * spread),
    }
    return LinearModel(subspaces, plain.coefficients, plain.n_components)
