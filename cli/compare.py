"""``millbench compare``."""

from pathlib import Path
from typing import Annotated

import typer

import millbench
from millbench.cli.output import say, show_table
from millbench.records.errors import InputError


def compare(
    base: Annotated[Path, typer.Argument(metavar="BASE_DIR", help="The run to hold the new one against.")],
    new: Annotated[Path | None, typer.Argument(metavar="NEW_DIR", help="Not needed with --against.")] = None,
    method: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this method. Repeatable.")] = None,
    against: Annotated[
        str | None, typer.Option(metavar="NAME", help="Hold --method against this method, and not against itself.")
    ] = None,
    track: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this track. Repeatable.")] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[=MARGIN]", help="Gate this metric in place of the default ones. Repeatable."),
    ] = None,
    group: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Gate this group, such as harmful. Repeatable.")
    ] = None,
    margin: Annotated[float, typer.Option(metavar="X", help="The loss to tolerate, as a fraction.")] = 0.01,
    strict: Annotated[bool, typer.Option("--strict", help="Fail unless the loss is shown to be within it.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write Markdown, JUnit XML and JSON.")] = None,
) -> None:
    """Say whether methods got worse between two runs, or whether one is worse than another."""
    from millbench.benchmarks.comparison import pages

    if len(margins := dict(map(_metric_and_margin, metric or ()))) < len(metric or ()):
        raise InputError("--metric: a metric is given twice. Give each once, with one margin.")
    comparison = millbench.compare(
        base,
        new,
        methods=method or (),
        against=against,
        tracks=track or (),
        metrics=margins,
        groups=group or (),
        margin=margin,
        strict=strict,
        out=out,
    )
    if rows := pages.rows(comparison):
        show_table(pages.HEAD, rows)
        say("")
    for sentence in (*pages.small_print(comparison), *pages.findings(comparison), pages.conclusion(comparison)):
        say(sentence)
    raise typer.Exit(0 if comparison.passed else 1)


def _metric_and_margin(given: str) -> tuple[str, float | None]:
    name, equals, margin = given.partition("=")
    try:
        return name.strip(), float(margin) if equals else None
    except ValueError:
        raise InputError(f"--metric {given}: the margin must be a number, as in {name}=0.02.") from None
