"""What a source's first table seems to hold, from its headings, their descriptions and its values."""

import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from millbench.records.arrays import Flags, Floats
from millbench.records.channels import unit_of
from millbench.records.importing.columns import UNKNOWN_UNIT, is_saved_index, own_name, stated_unit
from millbench.records.importing.contents import MOST_LONG_COLUMNS, Cells, joined_tags, readings_among, tag_places
from millbench.records.importing.labels import DEFECTIVE, SOUND
from millbench.records.importing.layout import MOST_COLUMNS, Heading, heading_of, numbered
from millbench.records.importing.mapping import Kind
from millbench.records.importing.names import TIMES, folded, split_unit
from millbench.records.importing.reader import texts
from millbench.records.importing.report import ImportReport
from millbench.records.importing.suggestions import could_be, resembles_a_name, stand_named_in, suggest, words_of
from millbench.records.importing.suspects import CODES, MOST_CODES, Suspect, listed
from millbench.records.importing.table import ExportTable
from millbench.records.importing.totals import wordy
from millbench.records.importing.units import is_unit, sure_conversion

_ANONYMOUS = re.compile(r"x_?\d+")
_SLOWEST_RECORDING_S = 20.0  # rows that are further apart may be coils
_MOST_WORDINGS = 60


@dataclass
class Entry:
    key: str
    name: str | None = None  # None offers nothing
    unit: str = ""
    remark: str = ""
    is_guess: bool = True
    more: str = ""

    @property
    def is_channel(self) -> bool:
        return bool(self.name and unit_of(self.name))


