"""``millbench run`` and ``millbench export``, which take a suite."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import millbench
from millbench.cli.options import (
    DEFAULT_JOBS,
    Fits,
    Jobs,
    KeepScores,
    Methods,
    Mills,
    NoCache,
    Out,
    Parameters,
    Scheduler,
    Seed,
    SeedOrExports,
    Send,
    Split,
    SuiteOrExports,
    Tracks,
    parameter_tables,
)
from millbench.cli.output import complain, console, progress_bars, say, show_table

if TYPE_CHECKING:
    from millbench.benchmarks.reports.scorecard import Scorecard
    from millbench.benchmarks.run import Run


def run(
    suite: SuiteOrExports = None,
    out: Out = Path("millbench-out"),
    seed: SeedOrExports = None,
    split: Split = None,
    track: Tracks = None,
    method: Methods = None,
    param: Parameters = None,
    mill: Mills = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="Score this data set, and simulate none.")] = None,
    fits: Fits = None,
    keep_scores: KeepScores = False,
    jobs: Jobs = DEFAULT_JOBS,
    scheduler: Scheduler = None,
    send: Send = None,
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
            fits=fits,
            keep_scores=keep_scores,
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
    split: Split = None,
    track: Tracks = None,
    fits: Fits = None,
    jobs: Jobs = DEFAULT_JOBS,
) -> None:
    """Write a suite's data sets, with their truth, checksums and a data sheet."""
    with progress_bars() as on_progress:
        folders = millbench.export(
            suite, out, seed=seed, split=split, tracks=track or (), fits=fits, jobs=jobs, on_progress=on_progress
        )
    say(f"Wrote to {out}: {', '.join(folder.name for folder in folders)}")
    say(f"Read {out / 'DATASHEET.md'}")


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
