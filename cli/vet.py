"""``millbench vet``."""

from pathlib import Path
from typing import Annotated

import typer

import millbench
from millbench.cli.options import DEFAULT_JOBS, Jobs, NoCache, Out, Parameters, Seed, parameter_tables
from millbench.cli.output import complain, progress_bars, say, show_table


def vet(
    criteria: Annotated[Path, typer.Argument(help="Acceptance criteria in TOML.")],
    method: Annotated[
        list[str], typer.Option(metavar="NAME", help="A name, module:Class or file.py:Class. Repeatable.")
    ],
    out: Out = Path("millbench-out"),
    param: Parameters = None,
    mill: Annotated[str | None, typer.Option(metavar="NAME", help="A built-in mill or a TOML file.")] = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="The plant's own healthy coils.")] = None,
    seed: Seed = 0,
    jobs: Jobs = DEFAULT_JOBS,
    no_cache: NoCache = False,
) -> None:
    """Hold a method to acceptance criteria. Exits with 1 unless it passes them all."""
    from millbench.benchmarks.vetting import report

    with progress_bars() as on_progress:
        found = millbench.vet(
            criteria,
            method,
            out,
            mill=mill,
            data=data,
            parameters=parameter_tables(param),
            seed=seed,
            jobs=jobs,
            cache=not no_cache,
            on_progress=on_progress,
        )
    for number, criterion in enumerate(found.criteria.criteria, start=1):
        say(f"{number}. {criterion.name} ({criterion.rule})" if criterion.name else f"{number}. {criterion.rule}")
        verdicts = (each for each in found.verdicts if each.criterion == number)
        rows = [(each.method, each.condition, report.measured(each, criterion), each.reason) for each in verdicts]
        show_table(("method", "condition", "figure (95 % interval)", "verdict"), rows)
        say("")
    rankings = map(report.ranking_sentence, found.rankings)
    for error in report.errors(found):
        complain(error)
    for sentence in (*rankings, *map(found.sentence, found.methods), *report.remedies(found)):
        say(sentence)
    say(f"Wrote to {out}: {', '.join(report.FILES)}")
    raise typer.Exit(0 if all(found.outcome(name) == "pass" for name in found.methods) else 1)
