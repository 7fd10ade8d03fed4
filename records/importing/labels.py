"""What a plant knows of its coils' faults: a label column and a ledger, written to ``truth/``."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from millbench.records import truth
from millbench.records.errors import InputError
from millbench.records.importing.coil_table import CoilTable, id_key, read_rows, use, without
from millbench.records.importing.mapping import SourceMapping
from millbench.records.importing.names import folded
from millbench.records.importing.reader import Reader
from millbench.records.importing.report import ImportReport
from millbench.records.importing.signals import LabelRuns
from millbench.records.importing.suspects import listed

SOUND = ("0", "false", "ok", "good", "sound", "normal", "healthy", "pass", "合格", "正常")
DEFECTIVE = ("1", "true", "ng", "nok", "bad", "defect", "defective", "faulty", "fail", "不合格", "异常")
_NO_LABEL = ("n_a", "na", "nan", "null", "-", "?")
_NO_FAULT = (*_NO_LABEL, "", "none", "keine", "无")
_COILS_SCHEMA = truth.COILS_SCHEMA.append(pa.field("label", pa.string())).append(pa.field("defective", pa.bool_()))

Ledger = dict[str, dict[str, Any]]  # by coil: its row of ledger.parquet


def write_labels(
    folder: Path,
    facts: pd.DataFrame,
    tables: Sequence[CoilTable],
    ledgers: Sequence[Sequence[Reader]],
    timed: dict[str, dict[str, truth.Intervals]],
    others_are_sound: bool,
    report: ImportReport,
) -> pd.Series:
    """Returns whether each coil is defective, with None where nothing is known."""
    labels = facts.get("label", pd.Series(None, facts.index, object)).set_axis(facts["coil"])
    labelled = next((table for table in tables if "label" in table.rows), None)
    meanings = defective_labels(labels, labelled.source.sound, labelled.name) if labelled else {}
    sound = [str(coil) for coil, label in labels.items() if meanings.get(label) is False]
    worded = next((table for table in tables if {"symptom", "causes"} & set(table.rows)), None)
    if worded:  # its wordings must be plain where no label speaks
        unlabelled = facts[labels.map(meanings).isna().to_numpy()]
        _names_a_fault(unlabelled, worded.source.sound, worded.name, len(facts))
    faulty = _names_a_fault(facts, (worded and worded.source.sound) or (), "", len(facts))
    rows = [_ledger_rows(readers, facts, report) for readers in ledgers]
    ledger = _gather_ledger(rows, facts, faulty, sound, report)
    return _write_truth(folder, labels, meanings, ledger, timed, others_are_sound)


def _ledger_rows(readers: Sequence[Reader], facts: pd.DataFrame, report: ImportReport) -> pd.DataFrame:
    if not (readers[0].has("coil") and readers[0].has("causes")):
        raise InputError(f'{readers[0].table.path}: a ledger needs columns named "coil" and "causes". Map them.')
    rows = read_rows(readers, report)
    faulty = _names_a_fault(
        rows, readers[0].source.sound, readers[0].table.name, len(facts), set(facts["coil"].map(id_key))
    )
    return without(rows, ~faulty, "no symptom or cause", report)


def _gather_ledger(
    ledgers: Sequence[pd.DataFrame], facts: pd.DataFrame, faulty: pd.Series, sound: Sequence[str], report: ImportReport
) -> Ledger:
    """From ledgers' rows and the coil table's ``faulty`` ones. The label of a ``sound`` coil stands against them."""
    ids, entries = {id_key(coil): coil for coil in facts["coil"]}, dict[str, dict[str, list[str]]]()
    known = [
        without(rows, ~rows["coil"].map(id_key).isin(ids), "its coil is not among those imported", report)
        for rows in ledgers
    ]
    sound_keys = set(map(id_key, sound))
    for rows in (*known, facts[faulty]):
        for row in _entry_texts(rows).itertuples():
            coil = ids[id_key(row.coil)]
            if id_key(coil) in sound_keys:
                report.note(f"Coil {coil!r} is labelled sound, but has a symptom or cause. The label stands.")
                continue
            entry = entries.setdefault(coil, {"symptoms": [], "causes": []})
            entry["symptoms"] += [row.symptom.casefold()] * bool(row.symptom)
            entry["causes"] += _causes(row.causes)
    for rows in known:
        use(without(rows, rows["coil"].map(id_key).isin(sound_keys), "its coil is labelled sound", report), report)
    if taken := Counter(word for entry in entries.values() for word in entry["causes"] or entry["symptoms"]):
        shown = listed(word for word, _ in taken.most_common())
        report.note(f"These count as faults: {shown}. List any that means no fault in its source's sound.")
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


def _names_a_fault(
    rows: pd.DataFrame, sound: Sequence[str] | None, table_name: str, coil_count: int, imported: set[str] | None = None
) -> pd.Series:
    """Some plants list every coil in their ledger, with words of their own beside the sound ones.

    A row with one of the wordings in ``sound`` names no fault. Without that list it must be plain that all do: each
    symptom has a cause in other words, in its row or another, and most coils are not among them.
    """
    entries = [(folded(row.symptom), _causes(row.causes), row) for row in _entry_texts(rows).itertuples()]
    said = {folded(each) for each in sound or ()} - {""}
    faulty = [
        bool({symptom, *causes}.difference(_NO_FAULT, SOUND, said)) and (symptom or folded(row.causes)) not in said
        for symptom, causes, row in entries
    ]
    named = list(compress(entries, faulty))
    explained = {symptom for symptom, causes, _ in named if set(causes) - {symptom}}
    unclear = [row.symptom for symptom, _, row in named if symptom and symptom not in explained]
    marked = {id_key(row.coil) for _, _, row in named}
    if not unclear and len(marked & (imported or marked)) > max(coil_count / 2, 2):
        unclear = [row.symptom or row.causes for _, _, row in named]
    if sound is None and unclear:
        raise InputError(
            f"{table_name}: {listed(dict.fromkeys(unclear), 40)} may each name a fault or mean that there was none. "
            "In the mapping, list those that mean none for this source, such as "
            f'sound = ["{unclear[0]}"], or set sound = [] if all are faults.'
        )
    return pd.Series(faulty, rows.index, bool)


def sample_faults(
    runs: dict[str, LabelRuns], source: SourceMapping, table_name: str
) -> dict[str, dict[str, truth.Intervals]]:
    """For each coil whose samples have labels: when each fault was active."""
    labels = pd.Series([label for own in runs.values() for label, _, _ in own], dtype=object)
    meanings = defective_labels(labels, source.sound, table_name)
    is_named = len({_label_key(label) for label, defective in meanings.items() if defective}) > 1
    faults: dict[str, dict[str, truth.Intervals]] = {}
    for coil, own in runs.items():
        for label, start_s, end_s in (run for run in own if run[0] in meanings):
            active = faults.setdefault(coil, {})
            if meanings[label] and end_s >= source.fault_from_s:
                key = _label_key(label)
                name = "defective" if key in DEFECTIVE and not is_named else f"fault_{key}" if key.isdigit() else key
                active.setdefault(name, []).append((max(start_s, source.fault_from_s), end_s))
    return faults


def defective_labels(labels: pd.Series, sound: Sequence[str] | None, table_name: str) -> dict[str, bool | None]:
    """Whether each label means a defect. With ``sound`` given, every other label does."""
    keys = {label: _label_key(label) for label in labels.dropna().unique()}
    sound_keys = SOUND if sound is None else [_label_key(label) for label in sound]
    given = {label: key for label, key in keys.items() if key not in _NO_LABEL or key in sound_keys}
    if sound is None and (unknown := [label for label, key in given.items() if key not in (*SOUND, *DEFECTIVE)]):
        raise InputError(
            f"{table_name}: the label {unknown[0]!r} may mean a sound coil or a defective one. The labels are "
            f"{listed(given)}. In the mapping, list those of sound coils for this source, such as "
            f'sound = ["{next(iter(given))}"].'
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


def _write_truth(
    folder: Path,
    labels: pd.Series,
    meanings: dict[str, bool | None],
    ledger: Ledger,
    timed: dict[str, dict[str, truth.Intervals]],
    others_are_sound: bool,
) -> pd.Series:
    """``labels`` is indexed by coil."""
    coils, faults = [], []
    for coil, label in labels.items():
        active = timed.get(coil, {})
        labelled = bool(active) or meanings.get(label, False if coil in timed else None)
        defective = coil in ledger or (False if labelled is None and others_are_sound else labelled)
        causes = (ledger[coil]["causes"] if coil in ledger else []) or list(active) or ["defective"] * bool(defective)
        count = None if defective is None else len(causes)
        coils.append(
            {"coil": coil, "fault_count": count, "label": label if pd.notna(label) else None, "defective": defective}
        )
        for cause in causes:
            active_s = active.get(cause) or sorted(each for own in active.values() for each in own) or None
            onset_s = active_s[0][0] if active_s else None
            faults.append({"coil": coil, "fault": cause, "onset_s": onset_s, "active_s": active_s, "inherited": False})
    pq.write_table(pa.Table.from_pylist(coils, _COILS_SCHEMA), folder / truth.COILS)
    pq.write_table(pa.Table.from_pylist(faults, truth.FAULTS_SCHEMA), folder / truth.FAULTS)
    if ledger:
        pq.write_table(pa.Table.from_pylist(list(ledger.values()), truth.LEDGER_SCHEMA), folder / truth.LEDGER)
    return pd.Series([coil["defective"] for coil in coils], dtype=object)
