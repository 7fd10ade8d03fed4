"""Options that several commands share."""

import os
from typing import Annotated

import typer

# Each job may need a few gigabytes, so a large machine is not filled unasked.
DEFAULT_JOBS = min(4, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)

Seed = Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same result.")]
Jobs = Annotated[int, typer.Option(metavar="N", help="Processes to work in. The result does not depend on it.")]
