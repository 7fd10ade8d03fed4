"""Drafting a mapping file. Names are suggested; a unit is only ever copied from the file; a doubt is a "?"."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from glob import escape
from itertools import takewhile

from millbench.records.importing.columns import UNKNOWN_UNIT
from millbench.records.importing.descriptions import descriptions_in
from millbench.records.importing.mapping import COIL_IN_NAME
from millbench.records.importing.names import folded
from millbench.records.importing.suggestions import stand_named_in
from millbench.records.importing.survey import Entry, Survey
from millbench.records.importing.table import ExportTable

_SHARED_COLUMNS = 0.8  # tables that have this share of their headings in common are one source
_BETWEEN_WORDS = "_-. /"
_HEAD = """\
# Drafted by millbench import. Check every name, replace every "?", and run again with --map.
# Columns that are not listed are kept as they are, unless they look like labels. name = "" leaves one out.
format = 1

[line]
name = "imported"
# stand_spacing_m = 5.5
# exit_gauge_m = 5.0  # from the last stand
"""


@dataclass
class Draft:
    text: str = _HEAD
    doubts: int = 0  # guesses and questions, which need the user's word
    units_lacking: int = 0
    asks: bool = False  # for something other than a unit
    findings: list[str] = field(default_factory=list)


def draft_mapping(tables: Sequence[ExportTable]) -> Draft:
    groups, draft = _groups(tables), Draft()
    described = {folded(heading.name) for group in groups for heading in group[0].layout.headings}
    descriptions: dict[str, str] = {}
    for group in list(groups) if len(groups) > 1 else ():
        if found := descriptions_in(group[0], described):
            descriptions |= found
            groups.remove(group)
            draft.text += f"\n# {_plain(group[0].name)} describes the tags, and is not imported.\n"
    surveys = [Survey(group, descriptions) for group in groups]
    recordings = [survey for survey in surveys if survey.kind == "signals"]
    _offer_each_name_once(recordings)
    surveys.sort(key=lambda survey: survey.first_force)
    by_coil = _station_patterns([[table.name for table in survey.tables] for survey in recordings])
    for survey in surveys:
        own = set(survey.tables)
        others = [table.name for table in tables if table not in own]
        is_station = by_coil and survey in recordings
        files = (
            [by_coil[recordings.index(survey)]]
            if is_station
            else _patterns([each.name for each in survey.tables], others)
        )
        draft.text += "\n" + "\n".join(_source(survey, files)) + "\n"
        draft.doubts += survey.doubts + bool(is_station)
        draft.units_lacking += sum(each.unit == UNKNOWN_UNIT for each in (*survey.columns, *survey.tags))
        draft.asks |= any("?" in json.dumps(value) for value, _ in survey.settings.values()) or survey.kind is None
        draft.findings += survey.findings
    return draft


def _groups(tables: Sequence[ExportTable]) -> list[list[ExportTable]]:
    """Files that are named after different stands are different sources, even with the same headings."""
    groups: list[tuple[set[str], str | None, list[ExportTable]]] = []
    for table in tables:
        names, stand = {folded(heading.name) for heading in table.layout.headings}, stand_named_in(table.stem)
        stand = stand if stand and not any(map(stand_named_in, names)) else None
        alike = (
            own
            for known, their_stand, own in groups
            if len(names & known) >= _SHARED_COLUMNS * len(names | known) and stand == their_stand
        )
        if (group := next(alike, None)) is None:
            groups.append((names, stand, [table]))
        else:
            group.append(table)
    # Without forces, the source that sets the clock is most likely the one with the most channels.
    return [group for _, _, group in sorted(groups, key=lambda each: -len(each[0]))]


def _offer_each_name_once(recordings: Sequence[Survey]) -> None:
    entries = [each for survey in recordings for each in (*survey.columns, *survey.tags) if each.is_channel]
    times = Counter(each.name for each in entries)
    for entry in entries:
        if times[entry.name] > 1 and entry.is_guess:
            entry.name, entry.unit = None, ""


def _source(survey: Survey, files: list[str]) -> Iterable[str]:
    yield from ["[[source]]", f'kind = "{survey.kind or "?"}"  # signals, coils or ledger', f"files = {_quoted(files)}"]
    if encoding := survey.tables[0].guessed_encoding:
        yield f"# encoding = {_quoted(encoding)}  # a guess: set another if the headings below are garbled"
    for key, (value, remark) in survey.settings.items():
        yield f"{key} = {_quoted(value)}  # {_plain(remark)}"
    for title, entries in (("columns", survey.columns), ("tags", survey.tags)):
        yield from ["", f"[source.{title}]", *map(_line, entries)] if entries else ()


def _line(entry: Entry) -> str:
    remark = f"  # {_plain(entry.remark)}" if entry.remark else ""
    if entry.name is None:
        return f'# {_quoted(entry.key)} = {{ name = "" }}{remark}'
    unit = f", unit = {_quoted(entry.unit)}" if entry.unit else ""
    return f'{_quoted(entry.key)} = {{ name = "{entry.name}"{unit}{entry.more} }}{remark}'


def _station_patterns(sources: list[list[str]]) -> list[str]:
    """A pattern for each source, if their files' names have the same ids in them."""
    if len(sources) < 2:
        return []
    if all(len(names) == 1 for names in sources):  # of one coil, whose id is what all have in common
        start = _common_start([names[0] for names in sources])
        coil = start[: max(map(start.rfind, _BETWEEN_WORDS), default=0)] if re.search(r"[-_. /]", start) else ""
        return [COIL_IN_NAME + escape(names[0][len(coil) :]) for names in sources] if re.search(r"\d", coil) else []
    patterns, ids = [], []
    for names in sources:
        start, end = _common_start(names), _common_start([name[::-1] for name in names])[::-1]
        start = start[: max(map(start.rfind, _BETWEEN_WORDS)) + 1]
        end = end[min((at for at in map(end.find, _BETWEEN_WORDS) if at >= 0), default=len(end)) :]
        patterns.append(escape(start) + COIL_IN_NAME + escape(end))
        ids.append({name[len(start) : len(name) - len(end)] for name in names})
    most = max(ids, key=len)
    return patterns if len(set(patterns)) == len(patterns) and all(len(own & most) > 1 for own in ids) else []


def _common_start(names: list[str]) -> str:
    return "".join(letters[0] for letters in takewhile(lambda each: len(set(each)) == 1, zip(*names, strict=False)))


def _patterns(own: list[str], others: list[str]) -> list[str]:
    """One that will fit next month's files too, if it fits none of the others."""
    start = re.split(r"\d", own[0])[0]
    pattern = f"{escape(start)}*.{own[0].rpartition('.')[2]}" if others and ":" not in own[0] else f"{escape(start)}*"
    if not others:
        return ["*"]
    fits = [fnmatchcase(name.casefold(), pattern.casefold()) for name in (*own, *others)]
    is_apt = len(own) > 1 and "/" not in own[0] and fits == [True] * len(own) + [False] * len(others)
    return [pattern] if is_apt else list(dict.fromkeys(own))


def _quoted(value: object) -> str:
    """JSON's strings and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _plain(remark: str) -> str:
    """A user's text cannot end a comment."""
    return "".join(letter if letter.isprintable() else " " for letter in remark)
