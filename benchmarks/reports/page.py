"""``report.html``: the scorecard as one page."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from millbench.benchmarks.output.blocks import Block, Heading, page, template
from millbench.benchmarks.reports import charts, wording
from millbench.benchmarks.reports.breakdowns import Breakdown
from millbench.benchmarks.reports.markdown import opening
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.reports.studies import study_blocks
from millbench.benchmarks.reports.worst_cases import worst_cases
from millbench.benchmarks.runner.sources import PreparedData
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import ORACLE


def report_page(
    scorecard: Scorecard, cases: Mapping[str, pd.DataFrame], prepared: Sequence[PreparedData], pictures: Sequence[Path]
) -> bytes:
    shared = {"wording": wording, "charts": charts, "ORACLE": ORACLE, "TRACKS": TRACKS, "is_known": pd.notna}
    of_track = template(Path(__file__).with_name("track.html.jinja"))

    def blocks() -> Iterator[Block]:
        yield from opening(scorecard)
        for track in scorecard.tracks():
            breakdown, worst = Breakdown(scorecard, track), worst_cases(scorecard, track, cases[track], prepared)
            yield Heading(track.capitalize(), anchor=track)
            yield Markup(of_track.render(shared, scorecard=scorecard, breakdown=breakdown, worst=worst))
        for place, block in enumerate(study_blocks(scorecard, pictures)):
            yield Heading(block.text, anchor="studies") if not place and isinstance(block, Heading) else block
        yield ", ".join(f"{name} {version}" for name, version in scorecard.versions.items())

    return page(f"Scorecard: {scorecard.suite}", blocks())
