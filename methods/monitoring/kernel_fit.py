"""Fitting kernel PLS: exactly, or within the span of a few landmark rows."""

import numpy as np

from millbench.methods.arrays import blocks
from millbench.methods.monitoring.kernel_model import KernelModel
from millbench.methods.monitoring.latent import Components, pls_from_covariances, pls_from_kernel
from millbench.methods.monitoring.rbf import Gram, Landmarks
from millbench.records.arrays import Floats


def fit_exact(z: Floats, y: Floats, n_components: int, sigma: float) -> tuple[KernelModel, Floats]:
    """The model and its training statistics, in time and memory quadratic in the rows."""
    landmarks = Landmarks(z, sigma)
    gram = Gram(landmarks)
    pls, images = pls_from_kernel(gram.times, y, n_components)
    coefficients = np.column_stack([pls.rotations, pls.loadings, np.full(len(z), 1 / len(z))])
    expansion = np.column_stack([images, gram.row_means])
    loading_products = pls.loadings.T @ expansion[:, pls.rotations.shape[1] : -1]
    model = KernelModel(landmarks, coefficients, expansion.mean(axis=0), loading_products, pls.quality_loadings)
    return model, model.statistics_of(expansion)


def fit_low_rank(z: Floats, y: Floats, n_components: int, landmarks: Landmarks) -> tuple[KernelModel, Floats]:
    """Linear PLS on Nystrom features, whose covariances are summed in one pass over the rows."""
    # Summing about a near-mean keeps the digits that a wide kernel's common level would cancel.
    level = landmarks.kernel(landmarks.rows).mean(axis=0)
    products, cross = np.zeros((len(level), len(level))), np.zeros((len(level), y.shape[1]))
    mean = np.zeros(len(level))
    for block in blocks(len(z), 4 * landmarks.block_rows):
        kernel = landmarks.kernel(z[block])
        kernel -= level
        products += kernel.T @ kernel
        cross += kernel.T @ y[block]
        mean += kernel.sum(axis=0) / len(z)
    products -= len(z) * np.outer(mean, mean)

    basis = landmarks.basis()
    pls = pls_from_covariances(basis.T @ products @ basis / (len(z) - 1), basis.T @ cross / (len(z) - 1), n_components)
    mean_feature = (level + mean) @ basis
    directions = np.column_stack([pls.rotations, pls.loadings, mean_feature])
    model = KernelModel(
        landmarks, basis @ directions, mean_feature @ directions, pls.loadings.T @ pls.loadings, pls.quality_loadings
    )
    return model, model.statistics(z)


def fit_linear_kernel(z: Floats, y: Floats, n_components: int) -> Components:
    """The kernel algorithm with K = Z Z', never formed. Its features are the inputs, so the result is linear."""
    pls, _ = pls_from_kernel(lambda columns: z @ (z.T @ columns), y, n_components)
    return Components(z.T @ pls.rotations, z.T @ pls.loadings, pls.quality_loadings)
