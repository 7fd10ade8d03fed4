"""Rows of a store without recordings, for timing and testing the table of coils, which reads no more."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from millbench.live.store.store import Store

FIRST_S = datetime(2026, 3, 1, tzinfo=UTC).timestamp()
PATH = ["bar_delayed", "table_loss", "fet_head_low", "fdt_head_low"]
_Trouble = tuple[str, str | None, str | None, float, list[str]]
_SOUND: _Trouble = ("sound", None, None, 0.0, [])
_TROUBLES: dict[int, _Trouble] = {
    7: ("out of tolerance", "bending_error", "f7_bending_kn", 120.0, []),
    11: ("out of tolerance", "bar_delayed", "fet_c", 40.0, PATH),
    13: ("instrument", None, "f3_force_kn", 0.0, []),
}
_FIGURES = ("thickness_error_um", "fdt_error_k", "crown_error_um", "flatness_iu")
_SENTENCES = ["A real summary has about this many bytes of sentences."] * 60


def add_coils(
    store: Store, numbers: Iterable[int], name: str = "", summary: Mapping[str, Any] | None = None, **facts: str
) -> None:
    """One every four minutes, and 50 to a roll campaign. Every seventh, eleventh and thirteenth has a trouble."""
    figures = [*_FIGURES, *(f"f{stand + 1}_force_error_pct" for stand in range(store.line.stand_count))]
    with store.database.transaction():
        for number in numbers:
            own = {"campaign": f"R{number // 50}", "product": "q345b-3.00x866", "ordered_mm": 3.0} | facts
            row = {"number": number, "coil": name or f"C{number:05}", "bytes": 0, "order": {}}
            row |= {"start_s": FIRST_S + 240 * number, "end_s": FIRST_S + 240 * number + 70}
            row |= {"figures": own | dict.fromkeys(figures, number * 37 % 101 / 5 - 10)}
            row |= {"summary": {**_summary(number), **(summary or {})}, "revision": store.next_revision()}
            store.database.insert("coils", row)


def _summary(number: int) -> dict[str, Any]:
    verdict, cause, channel, bad_m, path = next((each for n, each in _TROUBLES.items() if not number % n), _SOUND)
    found = {"verdict": verdict, "headline": f"It is {verdict}.", "cause": cause, "channel": channel, "bad_m": bad_m}
    return found | {"path": path, "symptoms": path[-1:], "actions": _SENTENCES}
