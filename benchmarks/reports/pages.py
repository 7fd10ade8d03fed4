"""The whole scorecard as tables: ``scorecard.md``, and what a notebook shows."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from millbench.benchmarks.output.blocks import Block, Heading, Table, fragment, markdown
from millbench.benchmarks.reports import wording
from millbench.benchmarks.reports.papers import paper_blocks
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.reports.wording import formatted, headline_metrics, omissions
from millbench.benchmarks.scoring.jackknife import LEAST_BLOCKS
from millbench.benchmarks.tracks.track import ORACLE
from millbench.methods.catalogue import METHODS

_MOST_COLUMNS = 8


def scorecard_page(scorecard: Scorecard, pictures: Sequence[Path] = ()) -> str:
    tracks = (block for track in scorecard.tracks() for block in _track(scorecard, track))
    return markdown(
        f"Scorecard: {scorecard.suite}",
        [*conditions(scorecard), *failures(scorecard), *tracks, *paper_blocks(scorecard, pictures)],
    )


def notebook_view(scorecard: Scorecard) -> str:
    totals = (block for track in scorecard.tracks() for block in _totals(scorecard, track))
    return fragment([next(conditions(scorecard)), *omissions(scorecard), *failures(scorecard), *totals])


def conditions(scorecard: Scorecard) -> Iterator[Block]:
    yield (
        f"millbench {scorecard.versions['millbench']}, seed {scorecard.seed}, {scorecard.split} split. "
        "Test coils are shown "
        f"{'with' if scorecard.show_gauges else 'without'} their exit gauges. Ranges are 95 % jackknife intervals "
        f"over test campaigns. {wording.refitting(scorecard)} {wording.conditions(scorecard.learning)}"
        f"A figure has no interval if it rests on fewer than {LEAST_BLOCKS} campaigns, or on faults that no second "
        "campaign repeats. The oracle is told the truth, and bounds what any method can score. "
        "On prescribe it is a search of limited length, which a method can beat."
    )
    yield Table(
        (
            "data set",
            "tracks",
            "training coils",
            "limit, validation or ledger coils",
            "test coils",
            "of them faulty",
            "test campaigns",
        ),
        [
            (e.mill, ", ".join(e.tracks), *e.coils.values(), e.faulty_test_coils, e.campaigns["test"])
            for e in scorecard.data_sets
        ],
    )
    yield from omissions(scorecard)


def failures(scorecard: Scorecard) -> Iterator[Block]:
    if scorecard.failures:
        yield Heading("Failures")
        yield "These coils count as the worst possible answer. failures.txt has the tracebacks."
        yield Table(
            ("method", "track", "data set", "in", "what happened", "coils"),
            [(e.method, e.track, e.mill, e.during, e.reason, e.coils) for e in scorecard.failures],
        )


def _totals(scorecard: Scorecard, track: str) -> Iterator[Block]:
    metrics = headline_metrics(scorecard, track)
    yield Heading(track.capitalize())
    yield Table(
        ("method", *(metric.title for metric in metrics)),
        [
            (method, *(formatted(scorecard.row(track, method, "all", metric.name), metric) for metric in metrics))
            for method in scorecard.ranking(track)
        ],
    )


def _track(scorecard: Scorecard, track: str) -> Iterator[Block]:
    methods, headline = scorecard.ranking(track), headline_metrics(scorecard, track)[0]

    def cell(method: str, group: str) -> str:
        return formatted(scorecard.row(track, method, group, headline.name), headline)

    yield from _totals(scorecard, track)
    coils = {
        row.group: row.n
        for row in scorecard.rows
        if (row.track, row.method, row.metric) == (track, ORACLE, headline.name)
    }
    for title, kinds in (
        ("labelled coils of each fault", ("shots:",)),
        ("severity", ("severity:", "harmful")),
        ("mill", ("mill:",)),
    ):
        if len(groups := [group for group in coils if group.startswith(kinds)]) > 1:
            yield Heading(f"By {title}: {headline.title}", 3)
            yield Table(
                (
                    "method",
                    *(
                        group.removeprefix("mill:").removeprefix("shots:").replace("severity:", "severity ")
                        for group in groups
                    ),
                ),
                [(method, *(cell(method, group) for group in groups)) for method in methods],
            )
    if not any(group.startswith("fault:") for group in coils):
        return
    # Users' methods first, then each family's plain form, then the variants.
    contenders = [method for method in methods if method not in ("random", ORACLE)]
    shown = sorted(contenders, key=lambda name: (name in METHODS, name in METHODS and "-" in name))[:_MOST_COLUMNS]
    yield Heading(f"By fault: {headline.title}", 3)
    yield Table(
        ("fault", "coils", *shown),
        [
            (group.removeprefix("fault:"), count, *(cell(method, group) for method in shown))
            for group, count in coils.items()
            if group.startswith("fault:")
        ],
    )
    if len(shown) < len(contenders):
        yield "`scorecard.json` has the other methods."
