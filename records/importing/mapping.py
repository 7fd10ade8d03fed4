"""What a mapping file holds: which files are what, and each column's name and unit."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import available_timezones

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from millbench.records.importing.names import tidy
from millbench.records.validation import read_toml, validated

_Lowered = BeforeValidator(lambda value: tidy(value).lower() if isinstance(value, str) else value)
_Listed = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
Positive = Annotated[float, Field(gt=0)]
Kind = Literal["signals", "coils", "ledger"]
Cut = Literal["coil", "force", "table", "file"]
Tolerance = Literal["thickness_um", "thickness_share", "fdt_k", "crown_um", "flatness_iu"]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class ColumnRule(_Section):
    name: Annotated[str, _Lowered]  # empty leaves the column out
    unit: str = ""
    scale: float = 1.0
    missing: Annotated[tuple[float, ...], _Listed] | None = None
    file_unit_is_wrong: bool = False

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, given: object) -> object:
        return {"name": given} if isinstance(given, str) else given


class Source(_Section):
    """Files that have the same columns."""

    kind: Annotated[Kind, _Lowered]
    files: Annotated[tuple[str, ...], _Listed] = ("*",)
    columns: dict[str, ColumnRule] = {}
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

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        if zone not in available_timezones():
            raise ValueError('should be a name such as "Asia/Shanghai" or "UTC"')
        return zone

    def takes(self, table_name: str) -> bool:
        name = tidy(table_name).casefold()
        return any(name == each or fnmatchcase(name, each) for each in map(str.casefold, map(tidy, self.files)))


class LineFacts(_Section):
    name: str = "imported"
    stand_count: Annotated[int, Field(ge=0, le=9)] | None = None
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
    source: tuple[Source, ...]


def read_mapping(path: Path) -> Mapping:
    return validated(Mapping, read_toml(path), path)
