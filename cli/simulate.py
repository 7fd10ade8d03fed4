"""``millbench simulate`` and ``millbench gallery``, which roll coils and score nothing."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import millbench
from millbench.cli.options import Jobs, Seed
from millbench.cli.output import progress_bars, say


def simulate(
    scenario: Annotated[Path, typer.Argument(help="A scenario in TOML.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The data set folder to write.")],
    seed: Seed = 0,
    jobs: Jobs = 1,
) -> None:
    """Roll the coils of a scenario and write them as a labelled data set."""
    from millbench.benchmarks.runner.processes import workers

    with workers(jobs) as executor, progress_bars() as on_progress:
        data = millbench.simulate(scenario, out, seed, executor, partial(on_progress, "Rolling coils"))
    say(f"Wrote {len(data.coils):,} coils to {out}")
    truth = millbench.Truth(data.folder)
    for cause, count in truth.coils["cobble"].value_counts().items():
        say(f"{count:,} ended in a cobble: {cause}.")
    for fault, count in truth.faults.query("onset_s.isna() and not inherited")["fault"].value_counts().items():
        say(f"On {count:,}, {fault} changed nothing, or the coil ended before it began.")


def gallery(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("millbench-out/gallery"),
    mill: Annotated[str, typer.Option(metavar="NAME|FILE", help="A built-in mill or a mill file.")] = "hsm1580",
    product: Annotated[str | None, typer.Option(metavar="NAME", help="By default the mill's first.")] = None,
) -> None:
    """Plot every fault beside its twin, and say which are harmful, masked or harmless."""
    from millbench.benchmarks.gallery.pages import write_gallery

    with progress_bars() as on_progress:
        page = write_gallery(out, mill, product, partial(on_progress, "Rolling faults"))
    say(f"Wrote {page}")
