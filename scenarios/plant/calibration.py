"""Fitting a mill file to a plant's healthy coils."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.validation import validated
from millbench.scenarios.mills import load_mill
from millbench.scenarios.plant.coil_table import coil_table, require_coils, require_same_stands
from millbench.scenarios.plant.fitting import Fitted, fit_constants
from millbench.scenarios.plant.healthy import evenly_spaced
from millbench.scenarios.plant.look_alikes import Noise, look_alikes, with_ground_rolls, with_noise, with_offsets
from millbench.scenarios.plant.practice import with_practice
from millbench.scenarios.plant.realism import Realism, realism
from millbench.scenarios.plant.starting_mill import adapted_to_plant, grades_of, nearest_built_in
from millbench.scenarios.plant.steady_coils import SteadyCoils
from millbench.scenarios.plant.summaries import product_names, unmeasured
from millbench.scenarios.plant.verdict import Evidence, judged
from millbench.simulator.spec import CalibrationVerdict, MillSpec

LEAST_COILS = 10  # for a pass. One is enough for a fit.
MOST_COILS, FOLDS = 500, 5
_MOST_LOOK_ALIKES, _TUNING_LOOK_ALIKES, _TUNING_ROUNDS = 100, 20, 2
_MOST_JUDGED = 100
FITTED = "Fitted to"  # starts the description of a calibrated mill


@dataclass(frozen=True)
class Calibration:
    mill: MillSpec  # with the verdict as its ``calibration``
    verdict: CalibrationVerdict
    start: str  # the name of the mill that it started from
    constants: list[Fitted]
    noise: list[Noise]
    # Model less plant, a row per coil: each force in per cent, each gap in um and FDT in K.
    usual_errors: pd.DataFrame  # of a mill with usual constants, which shows a wrong unit
    start_errors: pd.DataFrame
    held_out_errors: pd.DataFrame  # each by a fit that did not see the coil's run of neighbours
    check_errors: pd.DataFrame | None  # on the coils of a second data set
    realism: Realism | None
    left_out: dict[str, int]  # coils, by reason
    refused_products: list[str]  # why each is not in the mill's mix
    planned: list[str]  # readings that the plant does not record, and for which its set-up or target stood in
    assumed: list[str]  # inputs that it does not give at all, and that are the starting mill's


def calibrate(
    data: str | Path,
    start: str | Path | None = None,
    name: str = "plant",
    seed: int = 0,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    check: str | Path | None = None,
) -> Calibration:
    """Fits the mill ``start``, or the nearest built-in one, to the data set in the folder ``data``.

    ``check`` is a second data set, which is only predicted, and counts in the verdict.
    Only what a plant records is read, and a label that calls a coil faulty. Bad input raises ``InputError``.
    """
    plant, steps = DataSet(data), FOLDS + 2
    on_progress(0, steps)
    table, left_out, coil_count = coil_table(plant, MOST_COILS)
    nearest = nearest_built_in(plant.line.name, table)
    template = nearest if start is None else load_mill(start)
    first = adapted_to_plant(template, table, plant.line.stand_count)
    rollable = np.isfinite(SteadyCoils(first, table).predict(first).fdt_c)
    left_out["have speeds or thicknesses that no pass schedule fits"] += int((~rollable).sum())
    require_coils(table := table[rollable], left_out, data)

    held_out = [pd.DataFrame()]
    folds = np.arange(len(table)) * FOLDS // len(table)
    for fold in np.unique(folds).tolist() if len(table) > 1 else ():
        fitted_on = table[folds != fold]
        trial = fit_constants(first, SteadyCoils(first, fitted_on))[0]
        held_out.append(prediction_errors(trial, table[(folds == fold) & table["grade"].isin(fitted_on["grade"])]))
        on_progress(fold + 1, steps)

    coils = SteadyCoils(first, table)
    mill, constants = fit_constants(first, coils)
    held_out_errors = pd.concat(held_out)
    counted = "1 coil" if len(table) == 1 else f"{len(table)} coils"
    described = {"name": name, "description": f"{FITTED} {counted}, starting from {template.name}"}
    grades = {grade: mill.grades[grade].model_dump() for grade in sorted(set(table["grade"]))}
    mill = validated(MillSpec, mill.model_dump() | described | {"grades": grades}, data)
    try:
        mill, refused = with_practice(_with_scatter(mill, prediction_errors(mill, table)), coils)
    except InputError as error:
        raise InputError(f"{data}: {error}") from None
    on_progress(FOLDS + 1, steps)

    orders = table[product_names(table).isin(mill.products)]
    some = orders.loc[evenly_spaced(orders.index, _TUNING_LOOK_ALIKES)]
    before, noise = mill.sensors, list[Noise]()
    for attempt in range(_TUNING_ROUNDS):
        if len(simulated := look_alikes(mill, plant, some, seed + attempt + 1)):
            mill = with_offsets(with_ground_rolls(mill, some, simulated), some, simulated)
            mill, noise = with_noise(mill, some.loc[simulated.index], simulated)
    noise = [Noise(each.name, getattr(before, each.name), each.value, each.determined) for each in noise]
    compared = orders.iloc[-_MOST_LOOK_ALIKES:]
    likeness = realism(compared, look_alikes(mill, plant, compared, seed), seed)
    on_progress(steps, steps)
    start_errors = prediction_errors(first, table).loc[held_out_errors.index]
    planned, assumed = unmeasured(plant, table)
    evidence = [Evidence("On coils that it did not fit", held_out_errors, coil_count, planned)]
    if coil_count == 1:
        evidence = [Evidence("On the one coil that it fitted", prediction_errors(mill, table), 1, planned)]
    evidence += [] if check is None else [_checked(mill, check)]
    # A start that failed may have taken up a wrong unit itself, and then vouches for nothing.
    failed = template.calibration and template.calibration.outcome == "fail"
    usual = adapted_to_plant(nearest, table, plant.line.stand_count) if failed else first
    verdict = judged(evidence, usual_errors := prediction_errors(usual, table), LEAST_COILS)
    return Calibration(
        mill.model_copy(update={"calibration": verdict}),
        verdict,
        template.name,
        constants,
        noise,
        usual_errors,
        start_errors,
        held_out_errors,
        None if check is None else evidence[-1].errors,
        likeness,
        +left_out,
        refused,
        planned,
        assumed,
    )


def prediction_errors(mill: MillSpec, table: pd.DataFrame) -> pd.DataFrame:
    """Model less plant, for the summaries of coils whose grades the mill has. Unrecorded readings are left out."""
    if table.empty:
        return pd.DataFrame()
    coils, stands = SteadyCoils(mill, table), range(1, len(mill.stands) + 1)
    predicted = coils.predict(mill)
    errors = [100 * (predicted.force_kn / coils.force_kn - 1), predicted.fdt_c - coils.fdt_c]
    errors.append(1000 * (coils.gaps_mm(mill) - coils.gap_mm))
    names = [*(f"f{n}_force_pct" for n in stands), "fdt_k", *(f"f{n}_gap_um" for n in stands)]
    return pd.DataFrame(np.column_stack(errors), table.index, names).dropna(axis="columns", how="all")


def errors_on(mill: MillSpec, data: str | Path) -> pd.DataFrame:
    """As ``Calibration.held_out_errors``, for another data set's healthy coils of the grades that the mill has."""
    return _checked(mill, data).errors


