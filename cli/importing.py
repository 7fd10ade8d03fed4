"""``millbench import``."""

from pathlib import Path
from typing import Annotated

import typer

from millbench.cli.output import say


def import_files(
    files: Annotated[list[Path], typer.Argument(help="d00.dat, d00_te.dat, d01_te.dat and so on, or their folder.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The data set folder to write.")],
) -> None:
    """Make a data set from your copy of the Tennessee Eastman files."""
    from millbench.records.importing.tennessee_eastman import import_tennessee_eastman

    data = import_tennessee_eastman(files, out)
    say(f"Wrote d00.dat and {len(data.coils) - 1} test files to {out}. Score them with millbench run --data.")
