"""``millbench examples``."""

import shutil
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from millbench.cli.output import say
from millbench.records.errors import InputError


def examples(out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")] = Path("examples")) -> None:
    """Copy out the example methods, suite, criteria and scripts that the manual uses."""
    if out.exists():
        raise InputError(f"{out}: exists, and is left as it is. Choose a new folder with --out.")
    ignore = shutil.ignore_patterns("__init__.py", "__pycache__")
    shutil.copytree(str(files("millbench.examples")), out, ignore=ignore, copy_function=shutil.copyfile)
    say(f"Wrote to {out}: {', '.join(sorted(path.name for path in out.iterdir()))}")
