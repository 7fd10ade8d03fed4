"""``millbench calibrate``."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from millbench.cli.options import Seed
from millbench.cli.output import progress_bars, say


def calibrate(
    data: Annotated[Path, typer.Argument(help="A data set of the plant's healthy coils.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the mill file and its report go.")],
    mill: Annotated[
        str | None, typer.Option(metavar="NAME", help="The mill to start from; by default the nearest built-in one.")
    ] = None,
    name: Annotated[str, typer.Option(metavar="TEXT", help="The new mill's name.")] = "plant",
    check: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Another data set, which is only predicted.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Fit a mill file to a plant's healthy coils. Exits with 1 unless it is shown to fit."""
    from millbench.benchmarks.calibration.folder import FILES, calibrate_to_folder

    with progress_bars() as on_progress:
        done = calibrate_to_folder(data, out, mill, name, check, seed, partial(on_progress, "Fitting the mill"))
    for line in (*(finding.text for finding in done.findings()), *done.omissions()):
        say(line)
    say(f"Wrote to {out}: {', '.join(FILES)}")
    say(done.verdict().text)
    raise typer.Exit(0 if done.calibration.verdict.outcome in ("pass", "provisional") else 1)
