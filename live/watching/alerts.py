"""One fault makes one alert. It goes on while the coils show its channel, and stands for the fault's effects too."""

from collections.abc import Callable, Collection, Iterable, Sequence
from math import inf
from time import time
from typing import Any

from millbench.benchmarks.diagnosis.remedies import remedy_for
from millbench.live.events import CoilEnd, CoilStart, Notice
from millbench.live.store.database import Database, Row
from millbench.live.watching.alarms import CLEAR_RATIO, SUSPECTS, Alarm, Sign
from millbench.records.channels import stand_of

MOST_ALERTS = 100_000


class Alerts:
    def __init__(self, database: Database, tell: Callable[[Notice], None]) -> None:
        self._database, self._tell = database, tell

    def latest(self, limit: int = MOST_ALERTS, before: int | None = None) -> list[Row]:
        """The latest of those with an id below ``before``, the oldest first."""
        query = "SELECT * FROM alerts WHERE id < coalesce(?, id + 1) ORDER BY id DESC LIMIT ?"
        return self._database.rows(query, before, limit)[::-1]

    def begin(self, alarm: Alarm) -> None:
        """At its start, when it cannot yet be told from the alarm of a fault that has its alert."""
        if not any(alert["cleared_s"] is None or alert["channel"] in alarm.shown for alert in self._standing()):
            self._raised("alarm", alarm, alarm.time_s, alarm.signs_of_fault(alarm.time_s, ()) or alarm.signs())

    def follow(self, alarm: Alarm, seen_s: float) -> None:
        """When its coil has been seen up to this time."""
        showing = (each for each in self._standing() if each["coil"] == alarm.coil or each["channel"] in alarm.shown)
        self._account_for(alarm, showing, seen_s)

    def conclude(self, alarm: Alarm, end_s: float | None, unread: Collection[str] = ()) -> None:
        """When its coil has left. ``end_s`` is the stamp of that, or None if not all of the coil was judged."""
        lasting, standing = [], self._standing()
        for alert in standing:
            if alert["coil"] == alarm.coil:
                lasting.append(alert)
            elif alert["channel"] in alarm.shown:
                count = alert["coil_count"] + (alert["last_coil"] != alarm.coil)
                changes = {"last_coil": alarm.coil, "coil_count": count, "cleared_s": None}
                harms = alarm.quality_related and _may_harm(alert, standing)
                self._changed(alert["id"], changes | ({"priority": "high"} if harms else {}))
                lasting.append(alert)
            elif end_s is not None and alert["cleared_s"] is None and alert["channel"] not in unread:
                self._changed(alert["id"], {"cleared_s": end_s})
        self._account_for(alarm, lasting or [self._raised_for(alarm, alarm.signs()[0], ())], inf)
        self.weigh(alarm.coil)

    def weigh(self, coil: str) -> None:
        """The detector sees no exit gauge, and only guesses at quality. A diagnosis that finds bad strip knows."""
        query = (
            "SELECT alerts.* FROM coils AS bad CROSS JOIN alerts JOIN coils AS latest ON latest.coil = last_coil "
            "WHERE bad.coil = ? AND json_extract(bad.summary, '$.verdict') = 'out of tolerance' AND kind = 'alarm' "
            "AND bad.number BETWEEN latest.number - coil_count + 1 AND latest.number"
        )
        for alert in (alerts := self._database.rows(query, coil)):
            if alert["priority"] != "high" and _may_harm(alert, alerts):
                self._changed(alert["id"], {"priority": "high"})

    def report_cobble(self, start: CoilStart, end: CoilEnd, reason: str) -> None:
        """Each has an alert of its own."""
        alarm = Alarm(end.coil, end.stamp_s - start.stamp_s, end.stamp_s, relation=reason, quality_related=True)
        self._raised("cobble", alarm, alarm.time_s, alarm.signs())

    def clear(self, kind: str, stamp_s: float, unread: Collection[str] = ()) -> None:
        """A whole coil has had no alarm, or was no cobble. It says nothing of channels that it did not read."""
        for alert in self._database.rows("SELECT id, channel FROM alerts WHERE cleared_s IS NULL AND kind = ?", kind):
            if alert["channel"] not in unread:
                self._changed(alert["id"], {"cleared_s": stamp_s})

    def acknowledge(self, alert_id: int, by: str = "") -> Row | None:
        """The first to do so stays on record. None if there is no such alert."""
        for alert in self._database.rows("SELECT * FROM alerts WHERE id = ? AND acknowledged_s IS NOT NULL", alert_id):
            return alert
        return self._changed(alert_id, {"acknowledged_s": time(), "acknowledged_by": by})

    def shelve(self, alert_id: int, minutes: float) -> Row | None:
        """Until then its channel raises no new alert, even after a sound coil."""
        return self._changed(alert_id, {"shelved_until_s": time() + 60 * minutes if minutes else None})

    def _standing(self) -> list[Row]:
        query = "SELECT * FROM alerts WHERE kind = 'alarm' AND (cleared_s IS NULL OR shelved_until_s > ?) ORDER BY id"
        return self._database.rows(query, time())

    def _account_for(self, alarm: Alarm, alerts: Iterable[Row], seen_s: float) -> None:
        """An alert learns its fault in the coil that raised it. What no alert accounts for then gets its own."""
        known = set[str | None]()
        for alert in alerts:
            if alert["coil"] == alarm.coil and (signs := alarm.signs_of_fault(alert["time_s"], known)):
                # One that was raised beside another has waited for its channel, and keeps it.
                found = _findings(alarm, signs) if not known else _effects(alert["channel"], signs)
                found |= {"priority": "high"} if alarm.quality_related or alert["priority"] == "high" else {}
                if found.get("channel", alert["channel"]) != alert["channel"]:  # people answered to another fault
                    found |= dict.fromkeys(("acknowledged_s", "shelved_until_s", "acknowledged_by"))
                if any(alert[key] != value for key, value in found.items()):
                    self._changed(alert["id"], found)
                alert |= found
            known |= _channels_of(alert)
        while sign := alarm.new_fault(known, seen_s):
            known |= _channels_of(self._raised_for(alarm, sign, known))

    def _raised_for(self, alarm: Alarm, sign: Sign, known: Collection[str | None]) -> Row:
        return self._raised("alarm", alarm, sign.start_s, [sign, *alarm.signs_of_fault(sign.start_s, known)])

    def _raised(self, kind: str, alarm: Alarm, time_s: float, signs: Sequence[Sign]) -> Row:
        first = {"coil": alarm.coil, "time_s": time_s, "stamp_s": alarm.stamp_s + time_s - alarm.time_s}
        first |= {"kind": kind, "first_channel": signs[0].channel, "last_coil": alarm.coil, "coil_count": 1}
        with self._database.transaction():
            alert = self._database.insert("alerts", first | _findings(alarm, signs))
            self._database.rows("DELETE FROM alerts WHERE id <= ?", alert["id"] - MOST_ALERTS)
        self._tell(Notice("alert", alert))
        return alert

    def _changed(self, alert_id: int, changes: dict[str, Any]) -> Row | None:
        if alert := self._database.update("alerts", "id", alert_id, changes):
            self._tell(Notice("alert", alert))
        return alert


