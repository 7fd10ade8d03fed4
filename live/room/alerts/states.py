"""An alert's state, after ISA-18.2, and what it says."""

from dataclasses import dataclass
from time import time
from typing import TYPE_CHECKING

from millbench.benchmarks.diagnosis.remedies import remedy_for
from millbench.benchmarks.diagnosis.words import channel_words, place_words, sentence
from millbench.live.room.line.layout import Layout
from millbench.live.room.words import capital
from millbench.live.store.database import Row
from millbench.records.line import Line

if TYPE_CHECKING:
    from millbench.live.line import LiveLine

_SHELVED = "coalesce(shelved_until_s, 0) > ?"
# An alert that cleared by itself stays until someone has seen it.
_WHERE = {
    "open": f"NOT {_SHELVED} AND (cleared_s IS NULL OR acknowledged_s IS NULL)",
    "shelved": _SHELVED,
    "closed": f"NOT {_SHELVED} AND cleared_s IS NOT NULL AND acknowledged_s IS NOT NULL",
}
_URGENCY = "cleared_s IS NOT NULL, acknowledged_s IS NOT NULL, instr('high medium low', priority),"
STATES = tuple(_WHERE)


def _from(state: str) -> str:
    return f"FROM alerts WHERE {_WHERE[state]}"


def alerts_in(line: "LiveLine", state: str, limit: int) -> list[Row]:
    """The most urgent of the open ones first, and else the latest."""
    query = f"SELECT * {_from(state)} ORDER BY {_URGENCY * (state == 'open')} id DESC LIMIT ?"
    return line.store.database.rows(query, time(), limit)


def count_in(line: "LiveLine", state: str) -> int:
    return int(line.store.database.rows(f"SELECT count(*) AS alerts {_from(state)}", time())[0]["alerts"])


def open_alerts(line: "LiveLine") -> list[Row]:
    """Those whose fault is still there, the highest priority first."""
    query = f"SELECT * {_from('open')} AND cleared_s IS NULL ORDER BY instr('high medium low', priority), id DESC"
    return line.store.database.rows(query, time())


def priorities_by_station(line: "LiveLine", layout: Layout) -> dict[str, str]:
    alerts = reversed(open_alerts(line))
    return {station.id: each["priority"] for each in alerts if (station := layout.station_of(each["channel"]))}


@dataclass(frozen=True)
class Words:
    title: str
    cause: str
    action: str


def words_for(line: Line, alert: Row) -> Words:
    channel, relation = alert["channel"], alert["relation"]
    if alert["kind"] == "cobble":
        return Words("Cobble or rejected bar", sentence(relation), "")
    if channel is None:
        return Words("Alarm at an unknown place", "The detector names no channel.", "")
    remedy, name = remedy_for(relation, channel), channel_words(channel)
    place = remedy.where or place_words(line, channel)
    title = name if place == f"at {name.split()[0]}" or not place else f"{name}, {place}"
    return Words(capital(title), sentence(f"Likely cause: {remedy.what}"), remedy.action)
