"""``millbench gallery``."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from millbench.cli.output import progress_bars, say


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
