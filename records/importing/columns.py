"""Deciding what each column of a table becomes: its name, and how its unit is converted."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from math import isclose

from millbench.records.channels import generic, is_fact, unit_of
from millbench.records.errors import InputError, did_you_mean
from millbench.records.importing.layout import UNNAMED_INDEX, Heading, numbered
from millbench.records.importing.mapping import ColumnRule, DerivedRule, Kind, Rule, SourceMapping
from millbench.records.importing.names import KNOWN, LONG_ROLES, TEXTS, TIMES, TRUTHS, folded, split_unit
from millbench.records.importing.ranges import ANY, possible_range
from millbench.records.importing.report import BY_THE_MAPPING
from millbench.records.importing.suspects import COUNTER
from millbench.records.importing.table import ExportTable
from millbench.records.importing.units import Conversion, conversion, is_unit, same_unit, sure_conversion

UNKNOWN_UNIT = "?"
# In a table of coils, these can only be zero if they were not measured.
_NEVER_ZERO = ("_c", "thickness_mm", "width_mm", "bar_mm", "length_m", "time_min", "speed_mps", "_force_kn", "_pct")
_MAY_BE_ZERO = ("charge_c", "side_force_kn")
_FOREIGN_UNIT = re.compile(r"(?=.*[^ -~])\S+/\S+")  # in other letters, or in those of a wrong encoding
_SAVED_INDEX = re.compile(rf"|unnamed: \d+|{UNNAMED_INDEX}.*", re.IGNORECASE)  # as pandas and R head their row numbers


@dataclass(frozen=True)
class Column:
    heading: Heading
    place: int | None  # in the row; a key has none
    name: str
    mapped: bool = True
    unit: str = ""  # in the file
    conversion: Conversion = field(default_factory=Conversion)
    missing: tuple[float, ...] = ()
    possible: tuple[float, float] = ANY
    within: tuple[float, float] | None = None  # outside it, the mapping says, a value is no reading
    valid: tuple[str, ...] = ()  # the names of its validity bits
    plus: str = ""
    part_of: str = ""  # the derived column that it serves, and is dropped for
    is_role: bool = False  # in a long file
    may_be_truth: bool = False  # as nothing says that it is a measurement

    @cached_property
    def is_number(self) -> bool:
        return self.name not in (*TEXTS, *TIMES) and not self.is_role if self.mapped else self.heading.numeric

    @cached_property
    def fate(self) -> str:
        """For the report."""
        written, wanted = self.heading.name, unit_of(self.name)
        if self.part_of:
            return f"{written!r} goes into {self.part_of}"
        if not self.mapped:
            return f"{written!r} is kept as {'numbers' if self.is_number else 'text'}, unconverted"
        converted = f", from {self.unit} to {wanted}" if wanted and folded(self.unit) != folded(wanted) else ""
        return f"{written!r} is {self.name}{converted}{f', added to {self.plus}' * bool(self.plus)}"


@dataclass(frozen=True)
class Derived:
    column: Column  # under the heading of its first part
    rule: DerivedRule
    parts: tuple[str, ...]
    by: str


@dataclass(frozen=True, eq=False)
class Plan:
    """Every heading of a table is in ``columns`` or in ``left_out``."""

    columns: tuple[Column, ...]
    derived: tuple[Derived, ...] = ()
    left_out: tuple[tuple[int, str, str], ...] = ()  # place, heading and reason

    @cached_property
    def results(self) -> list[Column]:
        """What a reader gives."""
        return [each for each in self.columns if not each.part_of] + [each.column for each in self.derived]

    @cached_property
    def names(self) -> set[str]:
        return {column.name for column in self.results if column.mapped}


def own_name(heading: Heading, kind: Kind) -> str | None:
    """A heading that is one of millbench's names needs no mapping."""
    name = folded(heading.name)
    if name == "time_s" and kind == "signals":
        return "time"
    return name if generic(name) in KNOWN[kind] and (generic(name) != name or not name.startswith("fn_")) else None


