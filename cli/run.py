"""``millbench run`` and ``millbench export``, which take a suite."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import millbench
from millbench.cli.options import DEFAULT_JOBS, Jobs, Mills, NoCache, Out, Parameters, Seed, Tracks, parameter_tables
from millbench.cli.output import complain, console, progress_bars, say, show_table

if TYPE_CHECKING:
    from millbench.benchmarks.reports.scorecard import Scorecard
    from millbench.benchmarks.run import Run


def run(
    suite: Annotated[str, typer.Argument(help="quick, standard or a TOML file.")] = "quick",
    out: Out = Path("millbench-out"),
    seed: Seed = 0,
    split: Annotated[
        Literal["development", "held-out"] | None, typer.Option(help="Tune on the first, and report on the second.")
    ] = None,
    track: Tracks = None,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name, module:Class or file.py:Class. Repeatable."),
    ] = None,
    param: Parameters = None,
    mill: Mills = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="Score this data set, and simulate none.")] = None,
    jobs: Jobs = DEFAULT_JOBS,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster, in place of --jobs.")
    ] = None,
    send: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="A file or folder that a method needs there. Repeatable.")
    ] = None,
    no_cache: NoCache = False,
) -> None:
    """Score methods on a suite and write a scorecard."""
    with progress_bars() as on_progress:
        done = millbench.run(
            suite,
            out,
            seed=seed,
            split=split,
            tracks=track or (),
            methods=method or (),
            parameters=parameter_tables(param),
            mills=mill or (),
            data=data,
            jobs=jobs,
            scheduler=scheduler,
            send=send or (),
            cache=not no_cache,
            on_progress=on_progress,
        )
    finish(done, out)


def export(
    suite: Annotated[str, typer.Argument(help="quick, standard or a TOML file.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")],
    seed: Seed = 0,
    track: Tracks = None,
    jobs: Jobs = DEFAULT_JOBS,
) -> None:
    """Write a suite's data sets, with their truth."""
    with progress_bars() as on_progress:
        folders = millbench.export(suite, out, seed=seed, tracks=track or (), jobs=jobs, on_progress=on_progress)
    say(f"Wrote to {out}: {', '.join(folder.name for folder in folders)}")


def finish(done: "Run", out: Path) -> None:
    """Shows the scores, and exits with 1 if a method failed."""
    from millbench.benchmarks.reports.files import failure_notes

    _show(done.scorecard)
    say("Best first, by the first column. Brackets are 95 % intervals. The oracle is told the truth.")
    say(f"Wrote to {out}: {', '.join(path.name for path in done.files)}")
    say(f"Open {out / 'report.html'}")
    for summary, _ in failure_notes(done.results):
        complain(summary)
    raise typer.Exit(1 if done.scorecard.failures else 0)


def _show(scorecard: "Scorecard") -> None:
    """A table for each track, with as many of its metrics as the terminal has room for."""
    from millbench.benchmarks.reports.wording import formatted, headline_metrics, omissions

    for track in scorecard.tracks():
        methods, metrics = scorecard.ranking(track), headline_metrics(scorecard, track)
        columns = [["method", *methods]]
        for metric in metrics:
            rows = [scorecard.row(track, method, "all", metric.name) for method in methods]
            columns.append([metric.title, *(formatted(row, metric, interval=metric is metrics[0]) for row in rows)])
        widths = [max(map(len, [*title.split(), *cells])) for title, *cells in columns]
        while len(columns) > 2 and sum(widths[: len(columns)]) + 2 * (len(columns) - 1) > console().width:
            columns.pop()
        head, *body = zip(*columns, strict=True)
        show_table(head, body, track, widths)
        say("")
    for note in omissions(scorecard):
        say(note)