class Survey:
    def __init__(self, tables: Sequence[ExportTable], descriptions: dict[str, str]) -> None:
        self.tables, self._table, self._descriptions = tables, tables[0], descriptions
        self._headings = tables[0].layout.headings
        self.settings: dict[str, tuple[object, str]] = {}  # each with a remark
        self.findings: list[str] = []
        self.tags: list[Entry] = []
        self.doubts = 0
        self._roles: dict[int, Entry] = {}  # what the values say of some columns, by place
        self.kind = self._kind()
        self.columns = self._entries()
        self.doubts += sum(each.name is not None and each.is_guess for each in self.columns) + (self.kind is None)

    @property
    def first_force(self) -> str:
        """Sorts the first stand's source before all others."""
        names = (each.name or "" for each in (*self.columns, *self.tags) if self.kind == "signals")
        return min((name for name in names if name[2:] == "_force_kn"), default="none")

    @cached_property
    def _cells(self) -> dict[int, Cells]:
        block = self._table.first_block(range(len(self._headings)))
        cells = block.cells if block else dict.fromkeys(range(len(self._headings)), pa.array([], pa.string()))
        return {place: Cells(each, self._table.decimal) for place, each in cells.items()}

    def _place(self, name: str, kind: Kind) -> int | None:
        """Of the heading that is this name, or else is offered as it."""
        for names in (
            [own_name(each, kind) for each in self._headings],
            [suggest(each.name, kind) for each in self._headings],
        ):
            if name in names:
                return names.index(name)
        return None

    def _kind(self) -> Kind | None:
        """A recording has a time, and its coil id, if it has one, stays the same from row to row."""
        headings, coil = self._headings, self._place("coil", "signals")
        if (
            coil is not None
            and self._place("causes", "ledger") is not None
            and sum(each.numeric for each in headings) < 4
        ):
            self._ask_wordings()
            return "ledger"
        time = self._place("time", "signals")
        is_plain = time is not None and all(own_name(each, "signals") for each in headings)
        if any(each.id for each in headings) or (is_plain and coil is None and self._place("label", "signals") is None):
            if time is None and (headings[0].id or not self._take_time(0)):
                self.settings["sample_period_s"] = ("?", "needed, as no column of times was found")
                self.doubts += 1
            return "signals"
        if time is not None and not own_name(headings[time], "signals") and self._cells[time].numbers is not None:
            is_written_too = any(
                each.numbers is None and not each.is_date and each.seconds is not None for each in self._cells.values()
            )
            time = None if is_written_too else time
        if time is None and (time := self._time_by_values()) is not None:
            is_known_table = coil is not None and not self._repeats(coil)
            time = time if not is_known_table and self._take_time(time) else None
        if time is not None and self._take_tags(time):
            return "signals"
        if coil is not None:
            is_recording = time is not None and (self._repeats(coil) or folded(headings[time].name) == "time_s")
            return "signals" if is_recording else self._table_of_coils(coil)
        if time is None:
            return self._untimed()
        time_s = self._cells[time].seconds
        is_slow = (
            time_s is not None and len(time_s) > 1 and np.nanmedian(np.abs(np.diff(time_s))) >= _SLOWEST_RECORDING_S
        )
        has_ids = any(at != time and self._is_distinct_text(at) for at in self._cells)
        if is_slow and (has_ids or self._place("label", "coils") is not None):
            self._roles.pop(time, None)
            self.findings.append(f"{self._table.name} may have a row for each sample or for each coil.")
            return None
        if self._cells[time].restarts and time_s is None:
            self.settings["cut"] = ("restart", "a new coil or run starts wherever the time does")
            self.doubts += 1
        return "signals"

    def _repeats(self, place: int) -> bool:
        return 2 * len(self._cells[place].distinct) <= len(self._cells[place].cells)

    def _is_distinct_text(self, place: int) -> bool:
        cells = self._cells[place]
        return cells.numbers is None and len(cells.distinct) > 0.9 * len(cells.cells) and cells.seconds is None

    def _untimed(self) -> Kind | None:
        """Without ids or times, only anonymous columns or our own names say that each row is a coil."""
        named = [each for each in self._headings if not is_saved_index(each)]
        known = [each for each in named if _ANONYMOUS.fullmatch(folded(each.name)) or own_name(each, "coils")]
        if 2 * len(known) > len(named) and not self._runs_smoothly():
            return "coils"
        self.findings.append(
            f"{self._table.name} has no column of times or coil ids that is known: say whether it has a row for each "
            "sample (signals, with sample_period_s) or for each coil."
        )
        return None

    def _runs_smoothly(self) -> bool:
        """Samples are much like those before them, as coils are not."""
        series = [each.numbers for each in self._cells.values() if each.numbers is not None and not each.is_whole]
        smooth = [
            np.nanstd(np.diff(each)) < 0.3 * np.nanstd(each) for each in series if np.isfinite(np.diff(each)).sum() > 20
        ]
        return 2 * sum(smooth) > len(smooth)

    def _time_by_values(self) -> int | None:
        """The stamps that change most; or else a column that counts on evenly, unless it only counts the rows."""
        stamped = [at for at, each in self._cells.items() if each.seconds is not None and len(each.distinct) > 1]
        stamped = [at for at in stamped if own_name(self._headings[at], "coils") not in ("start", "end", "coil")]
        if stamped:
            return max(stamped, key=lambda at: self._cells[at].fitness_as_time)
        for place, cells in self._cells.items():
            heading = self._headings[place]
            if cells.restarts is not None and not is_saved_index(heading) and not own_name(heading, "coils"):
                is_timed = sure_conversion(heading.unit, "s") or not self._table.layout.header
                if cells.restarts or (
                    (not cells.is_whole or is_timed) and not place and not _ANONYMOUS.fullmatch(folded(heading.name))
                ):
                    return place
        return None

    def _take_time(self, place: int) -> bool:
        cells, heading = self._cells[place], self._headings[place]
        if cells.seconds is None and cells.restarts is None:
            return False
        entry = self._roles[place] = Entry(heading.name, "date" if cells.is_date else "time", cells.epoch_unit or "")
        if cells.seconds is None:
            entry.unit = heading.unit if sure_conversion(heading.unit, "s") else UNKNOWN_UNIT
            if cells.is_whole and entry.unit == UNKNOWN_UNIT:
                entry.more, entry.remark = (
                    ", scale = 1",
                    'if it counts samples, 3 minutes apart is unit = "min", scale = 3',
                )
        for at, each in self._cells.items():
            if each.is_date and not cells.is_date and cells.seconds is not None and np.nanmax(cells.seconds) < 1e6:
                self._roles[at] = Entry(self._headings[at].name, "date")
                break
        for at, each in self._cells.items():
            if at != place and self._headings[at].name == heading.name and each.cells.equals(cells.cells):
                self._roles[at] = Entry(heading.name, "", remark="the time again")
        self.findings.append(f"Column {heading.name!r} of {self._table.name} seems to be the time.")
        return True

    def _take_tags(self, time: int) -> bool:
        """Whether it has a row for each tag and time."""
        time_s = self._cells[time].seconds if self._cells[time].seconds is not None else self._cells[time].numbers
        if time_s is None or not (timed := np.isfinite(time_s)).any():
            return False
        cells = {at: each for at, each in self._cells.items() if at != time and at not in self._roles}
        if not timed.all():  # a header that comes again, or a footer
            cells = {at: Cells(each.cells.filter(timed), self._table.decimal) for at, each in cells.items()}
        cells, time_s = {at: each for at, each in cells.items() if each.distinct}, time_s[timed]
        coil = self._place("coil", "signals")
        if coil is not None and coil in cells and (np.diff(cells[coil].codes) != 0).mean() < 0.4:
            time_s = time_s + 1e6 * cells.pop(coil).codes  # each coil may count its own seconds
        cells = {at: each for at, each in cells.items() if own_name(self._headings[at], "signals") in (None, "label")}
        numbers = [at for at in readings_among(cells, time_s) if cells[at].seconds is None]
        tag = tag_places(cells, time_s) or self._tag_further_on(cells, numbers)
        given = {at: np.isfinite(own) for at in numbers if at not in tag and (own := cells[at].numbers) is not None}
        if not tag or not given or is_unit(self._headings[tag[0]].unit):
            return False
        value = max(given, key=lambda at: (not cells[at].is_whole, len(cells[at].distinct)))
        beside = [at for at in given if at != value and (given[at] & given[value]).any()]
        if not all(cells[at].is_whole for at in beside):
            # Each series has several readings, so it is a coil's or a machine's.
            self._roles |= {tag[0]: Entry(self._headings[tag[0]].name, "coil")} if coil is None else {}
            return coil is None
        # A historian may have a column for each type of value, and fill one of them in each row.
        self._roles |= {at: Entry(self._headings[at].name, "value") for at in given if at not in beside}
        self._roles |= {at: Entry(self._headings[at].name, "tag") for at in tag}
        tags = Cells(joined_tags([cells[at].cells for at in tag]), None)
        for at, each in cells.items():
            if at not in self._roles and each.seconds is None and len(each.distinct) <= MOST_CODES:
                self._take_flag(at, each, tags)
        self._list_tags(tag, value, timed)
        self.findings.append(f"{self._table.name} has a row for each tag and time.")
        return True

    def _tag_further_on(self, cells: dict[int, Cells], numbers: Collection[int]) -> tuple[int, ...]:
        """The first block may have one tag only. A name that never changes, beside one reading, is then a tag's."""
        fixed = [
            at
            for at, each in cells.items()
            if each.numbers is None and len(each.distinct) == 1 and each.seconds is None
        ]
        is_narrow = len(cells) <= MOST_LONG_COLUMNS
        if not is_narrow or sum(len(cells[at].distinct) > MOST_CODES or not cells[at].is_whole for at in numbers) != 1:
            return ()
        counts = {
            at: len({tag for tags, _ in self._tagged([at], at) for tag in tags.unique().to_pylist()}) for at in fixed
        }
        varying = [at for at in fixed if counts[at] > 1 and not _says_good(cells[at])]
        return (max(varying, key=counts.__getitem__),) if varying else ()

    def _take_flag(self, place: int, cells: Cells, tags: Cells) -> None:
        heading, shown = self._headings[place].name, listed(cells.distinct)
        if 2 * sum(map(is_unit, cells.distinct)) > len(cells.distinct):
            self._roles[place] = Entry(heading, "unit")
            return
        varies_in_a_tag = pd.Series(cells.codes).groupby(tags.codes).nunique().max() > 1
        is_rare = 0.9 < pd.Series(cells.codes).value_counts(normalize=True).max() < 1
        if "good" not in self.settings and (
            _says_good(cells) or varies_in_a_tag or is_rare or "qual" in folded(heading)
        ):
            self._roles[place] = Entry(heading, "quality")
            good = [each for each in cells.distinct if each.casefold() == "good"]
            self.settings["good"] = (good or ["?"], f"those that mark a good reading, of {shown}")

    def _tagged(self, tag: Sequence[int], value: int) -> Iterator[tuple[pa.Array, pa.Array]]:
        for table in self.tables:
            if table.layout.header == self._table.layout.header:
                for block in table.blocks(list({*tag, value}), (), ImportReport(io.StringIO())):
                    yield joined_tags([texts(block.cells[at]) for at in tag]), block.cells[value]

    def _list_tags(self, tag: Sequence[int], value: int, timed: Flags) -> None:
        unit = next((at for at, entry in self._roles.items() if entry.name == "unit"), None)
        first = joined_tags([texts(self._cells[at].cells) for at in tag])
        units = (
            {}
            if unit is None
            else dict(zip(first.to_pylist(), texts(self._cells[unit].cells).to_pylist(), strict=True))
        )
        untimed = set(first.unique().to_pylist()) - set(first.filter(timed).unique().to_pylist())
        values: dict[str, Floats | None] = {}
        for tags, cells in self._tagged(tag, value):
            for name in tags.unique().drop_null().to_pylist()[: max(MOST_COLUMNS - len(values), 0)]:
                if name not in values and name not in untimed:
                    values[name] = Cells(cells.filter(pc.equal(tags, name)), self._table.decimal).numbers
        headings = [heading_of(True, name, units.get(name) or "") for name in values]
        self.tags = self._offers(headings, list(values.values()), "signals", {})

    def _table_of_coils(self, coil: int) -> Kind:
        ids = pd.Series(self._cells[coil].distinct, dtype=object)
        if (odd := wordy(ids)).any():
            self.settings["# skip"] = (ids[odd].tolist()[:_MOST_WORDINGS], "rows that are totals or remarks")
        if len(ids) < len(self._cells[coil].cells.drop_null()) and self._place("stand", "coils") is None:
            self.settings["# pieces"] = ("number", 'or "first" or "last", if coils were cut into pieces')
        return "coils"

    def _ask_wordings(self) -> None:
        places = [
            at
            for at, each in enumerate(self._headings)
            if {own_name(each, "ledger"), suggest(each.name, "ledger")} & {"symptom", "causes"}
        ]
        wordings = dict.fromkeys(wording for at in places for wording in self._cells[at].distinct)
        if len(wordings) > 1:
            self.settings["sound"] = (["?"], f"those that mean no fault, or [], of {listed(wordings, _MOST_WORDINGS)}")
            self.findings.append(f"{self._table.name} has wordings that may mean no fault.")
            self.doubts += 1

    def _entries(self) -> list[Entry]:
        kind, headings = self.kind or "coils", (*self._headings, *self._table.layout.keys)
        if all(own_name(each, kind) for each in headings) and not self._roles:
            values: list[Floats | None] = [None] * len(headings)
        else:
            keys = (Cells(pa.array([key.value]), self._table.decimal).numbers for key in self._table.layout.keys)
            values = [*(each.numbers for each in self._cells.values()), *keys]
        entries = self._offers(headings, values, kind, self._roles)
        for place, entry in enumerate(entries[: len(self._headings)]):
            if entry.name == "label":
                self._ask_sound(self._cells[place].distinct)
                self.doubts += kind == "signals" and self._place("coil", "signals") is None and entry.is_guess
            elif entry.name == "time" and not entry.unit and values[place] is not None:
                entry.unit = self._cells[place].epoch_unit or UNKNOWN_UNIT
        return [
            entry
            for entry, heading in zip(entries, headings, strict=True)
            if heading.name and (entry.name or heading.value is None)
        ]

    def _ask_sound(self, labels: list[str]) -> None:
        if any(folded(label.removesuffix(".0")) not in (*SOUND, *DEFECTIVE) for label in labels):
            self.settings["# sound"] = (["?"], f"the labels of sound coils, of {listed(labels, _MOST_WORDINGS)}")

    def _offers(
        self, headings: Sequence[Heading], values: Sequence[Floats | None], kind: Kind, roles: dict[int, Entry]
    ) -> list[Entry]:
        """A name goes to the heading that has it already, or else to the only one that fits it."""
        times = Counter(each.name.casefold() for each in headings)
        words = Counter(word for each in headings for word in set(words_of(each.name).split("_")))
        shared = [word for word, count in words.items() if count > max(2, 0.7 * len(headings))]
        is_long, entries = any(each.name == "tag" for each in roles.values()), []
        for place, (heading, own_values) in enumerate(zip(headings, values, strict=True)):
            is_repeated = times[heading.name.casefold()] > 1
            has_place = is_repeated and heading.value is None and heading in self._headings
            entry = Entry(heading.id or numbered(place) if has_place else heading.name)
            if place in roles:
                entry = replace(roles[place], key=entry.key)
            elif heading.value is None and (own := own_name(heading, kind)):
                entry.name, entry.unit, entry.is_guess = own, _unit(heading, own, ""), False
            elif (heading.id or not is_repeated) and (heading.value is None or self.kind):
                self._offer(entry, heading, own_values, kind, shared)
                entry.name = entry.name if not is_long or entry.name in ("time", "date", "coil") else None
            entries.append(entry)
        claims = Counter(each.name for each in entries)
        for place, entry in enumerate(entries):
            if entry.is_guess and claims[entry.name] > 1 and entry.name != "causes" and place not in roles:
                entry.name, entry.unit = None, ""
        return entries

    def _offer(self, entry: Entry, heading: Heading, values: Floats | None, kind: Kind, shared: list[str]) -> None:
        """A description, where there is one, says more than a tag's name."""
        description = heading.description or self._descriptions.get(folded(heading.name), "")
        text, unit = split_unit(description) if is_unit(split_unit(description)[1]) else (description, "")
        text, stand = text or heading.name, stand_named_in(self._table.stem)
        name = suggest(text, kind, () if description else shared)
        if stand and kind == "signals" and not stand_named_in(text):
            name = suggest(f"F{stand} {text}", kind) or name
        self.doubts += resembles_a_name(text, kind) or resembles_a_name(f"F{stand} {text}" * bool(stand), kind)
        remarks = [description, f'the file says "{heading.unit}"' * bool(heading.unit)]
        if name and could_be(name, values, heading.unit or unit, kind):
            entry.name, entry.unit = name, _unit(heading, name, unit)
            remarks[1] *= entry.unit == UNKNOWN_UNIT
        elif values is not None and not is_unit(heading.unit):
            (suspect := Suspect(kind == "signals")).watch(values)
            if suspect.reason == CODES:
                remarks.append(f'holds {listed(sorted(suspect.values))}: say name = "label" or input = true')
        entry.remark = "; ".join(filter(None, remarks))


def _says_good(cells: Cells) -> bool:
    return "good" in map(str.casefold, cells.distinct)


def _unit(heading: Heading, name: str, described: str) -> str:
    ending = folded(heading.name).rpartition("_")[2]
    stated = stated_unit(heading) or described or (ending if "_" in heading.name and is_unit(ending) else "")
    if name in TIMES:
        return stated if sure_conversion(stated, "s") else ""
    if not (wanted := unit_of(name)):
        return ""
    return stated if sure_conversion(stated, wanted) else UNKNOWN_UNIT