def is_saved_index(heading: Heading) -> bool:
    return _SAVED_INDEX.fullmatch(heading.name) is not None


def stated_unit(heading: Heading) -> str:
    """In the row of units, in brackets, or as the end of one of millbench's names."""
    own = own_name(heading, "signals") or own_name(heading, "coils")
    return heading.unit or (unit_of(folded(heading.name)) if own else "")


def plan_columns_of_each(tables: Sequence[ExportTable], source: SourceMapping) -> list[Plan]:
    """Tables with the same headings share a plan."""
    kinds: dict[tuple[Heading, ...], _Headings] = {}
    of_each, earlier = [], None
    for table in tables:
        if table.layout is not earlier:
            headings = (*table.layout.headings, *table.layout.keys)
            kind = kinds.get(headings) or kinds.setdefault(headings, _Headings(table))
        earlier = table.layout
        of_each.append(kind)
    known = {key for key in source.named_columns if any(each.find(key, False) for each in kinds.values())}
    least = max((len(each.placed) for each in kinds.values()), default=0) / 2
    plans = {}
    for each in kinds.values():
        may_lack = len(kinds) > 1 and source.kind == "signals" and len(each.placed) > least
        lacking = {key for key in known if not each.find(key, False)} if may_lack else ()
        plans[each] = plan_columns(each.table, _without(lacking, source) if lacking else source)
    return [plans[each] for each in of_each]


def _without(lacking: Collection[str], source: SourceMapping) -> SourceMapping:
    """A recording may lack a few tags that others have. Forces cut the coils, so they must be there."""

    def is_lost(name: str, *keys: str) -> bool:
        return bool(unit_of(name)) and generic(name) != "fn_force_kn" and any(key in lacking for key in keys)

    columns = {key: rule for key, rule in source.columns.items() if not is_lost(rule.name, key, *rule.valid)}
    derived = {name: rule for name, rule in source.derived.items() if not is_lost(name, *rule.named_columns)}
    unused = dict.fromkeys(source.named_columns, ColumnRule(name=""))
    return source.model_copy(update={"columns": unused | columns, "derived": derived})


def plan_columns(table: ExportTable, source: SourceMapping) -> Plan:
    headings = _Headings(table)
    rules = {
        index: rule
        for key, rule in source.columns.items()
        for index in headings.find(key, bool(rule.name or rule.input))
    }
    named = {rule.name for rule in rules.values()} | set(source.derived)
    parts: dict[str, Column] = {}

    def part(key: str, name: str, rule: Rule | None = None, valid: Iterable[str] = ()) -> str:
        """Without a rule it is a bit or a code, which has no unit."""
        place, heading = headings.placed[headings.find(key)[0]]
        column = Column(heading, place, name) if rule is None else _mapped(table, source, place, heading, name, rule)
        bits = tuple(part(bit, name) for bit in valid)
        hidden = f" part {len(parts)}"
        parts[hidden] = replace(column, name=hidden, part_of=name, valid=bits, possible=ANY, plus="")
        return hidden

    derived = []
    for name, formula in () if source.is_long else source.derived.items():
        bits = formula.valid * (len(formula.parts) if len(formula.valid) == 1 else 1)
        own_parts = tuple(part(key, name, formula, bits[at : at + 1]) for at, key in enumerate(formula.parts))
        first = parts[own_parts[0]]
        result = _mapped(table, source, first.place, first.heading, name, formula)
        if not result.is_number:
            raise InputError(f"{table.path}: {name} is no number, so it cannot be derived. Map one column to it.")
        derived.append(Derived(result, formula, own_parts, formula.by and part(formula.by, name)))
    valid = {index: tuple(part(bit, rule.name) for bit in rule.valid) for index, rule in rules.items() if rule.name}

    columns, left_out, serving = [], [], {column.place for column in parts.values()}
    for index, (place, heading) in enumerate(headings.placed):
        own = own_name(heading, source.kind) if place is not None else None
        is_free = own and own not in named and place not in serving
        rule = rules.get(index, ColumnRule(name=own) if own and is_free else None)
        if rule is not None and rule.name:
            columns.append(replace(_mapped(table, source, place, heading, rule.name, rule), valid=valid.get(index, ())))
        elif place is None or (rule is None and place in serving):
            continue
        elif not rule.input if rule is not None else source.unlisted == "leave" or source.is_long:
            left_out.append((place, heading.name, BY_THE_MAPPING))
        elif rule is None and is_saved_index(heading) and (heading.name or not place):
            left_out.append((place, heading.name or numbered(place), COUNTER))
        else:
            if rule is None and source.kind != "ledger" and folded(heading.name) in (*TRUTHS, "defective"):
                raise InputError(
                    f"{table.path}, column {heading.name!r}: would show methods the answer. Leave it out in the "
                    f'mapping, with "{heading.name}" = {{ name = "" }}, or make it the one column named "label".'
                )
            name = f"{heading.name} (unmapped)" if own else heading.name or numbered(place)
            missing, is_unknown = source.missing or (), rule is None and not is_unit(heading.unit)
            columns.append(Column(heading, place, name, False, heading.unit, missing=missing, may_be_truth=is_unknown))
    distinct = _distinct(table, [*columns, *(each.column for each in derived)])[: len(columns)]
    return Plan((*distinct, *parts.values()), tuple(derived), tuple(left_out))


