"""The overview's table: a row for each coil, from its figures, its diagnosis and what people entered."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.words import channel_words
from millbench.records.channels import ENTRY_CHANNELS, stand_of
from millbench.records.errors import InputError

if TYPE_CHECKING:
    from millbench.benchmarks.diagnosis.diagnoser import CoilDiagnosis

USUAL_SHIFTS = "6, 14, 22"
ENTRY, EXIT, NO_PLACE = "Entry", "Exit", "No place"
ABNORMAL, _NORMAL = ("out of tolerance", "fault", "instrument", "alarm"), ("sound", "no alarm")
_TEXTS = ("coil", "campaign", "product", "verdict", "headline", "place", "cause", "review", "note")
_FLAGS = ("is_abnormal", "is_judged", "is_utc", "has_path")
_SHIFT = re.compile(r"([01]?\d|2[0-3])(?::([0-5]\d))?")


@dataclass(frozen=True)
class Column:
    name: str
    label: str
    form: str = ""  # of a number


GAUGES = (
    Column("thickness_error_um", "Thickness error (µm)", "+z.0f"),
    Column("fdt_error_k", "FDT error (K)", "+z.1f"),
    Column("crown_error_um", "Crown error (µm)", "+z.0f"),
    Column("flatness_iu", "Flatness (I-unit)", "+z.1f"),
)
COLUMNS = (
    Column("coil", "Coil"),
    Column("start", "Start"),
    Column("verdict", "Verdict"),
    Column("place", "Place"),
    Column("cause", "Cause"),
    Column("review", "Review"),
    Column("bad_m", "Bad strip (m)", ".0f"),
    *GAUGES,
    Column("campaign", "Roll campaign"),
    Column("product", "Product"),
)


def summary_of(diagnosis: "CoilDiagnosis") -> dict[str, Any]:
    """In plain numbers and text, with the coil's symptoms and path in the knowledge graph."""
    traced = diagnosis.findings["temperature"].answer
    return diagnosis.summary.model_dump(mode="json") | {name: traced.get(name, []) for name in ("symptoms", "path")}


def coil_row(
    coil: str,
    figures: Mapping[str, Any],
    summary: Mapping[str, Any] | None,
    entry: Mapping[str, Any] | None = None,
    alarm: bool | None = None,
    is_kept: bool = False,
) -> dict[str, Any]:
    """People's word goes before the diagnosis, and that before the detector. But bad strip stays bad."""
    summary = summary or {}
    verdict = summary.get("verdict") or {True: "alarm", False: "no alarm", None: "waiting"}[alarm]
    causes = list(entry["causes"]) if entry else [summary["cause"]] if summary.get("cause") else []
    if calls_faulty(entry):
        verdict = verdict if verdict in ABNORMAL else "fault"
    elif (entry or is_kept) and verdict != "out of tolerance":
        verdict = "sound"
    is_abnormal = verdict in ABNORMAL
    return {
        **figures,
        "coil": coil,
        "product": figures.get("product") or figures.get("grade"),
        "verdict": verdict,
        "is_abnormal": is_abnormal,
        "is_judged": is_abnormal or verdict in _NORMAL,
        "headline": summary.get("headline"),
        "place": _place(summary.get("channel")) if is_abnormal else "",
        "cause": (" + ".join(map(cause_words, causes)) or _unnamed(summary)) if is_abnormal else "",
        "review": "reference" if is_kept else review_of(entry) if entry else "open" if is_abnormal else "",
        "note": entry and entry.get("note"),
        "has_path": bool(summary.get("path")),
        "bad_m": summary.get("bad_m"),
    }


def cause_words(cause: str) -> str:
    return cause.replace("_", " ")


def calls_faulty(entry: Mapping[str, Any] | None) -> bool:
    return entry is not None and bool(entry["causes"] or entry["symptom"])


def review_of(entry: Mapping[str, Any]) -> str:
    if not entry["causes"]:
        return "no cause found" if entry["symptom"] else "no fault"
    if not entry.get("suggested"):
        return "entered"
    return "confirmed" if entry["suggested"] in entry["causes"] else "corrected"


def _unnamed(summary: Mapping[str, Any]) -> str:
    if channel := summary.get("channel"):
        return f"{channel_words(channel)} (cause not named)"
    return "not named" if summary else "not diagnosed yet"


def _place(channel: str | None) -> str:
    if channel and (stand := stand_of(channel)):
        return f"F{stand}"
    return ENTRY if channel in ENTRY_CHANNELS else EXIT if channel else NO_PLACE


def table_of(rows: Iterable[Mapping[str, Any]], numbers: Iterable[int]) -> pd.DataFrame:
    """Indexed by these numbers, which give the rolling order."""
    table = pd.DataFrame(list(rows), index=pd.Index(list(numbers), dtype=int))
    floats = ["clock_s", "ordered_mm", *(column.name for column in COLUMNS if column.form)]
    parts = (
        table.reindex(columns=_TEXTS).fillna("").astype(str),
        table.reindex(columns=_FLAGS).eq(True),
        table.reindex(columns=[*floats, *table.filter(like="_force_error_pct")]).astype(float),
    )
    return pd.concat(parts, axis=1)


def shift_starts_h(text: str) -> list[float]:
    """From such as ``6, 14, 22`` or ``7:30 19:30``."""
    found = [_SHIFT.fullmatch(word) for word in re.findall(r"[^\s,;]+", text)]
    if not found or not all(found):
        raise InputError(f"{text!r} does not say when the shifts start. Give the hours, such as 6, 14, 22 or 7:30.")
    return sorted({int(each[1]) + int(each[2] or 0) / 60 for each in found if each})


def in_plant_time(table: pd.DataFrame, starts_h: Sequence[float], zone: tzinfo | None = None) -> pd.DataFrame:
    """With ``start``, ``shift`` and ``shift_start`` by the plant's clock.

    Starts in UTC are brought to ``zone``, or without one to this machine's.
    """
    clock_s = table["clock_s"].round()
    clock_s[table["is_utc"]] = [
        datetime.fromtimestamp(each, zone).replace(tzinfo=UTC).timestamp() for each in clock_s[table["is_utc"]]
    ]
    start = pd.to_datetime(clock_s, unit="s")
    day = start.dt.normalize()
    turn = np.searchsorted(starts_h, (start - day) / pd.Timedelta(hours=1), side="right") - 1
    hours = np.array(starts_h)[turn] - 24 * (turn < 0)  # before the first start, it is the last shift of the day before
    clocks = [f"{int(hour):02}:{round(60 * (hour % 1)):02}" for hour in starts_h]
    names = np.array([f"{first} to {last}" for first, last in zip(clocks, np.roll(clocks, -1), strict=True)])
    shift = np.where(start.notna(), names[turn], "")
    return table.assign(start=start, shift=shift, shift_start=day + pd.to_timedelta(np.round(60 * hours), unit="min"))


def cells(table: pd.DataFrame) -> pd.DataFrame:
    """The columns as text."""
    texts = {column.name: table[column.name] for column in COLUMNS}
    texts["start"] = table["start"].dt.strftime("%Y-%m-%d %H:%M").fillna("")
    for column in COLUMNS:
        if column.form:
            texts[column.name] = ["" if np.isnan(each) else format(each, column.form) for each in table[column.name]]
    return pd.DataFrame(texts, index=table.index)
