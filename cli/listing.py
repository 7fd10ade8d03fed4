"""``millbench list`` and ``millbench examples``, which show what is built in."""

import json
import shutil
from enum import StrEnum
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from millbench.cli.output import say, show_table
from millbench.records.errors import InputError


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


def examples(out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")] = Path("examples")) -> None:
    """Copy out the example methods, suite, criteria and scripts that the manual uses."""
    if out.exists():
        raise InputError(f"{out}: exists, and is left as it is. Choose a new folder with --out.")
    ignore = shutil.ignore_patterns("__init__.py", "__pycache__")
    shutil.copytree(str(files("millbench.examples")), out, ignore=ignore, copy_function=shutil.copyfile)
    say(f"Wrote to {out}: {', '.join(sorted(path.name for path in out.iterdir()))}")
