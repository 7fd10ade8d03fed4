"""A labelled data set made of a plant's healthy coils, with simulated faults added to half of the test coils."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from millbench.records import truth
from millbench.records.coil import Coil
from millbench.records.data_set import COILS_FILE, SIGNALS_FILE, TRUTH_FOLDER, DataSet
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.writing import CoilWriter, staged_data_set
from millbench.scenarios.mills.prepared import prepared
from millbench.scenarios.plant.healthy import roles_in_time
from millbench.scenarios.plant.responses import FaultyCoil, add_fault, passage_times_s, quiet_mill
from millbench.scenarios.plant.summaries import product_names, summarised
from millbench.scenarios.recording.truth_rows import fault_rows, harm_row
from millbench.scenarios.study import Case, Study, scatter_faults
from millbench.simulator.description import describe_line
from millbench.simulator.mill import Mill
from millbench.simulator.noise import stream_key
from millbench.simulator.spec import MillSpec

_FAULTS_TRIED = 5  # on one coil, until one shows in the recorded channels and does not wreck the strip


@dataclass(frozen=True)
class AddedFaults:
    data: DataSet
    left_out: dict[str, int]  # test coils, by reason


def add_faults(
    data: str | Path,
    mill: MillSpec,
    study: Study,
    out: str | Path,
    seed: int = 0,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> AddedFaults:
    """Writes the new data set into the folder ``out``. ``study`` gives only the faults and how they are drawn.

    Each real coil appears once, so no method can subtract one copy from another. A coil that cannot take a fault is no
    healthy test coil either, since its product would then tell its label.
    """
    plant, quiet = DataSet(data), quiet_mill(mill)
    if plant.line.stand_count != quiet.stand_count:
        raise InputError(f"{data}: has {plant.line.stand_count} stands, and {mill.name} has {quiet.stand_count}.")
    if Path(out).resolve() == plant.folder.resolve():
        raise InputError(f"{out}: is the plant's own data set. Choose another folder.")
    roles, rng = roles_in_time(plant), np.random.default_rng(stream_key(seed, "added faults"))
    cases, chosen, left_out = study.cases(rng), _faulty_coils(plant, roles, study, rng), Counter[str]()
    facts, coils, faults = [], [], []
    line = completed_line(plant, mill)
    with staged_data_set(out, line) as staged:
        with CoilWriter(staged / SIGNALS_FILE) as signals:
            for done, coil in enumerate(plant.read(roles), start=1):
                on_progress(done, len(roles))
                added = None
                if roles[coil.id] == "test":
                    if not _has_stand_in(quiet, line, coil, summary := summarised(line, [coil])):
                        left_out["are not whole, or of a product that the mill cannot roll"] += 1
                        continue
                    added = _with_fault(quiet, line, coil, summary, cases, rng) if coil.id in chosen else None
                coil = added.coil if added else coil
                signals.add(coil.id, pa.Table.from_pandas(coil.signals, preserve_index=False))
                facts.append({"coil": coil.id, **coil.facts})
                coils.append({"coil": coil.id, "role": roles[coil.id], **_coil_truth(added)})
                faults += [_fault_truth(added, line)] if added else []
        if not faults:
            raise InputError(
                f"{data}: no fault could be added, as {mill.name} rolls none of the test coils. Calibrate a mill on "
                "these coils, and check that the coil table has their grade, width_mm and thickness_mm."
            )
        pd.DataFrame(facts).to_parquet(staged / COILS_FILE, index=False)
        pq.write_table(pa.Table.from_pylist(coils, truth.COILS_SCHEMA), staged / TRUTH_FOLDER / truth.COILS)
        pq.write_table(pa.Table.from_pylist(faults, truth.FAULTS_SCHEMA), staged / TRUTH_FOLDER / truth.FAULTS)
    return AddedFaults(DataSet(out), dict(left_out))


def completed_line(plant: DataSet, spec: MillSpec) -> Line:
    """The plant's line, with the mill's distances and influence coefficients where it gives none of its own."""
    mill, influence = prepared(spec), {}
    for name in plant.coils.get("product", pd.Series()).dropna().unique():
        with suppress(InputError):
            influence[name] = mill.nominal(name).response.influence  # under the plant's spelling of the product
    modelled = describe_line(mill, [], plant.line.sample_period_s).model_copy(update={"influence": influence})
    keys = ("influence", "stand_spacing_m", "exit_gauge_m")
    return plant.line.model_copy(update={key: getattr(plant.line, key) or getattr(modelled, key) for key in keys})


def _faulty_coils(plant: DataSet, roles: dict[str, str], study: Study, rng: np.random.Generator) -> set[str]:
    tested = plant.coils.loc[[coil for coil, role in roles.items() if role == "test"]]
    if study.independent_labels:
        return {coil for coil in tested.index if rng.integers(2)}
    shuffled = tested.sample(frac=1, random_state=rng).sort_values("campaign", kind="stable")
    return set(shuffled.index[::2])


def _has_stand_in(mill: Mill, line: Line, coil: Coil, summary: pd.DataFrame) -> bool:
    if not {"rolling_s", "width_mm", "thickness_mm"} <= set(summary) or passage_times_s(line, coil) is None:
        return False
    try:
        mill.nominal(product_names(summary).iloc[0])
    except InputError:
        return False
    return True


def _with_fault(
    mill: Mill, line: Line, coil: Coil, summary: pd.DataFrame, cases: Iterator[Case], rng: np.random.Generator
) -> FaultyCoil | None:
    for case in islice(cases, _FAULTS_TRIED):
        # In a campaign of two coils, one gets the fault.
        pair = scatter_faults(iter([case]), [summary["rolling_s"].iloc[0]] * 2, mill.stand_count, rng)
        (fault,) = (fault for present in pair for fault in present.values())
        added = add_fault(mill, line, coil, summary, fault, int(rng.integers(2**63)))
        if added and added.active_s:
            return added
    return None


def _coil_truth(added: FaultyCoil | None) -> dict[str, Any]:
    """The stand-in tells the harm, but not how much of the real strip is in tolerance."""
    if added is None:
        return {"fault_count": 0, "harmed": False, "harmed_s": []}
    return harm_row(added.stand_in) | {"harmed_s": added.harmed_s}


def _fault_truth(added: FaultyCoil, line: Line) -> dict[str, Any]:
    """The stand-in's, on the real coil's clock and channels."""
    (row,) = fault_rows(added.stand_in, line.stand_count)
    return row | {
        "coil": added.coil.id,
        "onset_s": added.active_s[0][0],
        "active_s": added.active_s,
        "channels": [name for name in row["channels"] if name in added.coil.signals],
    }
