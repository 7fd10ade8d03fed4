"""``millbench run``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from millbench.cli.options import DEFAULT_JOBS, Jobs, Seed
from millbench.cli.output import complain, console, progress_bars, say, show_table

if TYPE_CHECKING:
    from millbench.benchmarks.reports.scorecard import Scorecard


def run(
    suite: Annotated[str, typer.Argument(help="quick, standard or a TOML file.")] = "quick",
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the reports go.")] = Path("millbench-out"),
    seed: Seed = 0,
    track: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this track. Repeatable.")] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A built-in name, module:Class or file.py:Class. Repeatable."),
    ] = None,
    mill: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A built-in mill or a TOML file. Repeatable.")
    ] = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="Score this data set, and simulate none.")] = None,
    jobs: Jobs = DEFAULT_JOBS,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")] = False,
) -> None:
    """Score methods on a suite and write a scorecard."""
    from millbench.benchmarks import run as running
    from millbench.benchmarks.reports.files import failure_notes

    with progress_bars() as on_progress:
        done = running.run(
            suite,
            out,
            seed=seed,
            tracks=track or (),
            methods=method or (),
            mills=mill or (),
            data=data,
            jobs=jobs,
            cache=not no_cache,
            on_progress=on_progress,
        )
    _show(done.scorecard)
    say(f"Wrote to {out}: {', '.join(path.name for path in done.files)}")
    for summary, _ in failure_notes(done.results):
        complain(summary)
    raise typer.Exit(1 if done.scorecard.failures else 0)


def _show(scorecard: "Scorecard") -> None:
    """A table for each track, with as many of its metrics as the terminal has room for."""
    from millbench.benchmarks.reports.wording import figure, headline_metrics, omissions

    for track in scorecard.tracks():
        methods, metrics = scorecard.ranking(track), headline_metrics(scorecard, track)
        columns = [["method", *methods]]
        for metric in metrics:
            rows = [scorecard.row(track, method, "all", metric.name) for method in methods]
            columns.append([metric.title, *(figure(row, metric, interval=metric is metrics[0]) for row in rows)])
        widths = [max(map(len, [*title.split(), *cells])) for title, *cells in columns]
        while len(columns) > 2 and sum(widths[: len(columns)]) + 2 * (len(columns) - 1) > console().width:
            columns.pop()
        head, *body = zip(*columns, strict=True)
        show_table(head, body, track, widths)
        say("")
    for note in omissions(scorecard):
        say(note)
