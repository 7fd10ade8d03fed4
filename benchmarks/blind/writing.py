"""Writing a folder of tasks as files that any language can read."""

import json
import pickle
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from millbench.benchmarks.blind.task_folders import TaskFolder
from millbench.benchmarks.tracks import TRACKS
from millbench.methods.causes import Ledger
from millbench.methods.prediction.labelled import LabelledSegments
from millbench.records.coil import Coil
from millbench.records.data_set import COILS_FILE, SIGNALS_FILE
from millbench.records.line import Line
from millbench.records.views.shape import feature_stages
from millbench.records.writing import CoilWriter, write_line


def write_task_folder(task: TaskFolder, folder: Path) -> None:
    form, (line, *parts) = TRACKS[task.tracks[0]].form, pickle.loads(task.eval_set.training_data())
    _write_line(line, folder)
    for name, given in zip(form.training_files, parts, strict=True):
        if isinstance(given, list):
            _write_coils(line, given, folder / name)
        elif isinstance(given, Ledger):
            _write_ledger(line, given, folder / name)
        elif isinstance(given, LabelledSegments):
            for suffix, part in (("", given), ("-unbalanced", given.unbalanced)):
                labelled = part.features.assign(defective=part.defective, coil=part.coils, campaign=part.campaigns)
                labelled.to_parquet(folder / f"{name}{suffix}.parquet", index=False)
        else:
            given.booster_.save_model(folder / f"{name}.txt")
    if form.whole_coils:
        _write_coils(line, (replace(coil, id=alias) for alias, coil in task.questions()), folder / "test")
        _write_coils(line, (copy for _, _, copy in task.cut_copies()), folder / "cut")
        return
    (folder / "features.json").write_text(json.dumps(feature_stages(line), indent=1), encoding="utf-8")
    with CoilWriter(folder / "test.parquet") as writer:
        for alias, question in task.questions():
            rows = question[0].assign(defective=question[1]) if isinstance(question, tuple) else question
            writer.extend(_arrow(pd.DataFrame({form.case: alias, "segment": range(len(rows)), **rows})))


def _arrow(rows: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(rows, preserve_index=False, nthreads=1).replace_schema_metadata()


def _write_line(line: Line, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_line(folder, line)


def _write_coils(line: Line, coils: Iterable[Coil], folder: Path) -> None:
    """As a data set without truth. No coils, no folder."""
    facts = []
    with CoilWriter(folder / SIGNALS_FILE) as signals:
        for coil in coils:
            folder.mkdir(exist_ok=True)
            signals.add(coil.id, _arrow(coil.signals))
            facts.append({"coil": coil.id, **coil.facts})
    if facts:
        pd.DataFrame(facts).to_parquet(folder / COILS_FILE, index=False)
        _write_line(line, folder)


def _write_ledger(line: Line, ledger: Ledger, folder: Path) -> None:
    _write_coils(line, (case.coil for case in ledger.cases), folder)
    written_down = [(case.coil.id, cause) for case in ledger.cases for cause in case.causes]
    pd.DataFrame(written_down, columns=["coil", "cause"]).to_parquet(folder / "causes.parquet", index=False)
    (folder.parent / "causes.json").write_text(json.dumps(ledger.causes, indent=1), encoding="utf-8")