def check_units_agree(columns: Iterable[tuple[ExportTable, Column]]) -> None:
    """Columns of one name are merged, and those that are not converted keep each file's unit."""
    firsts: dict[str, tuple[ExportTable, Column]] = {}
    for table, column in columns:
        if (
            column.unit
            and not column.part_of
            and not (column.mapped and (column.name in TIMES or unit_of(column.name)))
        ):
            first_table, first = firsts.setdefault(folded(column.name), (table, column))
            if not same_unit(first.unit, column.unit):
                raise InputError(
                    f"{table.path}, column {column.heading.name!r}: is in {column.unit}, but in {first.unit} in "
                    f'{first_table.name}. Map it to a name that ends in a unit, such as "oil_mpa", or leave it out.'
                )


class _Headings:
    """Finds the columns and key rows that a mapping names."""

    def __init__(self, table: ExportTable) -> None:
        self.table = table
        self.placed: list[tuple[int | None, Heading]] = [*enumerate(table.layout.headings)]
        self.placed += [(None, key) for key in table.layout.keys]
        self._by_key: dict[str, list[int]] = {}
        for index, (_, heading) in enumerate(self.placed):
            for key in heading.keys:
                self._by_key.setdefault(key, []).append(index)
        others: dict[str, list[int]] = {}  # these count only where no heading is the key itself
        for place, heading in enumerate(table.layout.headings):
            name, bracketed = split_unit(heading.name)
            for key in (numbered(place), *[folded(name)] * bool(_FOREIGN_UNIT.fullmatch(bracketed))):
                others.setdefault(key, []).append(place)
        self._by_key = others | self._by_key

    def find(self, key: str, just_one: bool = True) -> list[int]:
        (name, unit), by_key = split_unit(key), self._by_key
        found = by_key.get(key) or by_key.get(folded(key)) or (by_key.get(folded(name), []) if is_unit(unit) else [])
        if not just_one:
            return found
        if not found:
            garbled = "" if key.isascii() else f" If its text is not {self.table.form}, set encoding in the mapping."
            raise InputError(
                f"{self.table.path}: has no column {key!r}, which the mapping names. "
                f"{did_you_mean(key, (heading.name for _, heading in self.placed))}{garbled}"
            )
        if len(found) > 1 and self.placed[found[1]][0] is not None:
            raise InputError(
                f"{self.table.path}: has {len(found)} columns named {key!r}. Map it by its iba id, or by its place, "
                f'as "{numbered(found[0])}".'
            )
        return found[:1]


