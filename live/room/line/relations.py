"""The relations that broke at a station: the detector's while a coil rolls, and all of them once it is diagnosed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from millbench.live.room.line.layout import Station
from millbench.live.room.summaries import latest_summary
from millbench.live.store.database import Row

if TYPE_CHECKING:
    from millbench.live.line import LiveLine

_MOST_SHOWN = 5


def broken_relations(line: "LiveLine", station: Station, alerts: Sequence[Row]) -> dict[str, str]:
    """By name, with how far and in which coil."""
    found = {each["relation"]: f"in {each['last_coil']}" for each in alerts if each["relation"]}
    if summary := latest_summary(line):
        own = [each for each in summary.relations if each.channel in station.channels]
        for each in own[:_MOST_SHOWN]:
            found[each.name] = f"{each.times_limit:,.1f} \N{MULTIPLICATION SIGN} limit, {summary.coil}"
    return found
