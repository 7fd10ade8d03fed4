"""What the diagnosis made of the latest coils."""

from typing import TYPE_CHECKING

from millbench.benchmarks.diagnosis.summary import Summary

if TYPE_CHECKING:
    from millbench.live.line import LiveLine

# A diagnosis that failed has only a headline.
_LATEST = "SELECT summary FROM coils WHERE number > ? AND json_extract(summary, '$.coil') NOT NULL"
_LOOKED_AT = 20  # a fast line outruns its diagnosis


def latest_summary(line: "LiveLine") -> Summary | None:
    rows = line.store.database.rows(f"{_LATEST} ORDER BY number DESC LIMIT 1", line.store.finished_count() - _LOOKED_AT)
    return Summary.model_validate(rows[0]["summary"], extra="ignore") if rows else None