def _channels_of(alert: Row) -> set[str | None]:
    return {alert["channel"], *alert["effects"]}


def _may_harm(alert: Row, together: Sequence[Row]) -> bool:
    """Beside another fault, a wrong record is not taken for the cause of bad strip."""
    return alert["priority"] != "low" or all(each["priority"] == "low" for each in together)


def _findings(alarm: Alarm, signs: Sequence[Sign]) -> dict[str, Any]:
    """A detector's quality is thickness alone, so a fault that spares it may still spoil shape or temperature."""
    channel, relation = signs[0].channel, signs[0].relation
    priority = "high" if alarm.quality_related else "low" if remedy_for(relation, channel).instrument else "medium"
    origin = {"channel": channel, "stand": channel and stand_of(channel), "relation": relation}
    return origin | _effects(channel, signs) | {"score": alarm.score, "priority": priority}


def _effects(channel: str | None, signs: Sequence[Sign]) -> dict[str, Any]:
    """A faint sign is a suspect, but no effect: a later fault there must not pass for this one."""
    others = [sign for sign in signs if sign.channel != channel]
    suspects = [channel, *(sign.channel for sign in others)][:SUSPECTS] if channel else []
    return {"effects": [sign.channel for sign in others if sign.ratio >= CLEAR_RATIO], "suspects": suspects}
