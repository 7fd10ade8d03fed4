"""Joining coil tables into the data set's one, and filling in product and campaign."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from millbench.records.errors import InputError
from millbench.records.importing.coil_table import FILE, WHOLE, CoilTable
from millbench.records.importing.reader import ROW
from millbench.records.importing.report import ImportReport
from millbench.records.importing.signals import RecordedCoil
from millbench.records.importing.suspects import suspicion_of, withheld_note

_MOST_NAMED = 5


def recorded_facts(coils: Sequence[RecordedCoil], tables: Sequence[CoilTable], report: ImportReport) -> pd.DataFrame:
    """A row for each recorded coil. What a table says comes before what the recording says, but for the start."""
    own = pd.DataFrame([coil.facts for coil in coils])
    found = [[coil.table_rows[number] for coil in coils] for number in range(len(tables))]
    facts = _joined(own[own.columns.intersection(["coil", "start"])], tables, found, "no signals for this coil", report)
    for name in own.columns.difference(["coil", "start"], sort=False):
        facts = facts.assign(
            **{name: facts[name].where(facts[name].notna(), own[name]) if name in facts else own[name]}
        )
    return facts.infer_objects()


def tabled_facts(tables: Sequence[CoilTable], report: ImportReport) -> pd.DataFrame:
    """Without signals, the first table says which coils there are. They are put in order of time, if all have one."""
    first, *others = tables
    rows = first.rows.loc[first.timed.index] if len(first.timed) == len(first.rows) else first.rows
    if not len(rows):
        raise InputError(f"{first.name}: has no row that can be used. {' '.join(report.problems())}")
    first.settle()
    facts = rows.drop(columns=[ROW, FILE]).reset_index(drop=True)
    if "coil" not in facts:
        facts["coil"] = [f"{number + 1:06}" for number in rows.index]
        report.note("The table has no coil ids, so its coils are numbered.")
    starts_s = facts["start"] if "start" in facts else [None] * len(facts)
    found = [
        [
            table.find(coil, None if table.by_id else start_s)
            for coil, start_s in zip(facts["coil"], starts_s, strict=True)
        ]
        for table in others
    ]
    facts = _joined(facts, others, found, f"its coil is not in {first.name}", report)
    for table in tables:  # without signals, every column is an input of the predictors
        for name in facts.columns.intersection(sorted(table.suspects)):
            if reason := suspicion_of(facts[name]):
                report.note(withheld_note(name, reason, facts[name].dropna().unique().tolist()))
                report.left_out(table.name, name, reason, int(facts.pop(name).count()))
    return facts


def _joined(
    facts: pd.DataFrame,
    tables: Sequence[CoilTable],
    found: Sequence[Sequence[int | None]],
    unmatched: str,
    report: ImportReport,
) -> pd.DataFrame:
    for table, rows in zip(tables, found, strict=True):
        lacking = [coil for coil, row in zip(facts["coil"], rows, strict=True) if row is None]
        if len(lacking) == len(facts):
            theirs = f"Its first id is {table.rows['coil'][0]!r}" if table.by_id else "It has no column named coil"
            raise InputError(
                f"{table.name}: none of its rows belongs to a coil such as {lacking[0]!r}. {theirs}. Map the same "
                f'ids in both, or a column "start" that is within {table.source.within_s:g} s (within_s) of the bite.'
            )
        if lacking:
            more = ", ..." * (len(lacking) > _MOST_NAMED)
            report.note(
                f"{table.name}: has no row for {len(lacking):,} coils: {', '.join(lacking[:_MOST_NAMED])}{more}"
            )
        if table.offsets_s:
            report.note(
                f"{table.name}: is joined by time; its starts are {np.median(table.offsets_s):+.1f} s from the bites."
            )
        table.settle(unmatched)
        own = table.rows.drop(columns=[ROW, FILE, "coil"], errors="ignore")
        own = own.reindex([-1 if row is None else row for row in rows]).reset_index(drop=True)
        for name in (shared := own.columns.intersection(facts.columns)):
            if name != "start" and (own[name].notna() & facts[name].notna() & (own[name] != facts[name])).any():
                report.note(f"{table.name}: differs from an earlier table in {name!r}. The earlier one's values stand.")
            facts = facts.assign(**{name: facts[name].where(facts[name].notna(), own[name])})
        facts = pd.concat([facts, own.drop(columns=shared)], axis=1)
    return facts


def completed(facts: pd.DataFrame, campaign_coils: int, zone: str | None, report: ImportReport) -> pd.DataFrame:
    facts = facts.copy()
    for name in facts.columns.intersection(["grade", "product"]):
        facts[name] = facts[name].map(str.casefold, na_action="ignore")
    if "product" not in facts and {"thickness_mm", "width_mm"} <= set(facts):
        grades = (facts["grade"] + "-").fillna("") if "grade" in facts and facts["grade"].notna().any() else ""
        sizes = facts["thickness_mm"].map("{:.2f}".format) + "x" + facts["width_mm"].map("{:.0f}".format)
        facts["product"] = (grades + sizes).where(facts[["thickness_mm", "width_mm"]].notna().all(axis=1), None)
    for name in facts.columns.intersection(["start", "end"]):
        facts[name] = pd.to_datetime((facts[name] * 1e3).round().astype("Int64"), unit="ms", utc=bool(zone))
        facts[name] = facts[name].dt.tz_convert(zone) if zone else facts[name]
    facts["campaign"] = _campaigns(facts, campaign_coils, report)
    if WHOLE in facts:  # no split may part the pieces of one coil
        facts["campaign"] = facts.groupby(facts.pop(WHOLE).fillna(facts["coil"]))["campaign"].transform("first")
    return facts[["coil", "campaign", *facts.columns.drop(["coil", "campaign"])]]


def _campaigns(facts: pd.DataFrame, campaign_coils: int, report: ImportReport) -> pd.Series:
    """Neighbouring coils are alike, so a fair split must keep them together."""
    if "campaign" in facts and facts["campaign"].notna().any():
        if facts["campaign"].isna().any():
            report.note("A coil with no campaign is counted to that of the coil before it.")
        return facts["campaign"].ffill().bfill()
    if "coils_on_rolls" in facts and (changes := facts["coils_on_rolls"].ffill().diff() < 0).any():
        report.note("No campaign is mapped, so one starts wherever coils_on_rolls falls.")
        return (changes.cumsum() + 1).map("{:05}".format)
    each = f"{campaign_coils} coils in a row count" if campaign_coils > 1 else "coil counts"
    report.note(f"No campaign is mapped, so each {each} as one.")
    return pd.Series(np.arange(len(facts)) // campaign_coils + 1).map("{:05}".format)
