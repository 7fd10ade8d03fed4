"""``millbench export``."""

from pathlib import Path
from typing import Annotated

import typer

from millbench.cli.options import DEFAULT_JOBS, Jobs, Seed, Tracks
from millbench.cli.output import progress_bars, say


def export(
    suite: Annotated[str, typer.Argument(help="quick, standard or a TOML file.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")],
    seed: Seed = 0,
    track: Tracks = None,
    jobs: Jobs = DEFAULT_JOBS,
) -> None:
    """Write a suite's data sets, with their truth."""
    import millbench

    with progress_bars() as on_progress:
        folders = millbench.export(suite, out, seed=seed, tracks=track or (), jobs=jobs, on_progress=on_progress)
    say(f"Wrote to {out}: {', '.join(folder.name for folder in folders)}")
