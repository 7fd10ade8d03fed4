"""Drafting a mapping file. Names are suggested; a unit is only ever copied from the file."""

import io
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from glob import escape

import pyarrow.compute as pc

from millbench.records.channels import unit_of
from millbench.records.importing.columns import UNKNOWN_UNIT, own_name, stated_unit
from millbench.records.importing.layout import Heading
from millbench.records.importing.mapping import Kind
from millbench.records.importing.names import TIMES, folded
from millbench.records.importing.report import ImportReport
from millbench.records.importing.suggestions import suggest
from millbench.records.importing.table import Table
from millbench.records.importing.units import is_unit, sure_conversion

_SHARED_COLUMNS = 0.8  # tables that have this share of their headings in common are one source
_HEAD = """\
# Drafted by millbench import. Check every name, replace every "?" with the unit, and run again with --map.
# Columns that are not listed are kept as they are. name = "" leaves one out.
format = 1

[line]
name = "imported"
# stand_spacing_m = 5.5
# exit_gauge_m = 5.0  # from the last stand
"""


@dataclass(frozen=True)
class Draft:
    text: str
    suggested: int  # names that are guesses, and so need the user's word
    units_lacking: int


def draft_mapping(tables: Sequence[Table]) -> Draft:
    groups: list[tuple[set[str], list[Table]]] = []
    for table in tables:
        names = {folded(heading.name) for heading in table.layout.headings}
        alike = (own for known, own in groups if len(names & known) >= _SHARED_COLUMNS * len(names | known))
        if (group := next(alike, None)) is None:
            groups.append((names, [table]))
        else:
            group.append(table)
    lines, suggested, units_lacking = [_HEAD], 0, 0
    # The first source of signals sets the clock, and is most likely the one with the most channels.
    for _, group in sorted(groups, key=lambda each: -len(each[0])):
        kind = _kind(group[0])
        others = [table.name for _, other in groups if other is not group for table in other]
        files = _patterns([table.name for table in group], others)
        lines += ["[[source]]", f'kind = "{kind}"  # signals, coils or ledger', f"files = {_quoted(files)}"]
        entries = list(_entries(group[0], kind).items())
        if kind == "signals" and not any(name in ("time", "date") for _, name in entries):
            lines.append("# sample_period_s = 0.1  # needed, as no column of times was found")
            suggested += 1
        lines += ["", "[source.columns]"]
        for heading, name in entries:
            key = _quoted(heading.id if _is_repeated(heading, group[0]) and heading.id else heading.name)
            if name is None:
                lines.append(f'# {key} = {{ name = "" }}{_remark(heading)}')
                continue
            unit = _unit(heading, name)
            given = f", unit = {_quoted(unit)}" if unit else ""
            lines.append(f'{key} = {{ name = "{name}"{given} }}{_remark(heading) if unit == UNKNOWN_UNIT else ""}')
            suggested += name != own_name(heading, kind)
            units_lacking += unit == UNKNOWN_UNIT
        lines.append("")
    return Draft("\n".join(lines), suggested, units_lacking)


def _kind(table: Table) -> Kind:
    """A recording has a time, and its coil id, if it has one, stays the same from row to row."""
    headings = table.layout.headings
    if {"coil", "causes"} <= set(_entries(table, "ledger").values()) and sum(each.numeric for each in headings) < 4:
        return "ledger"
    names = {
        name: headings.index(heading) for heading, name in _entries(table, "signals").items() if heading in headings
    }
    if any(heading.id or folded(heading.name) == "time_s" for heading in headings):
        return "signals"
    if "time" not in names:
        return "coils"
    if "coil" not in names:
        return "coils" if "label" in _entries(table, "coils").values() else "signals"
    block = table.first_block([names["coil"]], ImportReport(io.StringIO()))
    repeats = block is not None and 2 * pc.count_distinct(block.cells[names["coil"]]).as_py() <= len(block.rows)
    return "signals" if repeats else "coils"


def _entries(table: Table, kind: Kind) -> dict[Heading, str | None]:
    """Each name goes to one heading only, and to one that has it already before any other."""
    headings = [heading for heading in table.layout.headings if heading.name]
    entries = {heading: own_name(heading, kind) for heading in headings}
    taken = set(entries.values())
    for heading in (*(each for each in headings if entries[each] is None), *table.layout.keys):
        name = suggest(heading.name, kind)
        if name and (name not in taken or name == "causes") and (heading.id or not _is_repeated(heading, table)):
            entries[heading] = name
            taken.add(name)
    return entries


def _is_repeated(heading: Heading, table: Table) -> bool:
    return sum(each.name.casefold() == heading.name.casefold() for each in table.layout.headings) > 1


def _unit(heading: Heading, name: str) -> str:
    ending = folded(heading.name).rpartition("_")[2]
    stated = stated_unit(heading) or (ending if "_" in heading.name and is_unit(ending) else "")
    if name in TIMES:
        return stated if sure_conversion(stated, "s") else ""
    if not (wanted := unit_of(name)):
        return ""
    return stated if sure_conversion(stated, wanted) else UNKNOWN_UNIT


def _remark(heading: Heading) -> str:
    return f"  # the file says {_quoted(heading.unit)}" if heading.unit else ""


def _patterns(own: list[str], others: list[str]) -> list[str]:
    """One that will fit next month's files too, if it fits none of the others."""
    start = re.split(r"\d", own[0])[0]
    pattern = f"{escape(start)}*.{own[0].rpartition('.')[2]}" if others and ":" not in own[0] else f"{escape(start)}*"
    if not others:
        return ["*"]
    fits = [fnmatchcase(name.casefold(), pattern.casefold()) for name in (*own, *others)]
    return [pattern] if len(own) > 1 and fits == [True] * len(own) + [False] * len(others) else list(dict.fromkeys(own))


def _quoted(text: str | list[str]) -> str:
    """JSON's strings and lists are TOML's too."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
