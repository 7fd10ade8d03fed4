"""Filling the page's template."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from millbench.benchmarks.reports import wording
from millbench.benchmarks.reports.markdown import opening
from millbench.benchmarks.reports.markup import legal
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.runner.entrants import ORACLE
from millbench.benchmarks.runner.sources import Prepared
from millbench.benchmarks.subjects import PICTURES, SUBJECTS
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.webpage import charts
from millbench.benchmarks.webpage.breakdowns import Breakdown
from millbench.benchmarks.webpage.worst_cases import worst_cases


def report_page(
    scorecard: Scorecard, cases: Mapping[str, pd.DataFrame], prepared: Sequence[Prepared], folder: Path
) -> str:
    """``folder`` holds the subjects' pictures, which the page takes in."""
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"wording": wording, "charts": charts, "ORACLE": ORACLE, "TRACKS": TRACKS}
    templates.tests["known"] = pd.notna
    page = templates.get_template("page.html.jinja").render(
        scorecard=scorecard,
        opening=_html(list(opening(scorecard))),
        breakdowns=[Breakdown(scorecard, track) for track in scorecard.tracks()],
        worst={track: worst_cases(scorecard, track, cases[track], prepared) for track in scorecard.tracks()},
        sections=_html([block for subject in SUBJECTS for section in subject.sections for block in section(scorecard)]),
        pictures=[
            (picture.title, b64encode((folder / name).read_bytes()).decode())
            for name, picture in PICTURES.items()
            if (folder / name).exists()
        ],
    )
    return legal(page)


def _html(blocks: Sequence[str]) -> Markup:
    """With links, images and raw HTML turned off, so that nothing in a name can load or run."""
    return Markup(MarkdownIt("js-default").disable(["link", "image", "autolink"]).render("\n\n".join(blocks)))
