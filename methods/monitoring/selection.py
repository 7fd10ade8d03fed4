"""Choosing the number of components and the kernel width on held-out groups."""

from collections.abc import Iterator, Sequence

import numpy as np

from millbench.methods.arrays import Codes, sample_rows
from millbench.methods.monitoring.latent import check_supported, covariance, pls_from_covariances, principal_axes
from millbench.methods.monitoring.rbf import Landmarks
from millbench.records.arrays import Floats

N_FOLDS = 5
TOLERANCE = 1.02  # the simplest model within this factor of the least held-out error is chosen
LINEAR_ROWS, LINEAR_COMPONENTS = 10_000, 40
KERNEL_ROWS, KERNEL_COMPONENTS, KERNEL_LANDMARKS = 2_000, 20, 200
WIDTHS = (8.0, 4.0, 2.0, 1.0, 0.5, 0.25)  # times the rms distance between rows, widest first


def assign_folds(groups: Codes) -> Codes:
    """Runs of whole groups; with a single group, contiguous blocks of rows, as neighbours are correlated."""
    units = groups if groups.max() > 0 else np.arange(len(groups))
    n_units = int(units.max()) + 1
    return units * min(N_FOLDS, n_units) // n_units


def choose_pca_components(z: Floats, folds: Codes, asked: int | None) -> int:
    """By the error of predicting each held-out value from the other inputs of its row."""
    candidates = _linear_candidates(z, asked)
    if len(candidates) == 1:
        return candidates[0]
    rows = sample_rows(len(z), KERNEL_ROWS, 0)
    errors = np.zeros(len(candidates))
    for training_covariance, residual in _splits(z[rows], folds[rows]):
        axes = np.linalg.eigh(training_covariance)[1].T[::-1]
        unexplained = np.ones(z.shape[1])
        for place, axis in enumerate(axes[: len(candidates)]):
            residual = residual - np.outer(residual @ axis, axis)
            unexplained -= axis**2
            # Leaving an input out of its own projection divides its residual by 1 - leverage.
            errors[place] += np.sum(np.einsum("ij,ij->j", residual, residual) / np.maximum(unexplained, 1e-9) ** 2)
    return candidates[_simplest(errors)]


def choose_pls_components(z: Floats, y: Floats, folds: Codes, asked: int | None) -> int:
    candidates = _linear_candidates(z, asked)
    if len(candidates) == 1:
        return candidates[0]
    rows = sample_rows(len(z), LINEAR_ROWS, 0)
    return candidates[_simplest(_prediction_errors(z[rows], y[rows], folds[rows], candidates[-1]))]


def choose_kernel(
    z: Floats, y: Floats, folds: Codes, asked: int | None, sigmas: Sequence[float], n_landmarks: int, seed: int
) -> tuple[int, float]:
    """Components and sigma, tried on a low-rank model of a sample of rows. Fewer, then wider, is simpler."""
    most = min(KERNEL_COMPONENTS, len(z) // 2) if asked is None else check_supported(asked, len(z) - 2)
    least = asked or 1
    if least == most and len(sigmas) == 1:
        return most, sigmas[0]
    rows = sample_rows(len(z), KERNEL_ROWS, seed)
    z, y, folds = z[rows], y[rows], folds[rows]
    # With fewer landmarks than inputs, not even a linear relation could be told.
    landmark_rows = z[sample_rows(len(z), min(n_landmarks, max(KERNEL_LANDMARKS, 2 * z.shape[1])), seed)]
    errors = np.empty((most, len(sigmas)))
    for place, sigma in enumerate(sigmas):
        landmarks = Landmarks(landmark_rows, sigma)
        errors[:, place] = _prediction_errors(landmarks.expand(z, landmarks.basis()), y, folds, most)
    extra_components, place = divmod(_simplest(errors[least - 1 :].ravel()), len(sigmas))
    return least + extra_components, sigmas[place]


def _linear_candidates(z: Floats, asked: int | None) -> range:
    rank = len(principal_axes(covariance(z, z))[0])
    if asked is not None:
        return range(check_supported(asked, min(rank, len(z) - 2)), asked + 1)
    # One direction is always left over, or SPE would have nothing to watch.
    return range(1, max(min(rank - 1, len(z) // 2, LINEAR_COMPONENTS), 1) + 1)


def _prediction_errors(features: Floats, y: Floats, folds: Codes, most: int) -> Floats:
    """Held-out squared error of PLS with 1 to `most` components."""
    x, outputs = slice(features.shape[1]), slice(features.shape[1], None)
    errors = np.zeros(most)
    for joint, held_out in _splits(np.column_stack([features, y]), folds):
        pls = pls_from_covariances(joint[x, x], joint[x, outputs], most)
        scores, residual = held_out[:, x] @ pls.rotations, held_out[:, outputs].copy()
        for place in range(most):
            if place < scores.shape[1]:
                residual -= np.outer(scores[:, place], pls.quality_loadings[:, place])
            errors[place] += np.sum(residual**2)
    # An exact fit leaves only rounding, which must not choose among equals.
    return errors + 1e-12 * len(y)


def _splits(values: Floats, folds: Codes) -> Iterator[tuple[Floats, Floats]]:
    """Per fold: the covariance of the other folds, and this fold's rows centred on their mean."""
    values = values - values.mean(axis=0)
    products = values.T @ values
    for fold in np.unique(folds):
        held_out = values[folds == fold]
        if (n_training := len(values) - len(held_out)) > 1:
            mean = -held_out.sum(axis=0) / n_training
            scatter = products - held_out.T @ held_out - n_training * np.outer(mean, mean)
            yield scatter / (n_training - 1), held_out - mean


def _simplest(errors: Floats) -> int:
    return int(np.argmax(errors <= TOLERANCE * errors.min()))
