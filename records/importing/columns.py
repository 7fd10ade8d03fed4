"""Deciding what each column of a table becomes: its name, and how its unit is converted."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from math import isclose

from millbench.records.channels import unit_of
from millbench.records.errors import InputError, did_you_mean
from millbench.records.importing.layout import Heading
from millbench.records.importing.mapping import ColumnRule, Kind, Source
from millbench.records.importing.names import KNOWN, TEXTS, TIMES, TRUTHS, folded, generic, split_unit
from millbench.records.importing.table import Table
from millbench.records.importing.units import Conversion, conversion, is_unit, same_unit, sure_conversion

UNKNOWN_UNIT = "?"
# In a table of coils, these can only be zero if they were not measured.
_NEVER_ZERO = ("_c", "thickness_mm", "width_mm", "bar_mm", "length_m", "time_min", "speed_mps", "_force_kn", "_pct")
_MAY_BE_ZERO = ("charge_c", "side_force_kn")


@dataclass(frozen=True)
class Column:
    heading: Heading
    place: int | None  # in the row; a key has none
    name: str
    mapped: bool = True
    unit: str = ""  # in the file
    conversion: Conversion = field(default_factory=Conversion)
    missing: tuple[float, ...] = ()

    @cached_property
    def is_number(self) -> bool:
        return self.name not in (*TEXTS, *TIMES) if self.mapped else self.heading.numeric

    @cached_property
    def fate(self) -> str:
        """For the report."""
        written, wanted = self.heading.name, unit_of(self.name)
        if not self.mapped:
            return f"{written!r} is kept as {'numbers' if self.is_number else 'text'}, unconverted"
        converted = f", from {self.unit} to {wanted}" if wanted and folded(self.unit) != folded(wanted) else ""
        return f"{written!r} is {self.name}{converted}"


def own_name(heading: Heading, kind: Kind) -> str | None:
    """A heading that is one of millbench's names needs no mapping."""
    name = folded(heading.name)
    if name == "time_s" and kind == "signals":
        return "time"
    return name if generic(name) in KNOWN[kind] and (generic(name) != name or not name.startswith("fn_")) else None


def stated_unit(heading: Heading) -> str:
    """In the row of units, in brackets, or as the end of one of millbench's names."""
    own = own_name(heading, "signals") or own_name(heading, "coils")
    return heading.unit or (unit_of(folded(heading.name)) if own else "")


def plan_columns_of_each(tables: Iterable[Table], source: Source) -> Iterator[tuple[Table, list[Column]]]:
    """Tables with the same headings share a plan."""
    plans: dict[tuple[Heading, ...], list[Column]] = {}
    for table in tables:
        if (headings := (*table.layout.headings, *table.layout.keys)) not in plans:
            plans[headings] = _plan_columns(table, source)
        yield table, plans[headings]


def _plan_columns(table: Table, source: Source) -> list[Column]:
    """Columns that the mapping leaves out on purpose are not among them."""
    placed: list[tuple[int | None, Heading]] = [*enumerate(table.layout.headings)]
    placed += [(None, key) for key in table.layout.keys]
    rules = dict(_rules(table, source, placed))
    named = {rule.name for rule in rules.values()}
    columns = []
    for index, (place, heading) in enumerate(placed):
        own = own_name(heading, source.kind) if place is not None else None
        rule = rules.get(index, ColumnRule(name=own) if own and own not in named else None)
        if rule is not None and rule.name:
            columns.append(_mapped(table, source, place, heading, rule))
        elif rule is None and place is not None and (heading.name or heading.numeric):
            if source.kind != "ledger" and folded(heading.name) in (*TRUTHS, "defective"):
                raise InputError(
                    f"{table.path}, column {heading.name!r}: would show methods the answer. Leave it out in the "
                    f'mapping, with "{heading.name}" = {{ name = "" }}. Labels belong in one column of a coil table.'
                )
            name = f"{heading.name} (unmapped)" if own else heading.name or f"column_{place + 1}"
            columns.append(Column(heading, place, name, False, heading.unit, missing=source.missing or ()))
    return _distinct(table, columns)


def check_units_agree(columns: Iterable[tuple[Table, Column]]) -> None:
    """Columns of one name are merged, and those that are not converted keep each file's unit."""
    firsts: dict[str, tuple[Table, Column]] = {}
    for table, column in columns:
        if column.unit and not (column.mapped and (column.name in TIMES or unit_of(column.name))):
            first_table, first = firsts.setdefault(folded(column.name), (table, column))
            if not same_unit(first.unit, column.unit):
                raise InputError(
                    f"{table.path}, column {column.heading.name!r}: is in {column.unit}, but in {first.unit} in "
                    f'{first_table.name}. Map it to a name that ends in a unit, such as "oil_mpa", or leave it out.'
                )


def _rules(table: Table, source: Source, placed: list[tuple[int | None, Heading]]) -> Iterator[tuple[int, ColumnRule]]:
    by_key: dict[str, list[int]] = {}
    for index, (_, heading) in enumerate(placed):
        for key in heading.keys:
            by_key.setdefault(key, []).append(index)
    for key, rule in source.columns.items():
        name, unit = split_unit(key)
        found = by_key.get(key) or by_key.get(folded(key)) or (by_key.get(folded(name)) if is_unit(unit) else None)
        if not found and rule.name:
            raise InputError(
                f"{table.path}: has no column {key!r}, which the mapping names. "
                f"{did_you_mean(key, (heading.name for _, heading in placed))}"
            )
        if found and len(found) > 1 and rule.name and placed[found[1]][0] is not None:
            raise InputError(
                f"{table.path}: has {len(found)} columns named {key!r}. Rename one, or map it by its iba id."
            )
        yield from ((index, rule) for index in (found or [])[: 1 if rule.name else None])


def _mapped(table: Table, source: Source, place: int | None, heading: Heading, rule: ColumnRule) -> Column:
    where = f"{table.path}, column {heading.name!r}"
    name = "time" if rule.name == "time_s" else rule.name
    _check_name(where, name, source.kind)
    stated, wanted = stated_unit(heading), "s" if name in TIMES else unit_of(name)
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
    missing = next(each for each in (rule.missing, source.missing, (0.0,) * never_zero) if each is not None)
    return Column(heading, place, name, True, unit, Conversion(found.factor * rule.scale, found.offset), missing)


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


def _distinct(table: Table, columns: list[Column]) -> list[Column]:
    """Unmapped columns of one name are numbered. A ledger may spread its causes over several."""
    seen = Counter(folded(column.name) for column in columns if column.mapped and column.name != "causes")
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
