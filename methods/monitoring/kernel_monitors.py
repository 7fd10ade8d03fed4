"""The kernel PLS monitor and its weighted form."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from millbench.methods.arrays import ArrayOrFrame, Codes, sample_rows, squared_norms
from millbench.methods.inputs import as_matrix, check_between, check_count
from millbench.methods.monitoring.far_field import FarFieldModel, extend
from millbench.methods.monitoring.kernel_fit import fit_exact, fit_linear_kernel, fit_low_rank
from millbench.methods.monitoring.kernel_model import KernelModel
from millbench.methods.monitoring.linear_model import pls_model
from millbench.methods.monitoring.linear_monitors import linear_fitter
from millbench.methods.monitoring.model import Fitter, Model
from millbench.methods.monitoring.monitor import FLEXIBLE_ROWS_PER_INPUT, QualityMonitor
from millbench.methods.monitoring.rbf import Landmarks
from millbench.methods.monitoring.selection import WIDTHS, choose_kernel, choose_pls_components
from millbench.records.arrays import Floats
from millbench.records.errors import InputError

EXACT_ROWS = 5_000
DEFAULT_LANDMARKS = 500
MOST_LANDMARKS = 20_000  # an exact fit of this many rows holds 1.6 GB
MOST_LOW_RANK_LANDMARKS = 5_000


@dataclass(eq=False, repr=False, kw_only=True)
class KPLSMonitor(QualityMonitor):
    """PLS in the feature space of a Gaussian kernel.

    `sigma` is in z-scored units; None chooses it on held-out groups. The fit is exact when there are no more rows
    than `n_landmarks`, and low-rank otherwise; None means exact up to 5,000 rows and 500 landmarks beyond.
    `extrapolate=False` gives the published statistics, which fade far from the training data.
    """

    kernel: Literal["rbf", "linear"] = "rbf"
    sigma: float | None = None
    n_landmarks: int | None = None
    extrapolate: bool = True
    random_state: int = 0

    def gradients(self, X: ArrayOrFrame) -> dict[str, ArrayOrFrame]:
        """Derivatives of the published, unsmoothed `t2` and `spe` with respect to each input, in X's units."""

        def of_scaled(z: Floats) -> Floats:
            model = self.model_.kernel if isinstance(self.model_, FarFieldModel) else self.model_
            if not isinstance(model, KernelModel):
                raise InputError("gradients are for kernel='rbf'. Use contributions with a linear kernel.")
            return model.gradients(z) * self.scaling_.weights / self.scaling_.scale

        gradients = self._map_scaled(of_scaled, X)
        return {name: self._like_inputs(gradients[:, place], X) for place, name in enumerate(self.limits_)}

    def _choose(self, z: Floats, y: Floats, folds: Codes) -> Fitter:
        self.sigma_: float | None = None
        if self.kernel == "linear":
            n_linear = choose_pls_components(z, y, folds, self.n_components)
            return linear_fitter(lambda z, y: pls_model(fit_linear_kernel(z, y, n_linear)))
        if self.kernel != "rbf":
            raise InputError(f"kernel must be 'rbf' or 'linear', not {self.kernel!r}.")
        check_count("random_state", self.random_state, 0)
        n_landmarks, seed = self._count_landmarks(len(z)), self.random_state
        n_components, sigma = choose_kernel(z, y, folds, self.n_components, self._sigmas(z), n_landmarks, seed)
        self.sigma_ = sigma

        def fit(z: Floats, y: Floats) -> tuple[Model, Floats]:
            if len(z) <= n_landmarks:
                model, statistics = fit_exact(z, y, n_components, sigma)
            else:
                landmarks = Landmarks(z[sample_rows(len(z), n_landmarks, seed)], sigma)
                model, statistics = fit_low_rank(z, y, n_components, landmarks)
            return extend(model, z, statistics, seed) if self.extrapolate else (model, statistics)

        return fit

    def _rows_per_input(self) -> int:
        return FLEXIBLE_ROWS_PER_INPUT if self.kernel == "rbf" else super()._rows_per_input()

    def _count_landmarks(self, n_rows: int) -> int:
        check_count("n_landmarks", self.n_landmarks, max(self.n_components or 0, 2))
        if self.n_landmarks is None:
            return n_rows if n_rows <= EXACT_ROWS else DEFAULT_LANDMARKS
        if self.n_landmarks > MOST_LOW_RANK_LANDMARKS and n_rows > min(self.n_landmarks, MOST_LANDMARKS):
            raise InputError(
                f"n_landmarks is {self.n_landmarks} for {n_rows} rows. An exact fit takes at most {MOST_LANDMARKS} "
                f"rows, and a low-rank one at most {MOST_LOW_RANK_LANDMARKS} landmarks."
            )
        return self.n_landmarks

    def _sigmas(self, z: Floats) -> list[float]:
        rms_distance = float(np.sqrt(2 * squared_norms(z).mean()))
        if self.sigma is None:
            return [width * rms_distance for width in WIDTHS]
        # Outside this range, rounding is all that tells the kernel's entries apart.
        check_between("For these rows, sigma", self.sigma, 1e-3 * rms_distance, 1e4 * rms_distance)
        return [float(self.sigma)]


@dataclass(eq=False, repr=False, kw_only=True)
class WKPLSMonitor(KPLSMonitor):
    """Kernel PLS on z-scored inputs times their weights (Eq. 34).

    `weights` has one number per input, in order or by column name; None weighs all alike. They are rescaled to a
    root mean square of 1, so that only their ratios count, unless `rescale_weights` is False.
    """

    weights: ArrayOrFrame = None
    rescale_weights: bool = True

    def _input_weights(self) -> Floats:
        given = np.ones(self.n_features_in_) if self.weights is None else self.weights
        if isinstance(given, Mapping | pd.Series):
            columns = range(self.n_features_in_) if self.columns_ is None else self.columns_
            if missing := [column for column in columns if column not in given]:
                raise InputError(f"weights has no entry for the columns {missing}. Weights by name need X as a frame.")
            given = [given[column] for column in columns]
        if np.shape(given) != (self.n_features_in_,):
            raise InputError(f"weights has shape {np.shape(given)}, but X has {self.n_features_in_} columns.")
        weights = np.abs(as_matrix(pd.DataFrame([list(given)], columns=self.columns_), "weights")[0])
        rms = np.sqrt(np.mean(weights**2))
        self.weights_ = weights / rms if self.rescale_weights and rms > 0 else weights
        return np.asarray(self.weights_)
