"""The overview of a data set's coils, gathered as they are diagnosed. It holds none of their signals."""

from pathlib import Path
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo, available_timezones

import pandas as pd

from millbench.benchmarks.diagnosis import saving
from millbench.benchmarks.diagnosis.diagnoser import CoilDiagnosis
from millbench.benchmarks.diagnosis.overview import rows, trends
from millbench.benchmarks.diagnosis.overview.figures import coil_figures
from millbench.benchmarks.diagnosis.overview.page import overview_page
from millbench.records import truth
from millbench.records.data_set import TRUTH_FOLDER, DataSet, read_table
from millbench.records.errors import InputError, did_you_mean

OVERVIEW_FILE = "overview.html"


def plant_zone(name: str | None) -> ZoneInfo | None:
    if name is not None and name not in (zones := available_timezones()):
        raise InputError(f"There is no time zone {name!r}. {did_you_mean(name, zones)}")
    return None if name is None else ZoneInfo(name)


class Overview:
    """``table`` has a row for each coil, and ``print`` gives the headline."""

    def __init__(self, data: DataSet, path: Path, shifts: str | None, time_zone: str | None) -> None:
        self.path, self._data, self._zone = path, data, plant_zone(time_zone) or ZoneInfo("UTC")
        self._starts_h = rows.shift_starts_h(shifts or rows.USUAL_SHIFTS)
        ledger = data.folder / TRUTH_FOLDER / truth.LEDGER
        entries = read_table(ledger).itertuples() if ledger.exists() else ()
        self._entries = {each.coil: {"symptom": each.symptom, "causes": list(each.causes)} for each in entries}
        self._rows: dict[int, dict[str, Any]] = {}
        self._links: dict[str, str] = {}

    def add(self, diagnosis: CoilDiagnosis, page: Path | None) -> None:
        coil, summary = diagnosis.coil, rows.summary_of(diagnosis)
        entry = self._entries.get(coil.id)
        entry = entry and entry | {"suggested": summary["cause"]}
        row = rows.coil_row(coil.id, coil_figures(self._data.line, coil), summary, entry)
        self._rows[self._data.coils.index.get_loc(coil.id) + 1] = row
        self._links[coil.id] = quote(page.name) if page else ""

    @property
    def table(self) -> pd.DataFrame:
        table = rows.table_of(self._rows.values(), self._rows).sort_index()
        return rows.in_plant_time(table, self._starts_h, self._zone)

    def write(self) -> None:
        table, name = self.table, self._data.folder.resolve().name
        links = [self._links[coil] for coil in table["coil"]]
        saving.write_whole(self.path, overview_page(name, self._data.line, table, str(self._zone), links))

    def __str__(self) -> str:
        return trends.headline(self.table)
