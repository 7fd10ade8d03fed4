"""Which coils the screen shows. It is kept in the address, so that a reload or a link shows the same."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from typing import Self

import pandas as pd

from millbench.benchmarks.diagnosis.overview.rows import COLUMNS

PERIODS = {"8h": "Last 8 hours", "24h": "Last 24 hours", "7D": "Last 7 days", "30D": "Last 30 days"}
VIEWS = {"": "All", "abnormal": "Abnormal", "open": "To review", "entered": "In the ledger", "reference": "References"}
SCOPES = ("campaign", "shift", "product")
PAGE_ROWS = 12
_SEARCHED = ("coil", "campaign", "product", "verdict", "place", "cause", "review", "note")


@dataclass
class Selection:
    period: str = ""
    campaign: str = ""
    shift: str = ""
    product: str = ""
    view: str = ""
    cause: str = ""
    find: str = ""
    sort: str = ""  # a column's name, after a minus if it descends
    figure: str = ""
    page: int = 1

    @classmethod
    def of(cls, query: Mapping[str, str]) -> Self:
        """What an address does not give, or gives wrongly, is as usual."""
        found = cls(**{each.name: query.get(each.name, "") for each in fields(cls) if each.type is str})  # type: ignore[arg-type]
        with suppress(ValueError):
            found.page = max(1, int(query.get("page", "")))
        found.period, found.view = found.period * (found.period in PERIODS), found.view * (found.view in VIEWS)
        found.sort *= found.sort.removeprefix("-") in {column.name for column in COLUMNS}
        return found

    def query(self) -> dict[str, str | None]:
        return {name: None if value in ("", 1) else str(value) for name, value in asdict(self).items()}

    def scope(self, table: pd.DataFrame) -> pd.DataFrame:
        """What the charts count. A period ends at the latest coil, as a replay's clock is not today's."""
        if self.period:
            table = table[table["start"] > table["start"].max() - pd.Timedelta(self.period)]
        for name in SCOPES:
            if wanted := getattr(self, name):
                table = table[table[name] == wanted]
        return table

    def listed(self, scope: pd.DataFrame) -> pd.DataFrame:
        """What the table lists, in its order. Rows without a value come last."""
        table = scope.iloc[::-1]
        if self.view == "abnormal":
            table = table[table["is_abnormal"]]
        elif self.view == "entered":
            table = table[~table["review"].isin(["", "open", "reference"])]
        elif self.view:
            table = table[table["review"] == self.view]
        if self.cause:
            table = table[table["cause"].isin([n for n in table["cause"].unique() if self.cause in n.split(" + ")])]
        if text := self.find.strip().casefold():
            found = (table[name].isin([n for n in table[name].unique() if text in n.casefold()]) for name in _SEARCHED)
            table = table[pd.concat(found, axis=1).any(axis=1)]
        if not self.sort:
            return table
        return table.sort_values(
            self.sort.removeprefix("-"), ascending=self.sort[0] != "-", kind="stable", key=lambda v: v.mask(v.eq(""))
        )
