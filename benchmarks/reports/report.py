"""``report.html``: first who won, then each track down to single coils, and last the small print."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from millbench.benchmarks.output.blocks import Block, Chart, Folded, Heading, page, template
from millbench.benchmarks.output.scripts import packed
from millbench.benchmarks.reports import wording
from millbench.benchmarks.reports.breakdowns import Breakdown
from millbench.benchmarks.reports.missed_coils import by_method_and_fault, worst_answers
from millbench.benchmarks.reports.pages import conditions, failures
from millbench.benchmarks.reports.paired_ranking import PairedRanking
from millbench.benchmarks.reports.papers import paper_blocks
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.reports.worst_cases import worst_case_blocks
from millbench.benchmarks.runner.sources import PreparedData

_HERE = Path(__file__).parent


def report_page(
    scorecard: Scorecard,
    rankings: Mapping[str, PairedRanking],
    cases: Mapping[str, pd.DataFrame],
    prepared: Sequence[PreparedData],
    pictures: Sequence[Path],
) -> bytes:
    parts = template(_HERE / "report.html.jinja").make_module({"scorecard": scorecard, "wording": wording})

    def part(name: str, *arguments: object) -> Markup:
        return Markup(getattr(parts, name)(*arguments))

    def of_track(track: str) -> Iterator[Block]:
        breakdown, answers = Breakdown(scorecard, track), worst_answers(track, cases[track])
        coils = by_method_and_fault(scorecard, track, answers)
        yield Heading(track.capitalize(), anchor=track)
        yield part("leaderboard", breakdown, rankings[track])
        if breakdown.groups("fault"):
            yield Heading(f"By fault: {breakdown.metric.title}", 3)
            yield part("heat_maps", breakdown, coils)
        if coils:
            yield part("explorer", breakdown, coils, packed(coils))
        yield from worst_case_blocks(scorecard, track, answers, prepared)
        if len(breakdown.groups("severity")) > 1:
            yield Heading(f"By severity: {breakdown.metric.title}", 3)
            yield Chart(breakdown.severity_chart(), "Severity 0 is no fault, and 1 is clearly harmful.")
            yield Folded("Every method, with intervals", [part("by_group", breakdown, breakdown.severities())])
        if totals := breakdown.totals():
            yield Heading(f"By group: {breakdown.metric.title}", 3)
            yield Folded(f"Every method, for {', '.join(totals)}", [part("by_group", breakdown, totals)])

    def blocks() -> Iterator[Block]:
        yield part("winners", [ranking for ranking in rankings.values() if ranking.ranked])
        yield from failures(scorecard)
        for track in scorecard.tracks():
            yield from of_track(track)
        for place, block in enumerate(paper_blocks(scorecard, pictures)):
            yield Heading(block.text, anchor="studies") if not place and isinstance(block, Heading) else block
        yield Heading("How this was measured", anchor="conditions")
        yield from conditions(scorecard)
        yield ", ".join(f"{name} {version}" for name, version in scorecard.versions.items())

    return page(f"Scorecard: {scorecard.suite}", blocks(), _HERE / "explorer.mjs")
