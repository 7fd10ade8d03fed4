"""Least squares for a mill's constants, and what the coils leave undetermined.

Each constant is pulled towards its starting value, so one that the coils say nothing about stays there. A coil's errors
are weighed by their joint scatter, since a hard slab raises all its forces at once. Each instrument may carry a steady
bias, which no number of coils averages away. Coils far from the rest lose weight.
A single coil cannot tell its own errors from the mill's, so the fit takes up only part of them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.stats import chi2

from millbench.records.arrays import Floats
from millbench.scenarios.plant.constants import Constant, force_and_heat_constants, housing_constants, with_values
from millbench.scenarios.plant.steady_coils import SteadyCoils
from millbench.simulator.spec import MillSpec

# Standard deviations of an instrument's steady bias. Errors are counted in these units.
_FORCE_BIAS, _FDT_BIAS_K, _GAP_BIAS_MM = 0.005, 2.0, 0.02
_LEAST_SCATTER = 0.5  # added to every error's, so that a table of a model's own figures is not trusted without end
# What a coil's errors are expected to be before any is seen: 5 %, 4 K and 0.2 mm. Many coils outweigh it.
_FORCE_SCATTER, _FDT_SCATTER, _GAP_SCATTER = 10.0, 2.0, 10.0
_REWEIGHINGS = 3
_STEP = 1e-2  # of a constant's doubt
_UNROLLABLE = 1e3  # the error of a coil that the model cannot roll with the constants on trial
_COILS_PER_RUN = 10  # neighbours share rolls and drift, so this many count as one in the uncertainty
DETERMINED_SHARE = 0.5  # of its doubt before, that a determined constant may have left

_Errors = Callable[[MillSpec], Floats]  # coils x readings, NaN where there is no reading


@dataclass(frozen=True)
class Fitted:
    name: str
    start: float
    value: float
    uncertainty: float  # 95 %, as a share of the value
    determined: bool
    confused_with: str | None  # the constant that could best stand in for it


def fit_constants(mill: MillSpec, coils: SteadyCoils) -> tuple[MillSpec, list[Fitted]]:
    """Steel and cooling first. They settle the thickness between stands, which the housings then rest on."""

    def force_and_heat_errors(trial: MillSpec) -> Floats:
        predicted = coils.predict(trial)
        errors = [
            np.log(predicted.force_kn / coils.force_kn) / _FORCE_BIAS,
            (predicted.fdt_c - coils.fdt_c) / _FDT_BIAS_K,
        ]
        return np.where(np.isnan(predicted.fdt_c)[:, None], _UNROLLABLE, np.column_stack(errors))

    def gap_errors(trial: MillSpec) -> Floats:
        return np.asarray((coils.gaps_mm(trial) - coils.gap_mm) / _GAP_BIAS_MM)

    grades = coils.table["grade"].to_numpy()
    constants = force_and_heat_constants(mill, dict.fromkeys(grades))
    of_stands = np.ones(len(mill.stands))
    scatter = np.append(_FORCE_SCATTER * of_stands, _FDT_SCATTER)
    mill, of_steel = _fit(mill, constants, force_and_heat_errors, scatter, grades, coils.follow_mass_flow)
    mill, of_housings = _fit(
        mill, housing_constants(mill), gap_errors, _GAP_SCATTER * of_stands, grades, lambda trial: None
    )
    return mill, of_steel + of_housings


def _fit(
    mill: MillSpec,
    constants: Sequence[Constant],
    errors_of: _Errors,
    expected_scatter: Floats,
    grades: np.ndarray,
    after_round: Callable[[MillSpec], None],
) -> tuple[MillSpec, list[Fitted]]:
    """The unknowns are each constant's move, in doubts, and then each instrument's bias."""
    limits, doubts = np.array([each.limits for each in constants]).T, np.array([each.doubt for each in constants])
    starts = np.clip([each.of(mill) for each in constants], *limits)
    recorded = np.isfinite(errors_of(mill))
    count, (coil_count, readings) = len(constants), recorded.shape
    is_grade = np.array([each.table == "grades" for each in constants])

    def trial(unknowns: Floats) -> MillSpec:
        return with_values(mill, constants, np.clip(starts * np.exp(doubts * unknowns[:count]), *limits))

    def errors(unknowns: Floats) -> Floats:
        return np.where(recorded, errors_of(trial(unknowns)) + unknowns[count:], 0.0)

    def residuals(unknowns: Floats) -> Floats:
        return np.append(weights * (errors(unknowns) @ whitening), unknowns)

    def jacobian(unknowns: Floats) -> Floats:
        here, slopes = errors(unknowns), np.zeros((len(unknowns), coil_count, readings))
        steps = np.where(unknowns + _STEP > bounds[1], -_STEP, _STEP)
        # No coil has two grades, so one trial moves them all.
        by_grade = errors(unknowns + np.append(is_grade, np.zeros(readings)) * steps) - here if is_grade.any() else here
        for index, constant in enumerate(constants):
            if is_grade[index]:
                slopes[index] = by_grade * (grades == constant.member)[:, None] / steps[index]
            else:
                slopes[index] = (errors(unknowns + steps * identity[index]) - here) / steps[index]
        slopes[count:] = np.eye(readings)[:, None, :] * recorded
        return np.vstack([(weights * (slopes @ whitening)).reshape(len(unknowns), -1).T, identity])

    bounds = np.column_stack([np.log(limits / starts) / doubts, np.tile([[-np.inf], [np.inf]], readings)])
    unknowns, identity = np.zeros(count + readings), np.eye(count + readings)
    whitening, weights = np.diag(1.0 / expected_scatter), np.ones((coil_count, 1))
    for _ in range(_REWEIGHINGS):
        unknowns = least_squares(residuals, unknowns, jacobian, bounds, "dogbox", ftol=1e-3, max_nfev=15).x
        after_round(trial(unknowns))
        whitening, weights = _weighing(errors(unknowns), expected_scatter)
        weights /= np.sqrt(min(_COILS_PER_RUN, coil_count))

    slopes = jacobian(unknowns)
    covariance = np.linalg.inv(slopes.T @ slopes)[:count, :count]
    left = np.sqrt(np.diag(covariance))
    likeness = np.abs(covariance / np.outer(left, left) - np.eye(count))
    fitted = trial(unknowns)
    return fitted, [
        Fitted(
            name=constant.name,
            start=float(starts[index]),
            value=constant.of(fitted),
            uncertainty=float(np.expm1(1.96 * doubts[index] * left[index])),
            determined=bool(left[index] < DETERMINED_SHARE),
            confused_with=constants[likeness[index].argmax()].name if likeness[index].max() > 0.5 else None,
        )
        for index, constant in enumerate(constants)
    ]


def _weighing(errors: Floats, expected_scatter: Floats) -> tuple[Floats, Floats]:
    """The matrix that makes a coil's errors independent and of size 1, and each coil's weight."""
    coil_count, readings = errors.shape
    usual = 1.4826 * np.median(np.abs(errors), axis=0) + _LEAST_SCATTER
    tamed = np.clip(errors, -3.0 * usual, 3.0 * usual)
    trust = 1.0 - 1.0 / coil_count**2  # in the scatter that the coils show
    scatter = trust * tamed.T @ tamed / coil_count + np.diag((1.0 - trust) * expected_scatter**2 + _LEAST_SCATTER**2)
    whitening = np.linalg.inv(np.linalg.cholesky(scatter)).T
    distances = ((errors @ whitening) ** 2).sum(axis=1, keepdims=True)
    far = chi2.ppf(0.99, readings)
    return whitening, far / np.maximum(distances, far)
