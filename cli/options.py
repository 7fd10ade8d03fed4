"""Options that several commands share."""

import os
import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from millbench.records.errors import InputError

# Each job may need a few gigabytes, so a large machine is not filled unasked.
DEFAULT_JOBS = min(4, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
_PYTHON_WORDS = {"True": True, "False": False, "None": None}  # as text, each of them would be true

Seed = Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same result.")]
SuiteOrExports = Annotated[
    str | None, typer.Argument(help="quick, standard or a TOML file. By default quick, or that of an export.")
]
SeedOrExports = Annotated[int | None, typer.Option(metavar="N", min=0, help="By default 0, or that of an export.")]
Jobs = Annotated[int, typer.Option(metavar="N", help="Processes to work in. The result does not depend on it.")]
Tracks = Annotated[list[str] | None, typer.Option("--track", metavar="NAME", help="Only this track. Repeatable.")]
Mills = Annotated[
    list[str] | None, typer.Option("--mill", metavar="NAME", help="A built-in mill or a TOML file. Repeatable.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the reports go.")]
Split = Annotated[
    Literal["development", "held-out"] | None, typer.Option(help="Tune on the first, and report on the second.")
]
Fits = Annotated[
    int | None, typer.Option(metavar="N", help="Fit each method N times, with a new seed and new coils to learn from.")
]
Methods = Annotated[
    list[str] | None,
    typer.Option("--method", metavar="NAME", help="A name, module:Class or file.py:Class. Repeatable."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster, in place of --jobs.")
]
Send = Annotated[
    list[Path] | None, typer.Option(metavar="PATH", help="A file or folder that a method needs there. Repeatable.")
]
KeepScores = Annotated[bool, typer.Option("--keep-scores", help="Write each sample's score to scores.parquet.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
Credentials = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Users, passwords and certificates, for any address but loopback.")
]
Parameters = Annotated[
    list[str] | None,
    typer.Option("--param", metavar="[METHOD.]KEY=VALUE", help="An argument for a method's constructor. Repeatable."),
]


class Command(TyperCommand):
    """Refuses a second value for an option that takes one. The parser would keep the last without a word."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for option, uses in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if uses > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                raise InputError(
                    f"{option.opts[0]}: is given {uses} times. Give one value, and run again for the next."
                )
        return super().parse_args(ctx, args)


def parameter_tables(settings: Sequence[str] | None, option: str = "--param") -> dict[str, dict[str, Any]]:
    """By method name, which is empty if none was typed. A value is read as in TOML, or else as text."""
    tables: dict[str, dict[str, Any]] = {}
    for setting in settings or ():
        place, equals, value = map(str.strip, setting.partition("="))
        method, _, key = place.rpartition(".")
        if not equals or not key.isidentifier():
            raise InputError(f"{option} {setting}: must be KEY=VALUE or METHOD.KEY=VALUE, such as pls.n_components=3.")
        if key in (table := tables.setdefault(method, {})):
            raise InputError(
                f"{option} {place}: is given twice. Give one value, or a list of them to `experiment --grid`."
            )
        try:
            table[key] = tomllib.loads(f"value = {value}")["value"]
        except (tomllib.TOMLDecodeError, RecursionError):
            table[key] = _PYTHON_WORDS.get(value, value)
    return tables
