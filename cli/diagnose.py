"""``millbench diagnose``."""

from pathlib import Path
from typing import Annotated

import typer

import millbench
from millbench.cli.options import Seed
from millbench.cli.output import complain, console, say


def diagnose(
    data: Annotated[Path, typer.Argument(help="The data set that holds the coil.")],
    coil: Annotated[list[str] | None, typer.Option(metavar="ID", help="May be repeated. By default the last.")] = None,
    reference: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The coils to compare with; by default the others in DATA.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the pages go.")] = Path("millbench-out"),
    mill: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="A calibrated mill, to simulate a ledger if there is none.")
    ] = None,
    monitor: Annotated[str | None, typer.Option(metavar="NAME", help="For thickness; by default residual.")] = None,
    graph: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own graph of temperature causes.")] = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the fitted methods.")] = None,
    fitted: Annotated[Path | None, typer.Option(metavar="FILE", help="Use methods that you saved.")] = None,
    trust: Annotated[bool, typer.Option("--trust", help="Load another's --fitted file, which runs its code.")] = False,
    seed: Seed = 0,
) -> None:
    """Write a page on a coil: thickness alarms, the cause of an off-spec temperature, and shape with advice."""
    with console(stderr=True).status("Learning from the reference coils, and diagnosing"):
        found = millbench.diagnose(
            data,
            coil or (),
            out,
            reference=reference,
            mill=mill,
            monitor=monitor,
            graph=graph,
            seed=seed,
            save=save,
            fitted=fitted,
            trust=trust,
        )
    for path, diagnosis in found.items():
        say(f"{diagnosis}\n  Wrote {path}")
    if all(finding.tone == "open" for diagnosis in found.values() for finding in diagnosis.findings.values()):
        complain(f"{data}: no part of the diagnosis could give a verdict.")
        raise typer.Exit(2)
