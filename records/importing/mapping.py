"""What a mapping file holds: which files are what, and each column's name and unit."""

import re
from fnmatch import translate
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import available_timezones

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from millbench.records.importing.names import tidy
from millbench.records.validation import read_toml, validated

_Lowered = BeforeValidator(lambda value: tidy(value).lower() if isinstance(value, str) else value)
_Listed = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
COIL_IN_NAME = "{coil}"
Positive = Annotated[float, Field(gt=0)]
Kind = Literal["signals", "coils", "ledger"]
Cut = Literal["coil", "force", "table", "file", "restart"]
FORMS = ("sum", "mean", "difference", "first", "choice")
Tolerance = Literal["thickness_um", "thickness_share", "fdt_k", "crown_um", "flatness_iu"]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class Rule(_Section):
    """How a column, or each part of a derived one, is converted."""

    unit: str = ""
    scale: float = 1.0
    missing: Annotated[tuple[float, ...], _Listed] | None = None
    file_unit_is_wrong: bool = False
    valid: Annotated[tuple[str, ...], _Listed] = ()  # columns that are 0 where this one is no reading
    within: tuple[float, float] | None = None
    plus: Annotated[str, _Lowered] = ""  # the target from which it is a deviation


class ColumnRule(Rule):
    name: Annotated[str, _Lowered] = ""  # empty leaves the column out
    input: bool = False  # keeps it under its heading, even if it looks like a label

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, given: object) -> object:
        return {"name": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _named(self) -> Self:
        if "name" not in self.model_fields_set and self.model_fields_set != {"input"}:
            raise ValueError('needs a name. name = "" leaves the column out, and input = true alone keeps it as it is')
        return self


class DerivedRule(Rule):
    sum: tuple[str, ...] = ()
    mean: tuple[str, ...] = ()
    difference: tuple[str, str] | tuple[()] = ()
    first: tuple[str, ...] = ()  # the first that has a reading
    choice: dict[int, str] = {}  # for each value of the column ``by``
    by: str = ""

    @property
    def form(self) -> str:
        return next(form for form in FORMS if getattr(self, form))

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(self.choice.values()) or tuple(getattr(self, self.form))

    @property
    def named_columns(self) -> tuple[str, ...]:
        return tuple(filter(None, (*self.parts, *self.valid, self.by)))

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if len([form for form in FORMS if getattr(self, form)]) != 1 or bool(self.choice) != bool(self.by):
            raise ValueError("needs just one of sum, mean, difference, first, or choice with by")
        if len(self.valid) not in (0, 1, len(self.parts)):
            raise ValueError("valid should name one column, or one for each part")
        return self


class SourceMapping(_Section):
    """Files that have the same columns."""

    kind: Annotated[Kind, _Lowered]
    files: Annotated[tuple[str, ...], _Listed] = ("*",)
    columns: dict[str, ColumnRule] = {}
    tags: dict[str, ColumnRule] = {}
    derived: dict[Annotated[str, _Lowered], DerivedRule] = {}
    unlisted: Annotated[Literal["keep", "leave"], _Lowered] = "keep"
    missing: Annotated[tuple[float, ...], _Listed] | None = None
    encoding: str | None = None
    separator: Annotated[str, Field(pattern=r"^[ -~\t]$")] | None = None
    header_row: Annotated[int, Field(ge=1)] | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Annotated[Literal["dmy", "mdy", "ymd"], _Lowered] | None = None
    time_zone: str | None = None
    cut: Annotated[Cut, _Lowered] | None = None
    sample_period_s: Positive | None = None
    within_s: Positive = 30.0
    sound: Annotated[tuple[str, ...], _Listed] | None = None
    others_are_sound: bool = False
    fault_from_s: Annotated[float, Field(ge=0)] = 0.0
    good: Annotated[tuple[str, ...], _Listed] | None = None
    hold_s: Positive | None = None
    upstream: bool = False  # a station before the first stand, if no entry pyrometer shows that
    skip: Annotated[tuple[str, ...], _Listed] | None = None
    pieces: Annotated[Literal["first", "last", "number"], _Lowered] | None = None

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        if zone not in available_timezones():
            raise ValueError('should be a name such as "Asia/Shanghai" or "UTC"')
        return zone

    @field_validator("sound", "good", "skip")
    @classmethod
    def _answered(cls, values: tuple[str, ...]) -> tuple[str, ...]:
        if values == ("?",):
            raise ValueError('replace the "?" with those of the values that the draft shows beside it')
        return values

    @property
    def named_columns(self) -> list[str]:
        bits = (bit for rule in self.columns.values() for bit in rule.valid)
        return [*self.columns, *bits, *(key for rule in self.derived.values() for key in rule.named_columns)]

    @property
    def is_long(self) -> bool:
        """Whether its files have a row for each tag and time."""
        return self.kind == "signals" and any(rule.name == "tag" for rule in self.columns.values())

    def takes(self, table_path: str) -> bool:
        return any(_pattern(each).search(table_path) for each in self.files)

    def coil_in(self, table_path: str) -> str | None:
        """What stands for ``{coil}`` in the pattern that fits."""
        found = next(filter(None, (_pattern(each).search(table_path) for each in self.files)), None)
        return found and found.groupdict().get("coil")


@cache
def _pattern(files: str) -> re.Pattern[str]:
    """For the end of a path: its last name, or as many names as the pattern has."""
    written = tidy(files).replace("\\", "/")
    before, named, after = written.partition(COIL_IN_NAME)
    before, after = (translate(each).removesuffix(r"\Z") for each in (before, after))
    fitting = f"{before}{'(?P<coil>[^/]+?)' * bool(named)}{after}"
    names = f"(?<![^/])(?=(?:[^/]*/){{{written.count('/')}}}[^/]*\\Z)"
    return re.compile(rf"{names}(?:{fitting}|{re.escape(written)})\Z", re.IGNORECASE)


class LineFacts(_Section):
    name: str = "imported"
    stand_count: Annotated[int, Field(ge=0, le=9)] | None = None
    sample_period_s: Positive | None = None
    stand_spacing_m: Positive | None = None
    exit_gauge_m: Positive | None = None
    quality_channel: str = "thickness_mm"
    campaign_coils: Annotated[int, Field(ge=1)] = 10
    limits: dict[str, tuple[float, float]] = {}
    tolerances: dict[Tolerance, Annotated[float, Field(ge=0)]] = {}

    @model_validator(mode="after")
    def _rising(self) -> Self:
        for channel, (low, high) in self.limits.items():
            if low >= high:
                raise ValueError(f"the limits of {channel} should be [lowest, highest]")
        return self


class Mapping(_Section):
    format: Literal[1]
    line: LineFacts = LineFacts()
    source: tuple[SourceMapping, ...]


def read_mapping(path: Path) -> Mapping:
    return validated(Mapping, read_toml(path), path)
