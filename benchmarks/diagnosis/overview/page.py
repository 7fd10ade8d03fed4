"""The overview as one offline file."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from millbench.benchmarks.diagnosis.overview import trends
from millbench.benchmarks.diagnosis.overview.rows import COLUMNS, GAUGES, cells
from millbench.benchmarks.output import scripts
from millbench.benchmarks.output.blocks import Block, Folded, Heading, Marked, Tone, page, template
from millbench.records.line import Line

OVERVIEW_TITLE = "Overview of coils: "


def overview_page(name: str, line: Line, table: pd.DataFrame, zone: str, links: Sequence[str] = ()) -> bytes:
    """``zone`` names the one that starts in UTC were brought to. ``links`` lead to each coil's page."""
    texts = cells(table)
    columns = [column for column in COLUMNS if texts[column.name].ne("").any()]
    content = {
        "numeric": [bool(column.form) for column in columns],
        "rows": texts[[column.name for column in columns]].to_numpy().tolist(),
        "abnormal": table["is_abnormal"].tolist(),
        "links": list(links),
    }
    listing = template(Path(__file__).with_name("table.html.jinja")).render(
        columns=columns, rows=scripts.packed(content)
    )
    tone: Tone = "bad" if table["is_abnormal"].any() else "good" if table["is_judged"].all() else "open"
    figures = trends.figures(table, line)
    gauges, forces = ([each for each in figures if (each in GAUGES) == is_gauge] for is_gauge in (True, False))
    blocks: list[Block] = [
        Marked(trends.headline(table), tone),
        *([_period(table, zone)] if table["start"].notna().any() else []),
        *(Heading("Causes", anchor="causes"), trends.by_cause(table)),
        *(Heading("Coils", anchor="coils"), Markup(listing)),
        *(Heading("By stand", anchor="stands"), trends.by_stand(table, line)),
        *([Folded("Each stand's force, coil by coil", [trends.by_coil(table, line, forces)])] if forces else []),
        *(Heading("By roll campaign", anchor="campaigns"), trends.by_campaign(table)),
        *(Heading("By shift", anchor="shifts"), trends.by_shift(table)),
        *(Heading("Gauges, coil by coil", anchor="gauges"), trends.by_coil(table, line, gauges)),
    ]
    return page(OVERVIEW_TITLE + name, blocks, Path(__file__).with_name("table.mjs"))


def _period(table: pd.DataFrame, zone: str) -> str:
    first, last = (f"{each:%Y-%m-%d %H:%M}" for each in table["start"].agg(["min", "max"]))
    return f"Rolled from {first} to {last}, {zone if table['is_utc'].any() else 'plant time'}."
