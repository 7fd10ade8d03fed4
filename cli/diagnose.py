"""``millbench diagnose``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import millbench
from millbench.cli.options import Seed
from millbench.cli.output import complain, console, say


def diagnose(
    data: Annotated[Path, typer.Argument(help="The data set that holds the coil.")],
    coil: Annotated[list[str] | None, typer.Option(metavar="ID", help="May be repeated. By default the last.")] = None,
    every: Annotated[bool, typer.Option("--all", help="An overview of all coils, and pages on the abnormal.")] = False,
    reference: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The coils to compare with; by default the others in DATA.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the pages go.")] = Path("millbench-out"),
    mill: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="A calibrated mill, to simulate what the reference lacks.")
    ] = None,
    monitor: Annotated[str | None, typer.Option(metavar="NAME", help="For thickness; by default residual.")] = None,
    graph: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own graph of temperature causes.")] = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the fitted methods.")] = None,
    fitted: Annotated[Path | None, typer.Option(metavar="FILE", help="Use methods that you saved.")] = None,
    trust: Annotated[bool, typer.Option("--trust", help="Load another's --fitted file, which runs its code.")] = False,
    shifts: Annotated[str | None, typer.Option(metavar="HOURS", help="When they start; by default 6,14,22.")] = None,
    time_zone: Annotated[str | None, typer.Option(metavar="NAME", help="The plant's, for starts in UTC.")] = None,
    seed: Seed = 0,
) -> None:
    """Write a page on a coil: thickness alarms, the cause of an off-spec temperature, and shape with advice."""
    if every and coil:
        raise millbench.InputError("--all takes every coil. Leave out --all, or --coil.")
    options: dict[str, Any] = {"reference": reference, "mill": mill, "monitor": monitor, "graph": graph, "seed": seed}
    options |= {"save": save, "fitted": fitted, "trust": trust, "shifts": shifts, "time_zone": time_zone}
    with console(stderr=True).status("Learning from the reference coils, and diagnosing"):
        overview = millbench.diagnose_all(data, out, **options) if every else None
        found = {} if every else millbench.diagnose(data, coil or (), out, **options)
    for path, diagnosis in found.items():
        say(f"{diagnosis}\n  Wrote {path}")
    if overview:
        say(f"{overview}\nWrote {overview.path}")
    elif len(found) > 1:
        say(f"Wrote {out / 'overview.html'}")
    tones = (finding.tone for diagnosis in found.values() for finding in diagnosis.findings.values())
    if not overview.table["is_judged"].any() if overview else all(tone == "open" for tone in tones):
        complain(f"{data}: no part of the diagnosis could give a verdict.")
        raise typer.Exit(2)
