"""``millbench experiment`` and ``millbench leaderboard``, which lead to a paper's tables."""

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
    Out,
    Parameters,
    Scheduler,
    SeedOrExports,
    Send,
    SuiteOrExports,
    Tracks,
    parameter_tables,
)
from millbench.cli.output import complain, progress_bars, say, show_table

if TYPE_CHECKING:
    from millbench.benchmarks.leaderboard import Leaderboard

_Group = Annotated[str, typer.Option(metavar="NAME", help="The coils to go by, such as harmful.")]


def experiment(
    suite: SuiteOrExports = None,
    out: Out = Path("millbench-out"),
    method: Methods = None,
    grid: Annotated[
        list[str] | None,
        typer.Option(metavar="METHOD.KEY=LIST", help="Values to try, such as pls.n_components=[2,4]. Repeatable."),
    ] = None,
    param: Parameters = None,
    track: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default the first that all methods have.")
    ] = None,
    metric: Annotated[str | None, typer.Option(metavar="NAME", help="To choose by. By default the headline.")] = None,
    group: _Group = "all",
    fits: Fits = None,
    size: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Training campaigns. Repeat it for a learning curve.")
    ] = None,
    seed: SeedOrExports = None,
    mill: Mills = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="Tune on this data set, and simulate none.")] = None,
    held_out: Annotated[Path | None, typer.Option(metavar="DIR", help="With --data, the one to report on.")] = None,
    keep_scores: KeepScores = False,
    resume: Annotated[bool, typer.Option("--resume", help="Keep what your methods finished before a stop.")] = False,
    jobs: Jobs = DEFAULT_JOBS,
    scheduler: Scheduler = None,
    send: Send = None,
) -> None:
    """Tune methods on the development split, and report on the held-out one."""
    from millbench.benchmarks.reports.files import failure_notes

    with progress_bars() as on_progress:
        done = millbench.experiment(
            suite,
            out,
            methods=method or (),
            grids=parameter_tables(grid, "--grid"),
            parameters=parameter_tables(param),
            track=track,
            metric=metric,
            group=group,
            fits=fits,
            sizes=size or (),
            seed=seed,
            mills=mill or (),
            data=data,
            held_out=held_out,
            keep_scores=keep_scores,
            resume=resume,
            jobs=jobs,
            scheduler=scheduler,
            send=send or (),
            on_progress=on_progress,
        )
    if (tried := done.trial_table()).rows:
        show_table(tried.head, [list(map(str, row)) for row in tried.rows])
        say("")
    _show(done.leaderboard, done.files)
    failures = [f"{name}: {summary}" for name, run in done.runs.items() for summary, _ in failure_notes(run.results)]
    for failure in dict.fromkeys(failures):
        complain(failure)
    raise typer.Exit(1 if failures else 0)


def leaderboard(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN_DIR...", help="Folders that runs wrote.")],
    out: Out = Path("millbench-out"),
    track: Tracks = None,
    metric: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A column. The first decides the order. Repeatable.")
    ] = None,
    group: _Group = "all",
    no_times: Annotated[bool, typer.Option("--no-times", help="Leave out fit and answer times.")] = False,
) -> None:
    """Pool runs into tables and figures: a page, Markdown, CSV, LaTeX, SVG and PDF."""
    board = millbench.leaderboard(runs, tracks=track or (), metrics=metric or (), group=group, times=not no_times)
    _show(board, board.write(out))


def _show(board: "Leaderboard", files: list[Path]) -> None:
    from millbench.benchmarks.leaderboard.tables import shown_table

    for standings in board.standings:
        table = shown_table(standings, board.times)
        say(standings.title)
        show_table(table.head, [list(map(str, row)) for row in table.rows])
        say(" ".join(standings.notes()) + "\n")
    say(f"Wrote to {files[0].parent}: {', '.join(path.name for path in files)}")
