"""``millbench simulate``."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from millbench.cli.options import Jobs, Seed
from millbench.cli.output import progress_bars, say


def simulate(
    scenario: Annotated[Path, typer.Argument(help="A scenario in TOML.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The data set folder to write.")],
    seed: Seed = 0,
    jobs: Jobs = 1,
) -> None:
    """Roll the coils of a scenario and write them as a labelled data set."""
    from millbench import scenarios
    from millbench.benchmarks.runner.processes import workers
    from millbench.records.truth import Truth

    with workers(jobs) as executor, progress_bars() as on_progress:
        data = scenarios.simulate(scenario, out, seed, executor, partial(on_progress, "Rolling coils"))
    say(f"Wrote {len(data.coils):,} coils to {out}")
    truth = Truth(data.folder)
    for cause, count in truth.coils["cobble"].value_counts().items():
        say(f"{count:,} ended in a cobble: {cause}.")
    for fault, count in truth.faults.query("onset_s.isna() and not inherited")["fault"].value_counts().items():
        say(f"On {count:,}, {fault} changed nothing, or the coil ended before it began.")
