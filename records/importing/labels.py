"""What a plant knows of its coils' faults: a label column and a ledger, written to ``truth/``."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from millbench.records import truth
from millbench.records.errors import InputError
from millbench.records.importing.coil_table import id_key, read_rows, without
from millbench.records.importing.names import folded
from millbench.records.importing.reader import Reader
from millbench.records.importing.report import ImportReport

SOUND = ("0", "false", "ok", "good", "sound", "normal", "healthy", "pass", "合格", "正常")
DEFECTIVE = ("1", "true", "ng", "nok", "bad", "defect", "defective", "faulty", "fail", "不合格", "异常")
_NO_LABEL = ("n_a", "na", "nan", "null", "-", "?")
_COILS_SCHEMA = truth.COILS_SCHEMA.append(pa.field("label", pa.string())).append(pa.field("defective", pa.bool_()))

Ledger = dict[str, dict[str, Any]]  # by coil: its row of ledger.parquet


def read_ledger(sources: Sequence[Sequence[Reader]], coil_ids: Sequence[str], report: ImportReport) -> Ledger:
    """A coil may have several rows, and a cell several causes."""
    ids, entries = {id_key(coil): coil for coil in coil_ids}, dict[str, dict[str, list[str]]]()
    for readers in sources:
        if not (readers[0].has("coil") and readers[0].has("causes")):
            raise InputError(f'{readers[0].table.path}: a ledger needs columns named "coil" and "causes". Map them.')
        rows = read_rows(readers, report)
        rows = without(rows, ~rows["coil"].map(id_key).isin(ids), "its coil is not among those imported", report)
        for row in rows.reindex(columns=["coil", "symptom", "causes"]).astype("string").fillna("").itertuples():
            entry = entries.setdefault(ids[id_key(row.coil)], {"symptoms": [], "causes": []})
            entry["symptoms"] += [row.symptom.casefold()] * bool(row.symptom)
            causes = (folded(cause) for cause in re.split(r"[;,+|、]", row.causes))
            entry["causes"] += [cause for cause in causes if cause and cause not in _NO_LABEL]
    return {
        coil: {
            "coil": coil,
            "symptom": "; ".join(dict.fromkeys(entry["symptoms"])) or None,
            "causes": list(dict.fromkeys(entry["causes"])),
        }
        for coil, entry in entries.items()
    }


def defective_labels(labels: pd.Series, sound: Sequence[str] | None, table_name: str) -> dict[str, bool | None]:
    """Whether each label means a defect. With ``sound`` given, every other label does."""
    keys = {label: _label_key(label) for label in labels.dropna().unique()}
    sound_keys = SOUND if sound is None else [_label_key(label) for label in sound]
    given = {label: key for label, key in keys.items() if key not in _NO_LABEL or key in sound_keys}
    if sound is None and (unknown := [label for label, key in given.items() if key not in (*SOUND, *DEFECTIVE)]):
        raise InputError(
            f"{table_name}: the label {unknown[0]!r} may mean a sound coil or a defective one. In the mapping, list "
            'the labels of sound coils for this source, such as sound = ["A", "prime"].'
        )
    if given and sound is not None and not set(given.values()) & set(sound_keys):
        raise InputError(
            f"{table_name}: no coil has a label in sound, and the first has {next(iter(given))!r}. Correct it."
        )
    return {label: key not in sound_keys for label, key in given.items()}


def _label_key(label: str) -> str:
    whole = re.fullmatch(r"(-?\d+)([.,]0*)?", label.strip())
    return whole[1] if whole else folded(label)


def write_truth(
    folder: Path, labels: pd.Series, meanings: dict[str, bool | None], ledger: Ledger, others_are_sound: bool
) -> pd.Series:
    """``labels`` is indexed by coil. Returns whether each coil is defective, with None where nothing is known."""
    coils, faults = [], []
    for coil, label in labels.items():
        labelled = meanings.get(label)
        defective = coil in ledger or (False if labelled is None and others_are_sound else labelled)
        causes = (ledger[coil]["causes"] if coil in ledger else []) or ["defective"] * bool(defective)
        count = None if defective is None else len(causes)
        coils.append(
            {"coil": coil, "fault_count": count, "label": label if pd.notna(label) else None, "defective": defective}
        )
        faults += [{"coil": coil, "fault": cause, "inherited": False} for cause in causes]
    pq.write_table(pa.Table.from_pylist(coils, _COILS_SCHEMA), folder / truth.COILS)
    pq.write_table(pa.Table.from_pylist(faults, truth.FAULTS_SCHEMA), folder / truth.FAULTS)
    if ledger:
        pq.write_table(pa.Table.from_pylist(list(ledger.values()), truth.LEDGER_SCHEMA), folder / truth.LEDGER)
    return pd.Series([coil["defective"] for coil in coils], dtype=object)
