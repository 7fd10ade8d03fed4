"""The questions that the three papers ask of their tracks, as tables and pictures. A track needs none of this."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from millbench.benchmarks.output.blocks import Block, Heading, Plot
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.reports.studies import causes, monitoring, shape

STUDIES = (monitoring.STUDY, causes.STUDY, shape.STUDY)
PICTURES = {name: picture for study in STUDIES for name, picture in study.pictures.items()}


def study_blocks(scorecard: Scorecard, pictures: Sequence[Path]) -> Iterator[Block]:
    for section in (section for study in STUDIES for section in study.sections):
        yield from section(scorecard)
    for path in pictures:
        yield from (Heading(PICTURES[path.name].title), Plot(path, PICTURES[path.name].title))
