"""``millbench speed``."""

import typer

from millbench.cli.output import progress_bars, say


def speed() -> None:
    """Time millbench against its peers on one core. Exits with 1 if a target is missed."""
    from millbench.benchmarks.speed.comparisons import COMPARISONS
    from millbench.benchmarks.speed.timing import Comparison

    rows: list[Comparison] = []
    with progress_bars() as on_progress:
        for compare in COMPARISONS:
            on_progress("Timing", len(rows), len(COMPARISONS))
            rows.append(compare())
        on_progress("Timing", len(rows), len(COMPARISONS))
    for row in rows:
        say(
            f"{row.work}: {row.ratio:.1f}x for a target of {row.target_ratio:g}x, {'met' if row.met else 'MISSED'}\n"
            f"  millbench  {1000 * row.ours_s:10.3f} ms\n"
            f"  peer       {1000 * row.peer_s:10.3f} ms  {row.peer}\n"
            f"  accuracy   {row.accuracy}{'' if row.accurate else ', which is too much'}"
        )
    raise typer.Exit(0 if all(row.met for row in rows) else 1)
