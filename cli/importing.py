"""``millbench import``."""

from pathlib import Path
from typing import Annotated

import typer

from millbench.cli.output import console, say


def import_files(
    files: Annotated[
        list[Path], typer.Argument(help="iba text exports, CSV, Excel or Parquet files, or their folder.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The data set folder to write.")],
    mapping: Annotated[
        Path | None,
        typer.Option("--map", metavar="FILE", help="Names and units. Without it, one is drafted if needed."),
    ] = None,
    draft: Annotated[bool, typer.Option("--draft", help="Only draft DIR/mapping.toml.")] = False,
) -> None:
    """Make a data set from a plant's exports, or from your copy of the Tennessee Eastman files."""
    from millbench.records.importing.exports import import_exports, write_draft
    from millbench.records.importing.tennessee_eastman import holds_tennessee_eastman, import_tennessee_eastman

    if draft:
        path = write_draft(files, out)
        say(f"Drafted {path}. Check it, and run again with --map {path}")
    elif mapping is None and holds_tennessee_eastman(files):
        data = import_tennessee_eastman(files, out)
        say(f"Wrote d00.dat and {len(data.coils) - 1} test files to {out}. Score them with millbench run --data.")
    else:
        with console(stderr=True).status("Importing"):
            report = import_exports(files, out, mapping)
        say(str(report))
