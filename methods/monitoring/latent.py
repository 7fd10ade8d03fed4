"""Latent directions: principal axes, and PLS from covariances or from a kernel. Scores have unit variance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from millbench.records.arrays import Floats
from millbench.records.errors import InputError

EXHAUSTED = 1e-9  # covariance left with y, relative to the first component's, below which only rounding remains
NEGLIGIBLE_VARIANCE = 1e-11  # relative to the largest


@dataclass(frozen=True)
class Components:
    """scores = x @ rotations; x is about scores @ loadings.T; y is about scores @ quality_loadings.T."""

    rotations: Floats  # inputs x components (R)
    loadings: Floats  # inputs x components (P)
    quality_loadings: Floats  # outputs x components (Q)


def covariance(left: Floats, right: Floats) -> Floats:
    """Of columns that are already centred."""
    return left.T @ right / (len(left) - 1)


def principal_axes(symmetric: Floats) -> tuple[Floats, Floats]:
    """Eigenvalues, largest first, and eigenvectors as columns, without those that are only rounding."""
    variances, axes = np.linalg.eigh(symmetric)
    kept = np.flatnonzero(variances > NEGLIGIBLE_VARIANCE * max(variances[-1], 0.0))[::-1]
    return variances[kept], axes[:, kept]


def pls_from_covariances(input_covariance: Floats, cross_covariance: Floats, n_components: int) -> Components:
    """PLS that deflates only X'Y (Dayal and MacGregor 1997). Stops early once nothing of y is left to explain."""
    rotations = np.zeros((len(input_covariance), n_components))
    loadings = np.zeros_like(rotations)
    remaining = cross_covariance.copy()  # inputs x outputs
    least_covariance = EXHAUSTED * np.linalg.norm(remaining)
    found = 0
    while found < n_components and np.linalg.norm(remaining) > least_covariance:
        weight = remaining @ _leading_axis(remaining.T @ remaining)
        rotation = weight - rotations @ (loadings.T @ weight)
        loading = input_covariance @ rotation
        if (variance := rotation @ loading) <= 0:
            break
        rotations[:, found], loadings[:, found] = rotation / np.sqrt(variance), loading / np.sqrt(variance)
        remaining -= np.outer(loadings[:, found], rotations[:, found] @ remaining)
        found += 1
    return Components(rotations[:, :found], loadings[:, :found], cross_covariance.T @ rotations[:, :found])


def pls_from_kernel(
    kernel_times: Callable[[Floats], Floats], y: Floats, n_components: int
) -> tuple[Components, Floats]:
    """Kernel PLS (Algorithm 1), with rotations and loadings as coefficients of the training rows' features.

    The deflated y is orthogonal to the earlier scores, so projecting K y off them equals deflating K: one
    product with the kernel per component, and no write to it. `kernel_times(v)` is the uncentred K @ v.
    Also gives K @ [rotations, loadings], which comes at no further product.
    """
    scores, quality_scores, score_images, quality_images = np.zeros((4, len(y), n_components))  # T, U, K T, K U
    remaining = y - y.mean(axis=0)
    image = kernel_times(remaining)
    found, least_norm = 0, 0.0
    while found < n_components:
        mix = _leading_axis(remaining.T @ image)  # the fixed point of NIPALS's inner loop
        quality_scores[:, found], quality_images[:, found] = remaining @ mix, image @ mix
        score = quality_images[:, found]
        for _ in range(2):  # the second pass removes what rounding left of the mean and the earlier scores
            score = score - score.mean() - scores @ (scores.T @ score)
        if (norm := float(np.linalg.norm(score))) <= least_norm:
            break
        least_norm = max(least_norm, EXHAUSTED * norm)
        score = score / norm
        scores[:, found], score_images[:, found] = score, kernel_times(score[:, None])[:, 0]
        explained = score @ remaining
        remaining -= np.outer(score, explained)
        image -= np.outer(score_images[:, found], explained)
        found += 1

    root = np.sqrt(len(y) - 1)
    scores, quality_images = scores[:, :found], quality_images[:, :found]
    to_rotations = np.linalg.inv(scores.T @ quality_images) * root  # R = U (T' K U)^-1, Eq. 12
    pls = Components(quality_scores[:, :found] @ to_rotations, scores / root, y.T @ scores / root)
    return pls, np.column_stack([quality_images @ to_rotations, score_images[:, :found] / root])


def check_supported(n_components: int, most: int) -> int:
    if n_components > most:
        raise InputError(
            f"n_components is {n_components}, but these rows support at most {most}: constant and duplicate "
            "columns add no direction, and there must be more rows than components. Lower it or leave it None."
        )
    return n_components


def _leading_axis(symmetric: Floats) -> Floats:
    return np.linalg.eigh(symmetric)[1][:, -1] if len(symmetric) > 1 else np.ones(1)
