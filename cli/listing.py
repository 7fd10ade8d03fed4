"""``millbench list``."""

import json
from enum import StrEnum
from typing import Annotated

import typer

from millbench.cli.output import show_table


class Kind(StrEnum):
    faults = "faults"
    methods = "methods"
    mills = "mills"
    suites = "suites"


def list_things(
    kind: Annotated[Kind, typer.Argument(help="What to list.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list of objects.")] = False,
) -> None:
    """List the built-in faults, methods, mills or suites."""
    from millbench.benchmarks import listing

    entries = getattr(listing, f"list_{kind}")()
    if as_json:
        typer.echo(json.dumps(entries, indent=1))
    else:
        cells = [[", ".join(each) if isinstance(each, list) else str(each) for each in e.values()] for e in entries]
        show_table(list(entries[0]), cells)
