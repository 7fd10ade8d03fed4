"""One fault makes one alert. It goes on over the coils that blame its channel, until a coil has no alarm."""

from collections.abc import Callable
from dataclasses import dataclass
from time import time
from typing import Any

from millbench.benchmarks.diagnosis.remedies import remedy_for
from millbench.live.events import CoilEnd, CoilStart, Notice
from millbench.live.store.database import Database, Row
from millbench.records.channels import stand_of

MOST_ALERTS = 100_000
_SUSPECTS = 3


@dataclass(frozen=True)
class Alarm:
    """What the detector says of one coil."""

    coil: str
    time_s: float  # when its alarm had lasted for the on-delay
    stamp_s: float
    channels: list[str]  # the likeliest first
    relation: str
    score: float | None
    quality_related: bool | None

    @property
    def channel(self) -> str | None:
        return self.channels[0] if self.channels else None

    @property
    def priority(self) -> str:
        """A detector's quality is thickness alone, so a fault that spares it may still spoil shape or temperature."""
        if self.quality_related:
            return "high"
        return "low" if remedy_for(self.relation, self.channel).instrument else "medium"


class Alerts:
    def __init__(self, database: Database, tell: Callable[[Notice], None]) -> None:
        self._database, self._tell = database, tell

    def latest(self, limit: int = MOST_ALERTS, before: int | None = None) -> list[Row]:
        """The latest of those with an id below ``before``, the oldest first."""
        query = "SELECT * FROM alerts WHERE merged_into IS NULL AND id < coalesce(?, id + 1) ORDER BY id DESC LIMIT ?"
        return self._database.rows(query, before, limit)[::-1]

    def begin(self, alarm: Alarm) -> Row | None:
        """At the start of an alarm. The new alert, unless its channel has one."""
        return None if self._going_on(alarm) else self._raised("alarm", alarm)

    def conclude(self, alarm: Alarm, begun: Row | None) -> None:
        """At the end of its coil, which knows the origin better. ``begun`` is what ``begin`` gave."""
        if going_on := self._going_on(alarm, begun):
            if begun:
                self._changed(begun["id"], {"merged_into": going_on["id"], "cleared_s": alarm.stamp_s})
            count = going_on["coil_count"] + (going_on["last_coil"] != alarm.coil)
            changes = {"last_coil": alarm.coil, "coil_count": count, "cleared_s": None}
            self._changed(going_on["id"], changes | ({"priority": "high"} if alarm.quality_related else {}))
        elif begun:
            self._changed(begun["id"], _findings(alarm))
        else:
            self._raised("alarm", alarm)
        self.weigh(alarm.coil)

    def weigh(self, coil: str) -> None:
        """The detector sees no exit gauge, and only guesses at quality. A diagnosis that finds bad strip knows."""
        query = (
            "SELECT id FROM alerts JOIN coils ON coils.coil IN (alerts.coil, last_coil) WHERE coils.coil = ? "
            "AND json_extract(summary, '$.verdict') = 'out of tolerance' AND priority != 'high'"
        )
        for alert in self._database.rows(query, coil):
            self._changed(alert["id"], {"priority": "high"})

    def report_cobble(self, start: CoilStart, end: CoilEnd, reason: str) -> None:
        """Each has an alert of its own."""
        self._raised("cobble", Alarm(end.coil, end.stamp_s - start.stamp_s, end.stamp_s, [], reason, None, True))

    def clear(self, stamp_s: float) -> None:
        """A whole coil has had no alarm. The detector may be behind, so a cobble may have come since."""
        query = "SELECT id FROM alerts WHERE cleared_s IS NULL AND (kind = 'alarm' OR stamp_s < ?)"
        for alert in self._database.rows(query, stamp_s):
            self._changed(alert["id"], {"cleared_s": stamp_s})

    def acknowledge(self, alert_id: int, by: str = "") -> Row | None:
        """The first to do so stays on record. None if there is no such alert."""
        for alert in self._database.rows("SELECT * FROM alerts WHERE id = ? AND acknowledged_s IS NOT NULL", alert_id):
            return alert
        return self._changed(alert_id, {"acknowledged_s": time(), "acknowledged_by": by})

    def shelve(self, alert_id: int, minutes: float) -> Row | None:
        """Until then its channel raises no new alert, even after a sound coil."""
        return self._changed(alert_id, {"shelved_until_s": time() + 60 * minutes if minutes else None})

    def _going_on(self, alarm: Alarm, beside: Row | None = None) -> Row | None:
        found = self._database.rows(
            "SELECT * FROM alerts WHERE kind = 'alarm' AND merged_into IS NULL AND channel IS ? AND id IS NOT ? "
            "AND (cleared_s IS NULL OR shelved_until_s > ?) ORDER BY id DESC LIMIT 1",
            *(alarm.channel, beside["id"] if beside else None, time()),
        )
        return found[0] if found else None

    def _raised(self, kind: str, alarm: Alarm) -> Row:
        first = {"coil": alarm.coil, "time_s": alarm.time_s, "stamp_s": alarm.stamp_s, "first_channel": alarm.channel}
        with self._database.transaction():
            alert = self._database.insert(
                "alerts", first | _findings(alarm) | {"kind": kind, "last_coil": alarm.coil, "coil_count": 1}
            )
            self._database.rows("DELETE FROM alerts WHERE id <= ?", alert["id"] - MOST_ALERTS)
        self._tell(Notice("alert", alert))
        return alert

    def _changed(self, alert_id: int, changes: dict[str, Any]) -> Row | None:
        if alert := self._database.update("alerts", "id", alert_id, changes):
            self._tell(Notice("alert", alert))
        return alert


def _findings(alarm: Alarm) -> dict[str, Any]:
    return {
        "channel": alarm.channel,
        "stand": alarm.channel and stand_of(alarm.channel),
        "suspects": alarm.channels[:_SUSPECTS],
        "relation": alarm.relation,
        "score": alarm.score,
        "priority": alarm.priority,
    }
