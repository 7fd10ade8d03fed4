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
_NO_FAULT = (*_NO_LABEL, "", "none", "keine", "无")
_COILS_SCHEMA = truth.COILS_SCHEMA.append(pa.field("label", pa.string())).append(pa.field("defective", pa.bool_()))

Ledger = dict[str, dict[str, Any]]  # by coil: its row of ledger.parquet


def ledger_rows(readers: Sequence[Reader], report: ImportReport) -> pd.DataFrame:
    if not (readers[0].has("coil") and readers[0].has("causes")):
        raise InputError(f'{readers[0].table.path}: a ledger needs columns named "coil" and "causes". Map them.')
    rows = read_rows(readers, report)
    return without(rows, ~_names_a_fault(rows), "no symptom or cause", report)


def gather_ledger(
    ledgers: Sequence[pd.DataFrame], facts: pd.DataFrame, sound: Sequence[str], report: ImportReport
) -> Ledger:
    """From ledgers' rows and the coil table's own columns. The label of a ``sound`` coil stands against them."""
    ids, entries = {id_key(coil): coil for coil in facts["coil"]}, dict[str, dict[str, list[str]]]()
    known = [
        without(rows, ~rows["coil"].map(id_key).isin(ids), "its coil is not among those imported", report)
        for rows in ledgers
    ]
    sound_keys = set(map(id_key, sound))
    for rows in (*known, facts[_names_a_fault(facts)]):
        for row in _entry_texts(rows).itertuples():
            coil = ids[id_key(row.coil)]
            if id_key(coil) in sound_keys:
                report.note(f"Coil {coil!r} is labelled sound, but has a symptom or cause. The label stands.")
                continue
            entry = entries.setdefault(coil, {"symptoms": [], "causes": []})
            entry["symptoms"] += [row.symptom.casefold()] * bool(row.symptom)
            entry["causes"] += _causes(row.causes)
    for rows in known:
        without(rows, rows["coil"].map(id_key).isin(sound_keys), "its coil is labelled sound", report)
    return {
        coil: {
            "coil": coil,
            "symptom": "; ".join(dict.fromkeys(entry["symptoms"])) or None,
            "causes": list(dict.fromkeys(entry["causes"])),
        }
        for coil, entry in entries.items()
    }


def _entry_texts(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.reindex(columns=["coil", "symptom", "causes"]).astype("string").fillna("")


def _causes(cell: str) -> list[str]:
    return [cause for cause in map(folded, re.split(r"[;,+|、]", cell)) if cause not in _NO_FAULT]


def _names_a_fault(rows: pd.DataFrame) -> pd.Series:
    """Some plants list every coil in their ledger, with "OK" or nothing beside the sound ones."""
    words = ({folded(row.symptom), *_causes(row.causes)} for row in _entry_texts(rows).itertuples())
    return pd.Series([bool(each.difference(_NO_FAULT, SOUND)) for each in words], rows.index, bool)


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
    """A sign after a grade is part of it: A+, A and A- are three labels."""
    whole = re.fullmatch(r"(-?\d+)([.,]0*)?", label.strip())
    signs = re.search(r"\w([-+*\u2212\u2013 ]*)$", label.strip())
    ending = re.sub("[\u2212\u2013]", "-", signs[1].replace(" ", "")) if signs else ""
    return whole[1] if whole else folded(label) + ending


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