def _mapped(
    table: ExportTable, source: SourceMapping, place: int | None, heading: Heading, name: str, rule: Rule
) -> Column:
    where = f"{table.path}, column {heading.name!r}"
    name = "time" if name == "time_s" else name
    if name in LONG_ROLES and source.is_long:
        return Column(heading, place, name, is_role=True)
    _check_name(where, name, source.kind)
    stated, wanted = stated_unit(heading), "s" if name in TIMES else unit_of(name)
    if rule.plus and (not wanted or unit_of(rule.plus) != wanted):
        raise InputError(f"{where}: {rule.plus} cannot be added to {name}. Give plus a target in the same unit.")
    unit, found = rule.unit or stated, Conversion()
    in_file, in_mapping = (sure_conversion(each, wanted) if wanted else None for each in (stated, rule.unit))
    if in_file and in_mapping and not (all(map(isclose, in_file, in_mapping)) or rule.file_unit_is_wrong):
        raise InputError(
            f"{where}: the file says {stated!r} and the mapping {rule.unit!r}. Take the unit out of the mapping to "
            "follow each file, or add file_unit_is_wrong = true."
        )
    if wanted and name not in TIMES:
        if unit in ("", UNKNOWN_UNIT):
            raise InputError(f'{where}: its unit is not known. Give it in the mapping, such as unit = "{wanted}".')
        try:
            found = conversion(unit, wanted)
        except ValueError as error:
            raise InputError(f"{where}: {error}, in the mapping.") from None
    never_zero = source.kind == "coils" and name.endswith(_NEVER_ZERO) and not name.endswith(_MAY_BE_ZERO)
    defaults = (0.0,) * (never_zero and not rule.plus)
    missing = next(each for each in (rule.missing, source.missing, defaults) if each is not None)
    is_known = generic(name) in KNOWN[source.kind] and not rule.plus
    possible = possible_range(name, source.kind == "coils" or is_fact(name)) if is_known else ANY
    found = Conversion(found.factor * rule.scale, 0.0 if rule.plus else found.offset)  # a deviation of 1 K is 1 degC
    return Column(heading, place, name, True, unit, found, missing, possible, rule.within, plus=rule.plus)


def _check_name(where: str, name: str, kind: Kind) -> None:
    """A name of the user's own is welcome, unless it looks like a slip for one of millbench's."""
    known, pattern = KNOWN[kind], generic(name)
    if pattern in known and (kind == "coils" or not name.startswith(("fn_", "iscn_"))):
        return
    near = [each for each in known if each.rpartition("_")[0] in (pattern, pattern.rpartition("_")[0] or None)]
    near = near or get_close_matches(pattern, known, n=1, cutoff=0.88)
    if near or kind == "ledger" or name in (*TEXTS, *TIMES) or name != folded(name):
        remedy = f"Did you mean {near[0]!r}?" if near else did_you_mean(pattern, known)
        numbered = " The n stands for the stand's number." if "n_" in remedy[:22] else ""
        raise InputError(f"{where}: {name!r} is no name for a column of {kind}. {remedy}{numbered}")


def _distinct(table: ExportTable, columns: list[Column]) -> list[Column]:
    """Unmapped columns of one name are numbered. Causes, tags and values may be spread over several."""
    seen = Counter(
        folded(column.name) for column in columns if column.mapped and not (column.name == "causes" or column.is_role)
    )
    if twice := [name for name, count in seen.items() if count > 1]:
        first, second, *_ = (column.heading.name for column in columns if column.mapped and column.name == twice[0])
        raise InputError(f"{table.path}: both {first!r} and {second!r} would be {twice[0]}. Keep one of them.")
    seen.update(name for name in (*TEXTS, *TIMES, "time_s") if name not in seen)
    distinct = []
    for column in columns:
        if not column.mapped:
            seen[folded(column.name)] += 1
        count = 1 if column.mapped else seen[folded(column.name)]
        distinct.append(column if count == 1 else replace(column, name=f"{column.name} ({count})"))
    return distinct