def verdict_on(mill: MillSpec, data: str | Path) -> CalibrationVerdict:
    """Whether any mill fits the data set in the folder ``data``, by the limits of calibration. Nothing is fitted."""
    return judged([_evidence("On the plant's coils", mill, data, _MOST_JUDGED)], least_coils=LEAST_COILS)


def _checked(mill: MillSpec, data: str | Path) -> Evidence:
    return _evidence("On the second data set", mill, data, MOST_COILS)


def _evidence(where: str, mill: MillSpec, data: str | Path, most: int) -> Evidence:
    plant = DataSet(data)
    require_same_stands(mill, plant)
    table, _, coil_count = coil_table(plant, most)
    mill = mill.model_copy(update={"grades": grades_of(mill)})
    errors = prediction_errors(mill, table[table["grade"].isin(mill.grades)])
    return Evidence(where, errors, coil_count, unmeasured(plant, table)[0])


def _with_scatter(mill: MillSpec, errors: pd.DataFrame) -> MillSpec:
    """What all stands of a coil miss together is taken for its steel."""
    if len(errors) < LEAST_COILS:
        return mill
    common = errors.filter(like="force").mean(axis=1).dropna() / 100
    scatter = 1.4826 * float((common - common.median()).abs().median())
    return mill.model_copy(update={"variation": mill.variation.model_copy(update={"hardness": min(scatter, 0.1)})})
