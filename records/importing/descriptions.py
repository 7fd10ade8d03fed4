"""A table that describes the tags of other files."""

from collections.abc import Collection

import numpy as np

from millbench.records.importing.contents import MOST_LONG_COLUMNS
from millbench.records.importing.names import folded
from millbench.records.importing.reader import texts
from millbench.records.importing.table import ExportTable
from millbench.records.importing.units import is_unit


def descriptions_in(table: ExportTable, headings: Collection[str]) -> dict[str, str]:
    """By folded tag, if one of its columns lists the headings of other files."""
    layout = table.layout.headings
    if not 2 <= len(layout) <= MOST_LONG_COLUMNS or sum(each.numeric for each in layout) > len(layout) - 2:
        return {}
    if (block := table.first_block(range(len(layout)))) is None:
        return {}
    columns = [texts(cells).fill_null("").to_pylist() for cells in block.cells.values()]
    hits = [len({folded(cell) for cell in set(cells) if cell} & set(headings)) for cells in columns]
    tags = columns[place := int(np.argmax(hits))]
    if hits[place] < max(2, len(set(tags)) // 10) or len(set(tags)) < len(tags) / 4:
        return {}
    others = [cells for cells in columns if cells is not tags]
    wordiest = max(others, key=lambda cells: sum(cell.count(" ") + len(cell) / 100 for cell in set(cells)))
    units = next((cells for cells in others if 2 * sum(map(is_unit, cells)) > sum(map(bool, cells))), [""] * len(tags))
    return {
        folded(tag): text + f" [{unit}]" * bool(unit) for tag, text, unit in zip(tags, wordiest, units, strict=True)
    }
