"""Rows of a store without recordings, which is all that the table of coils reads."""

from datetime import UTC, datetime

FIRST_S = datetime(2026, 3, 1, tzinfo=UTC).timestamp()
ODD = """<img src=x onerror="window.broken=1">{{7*7}} & 'a/b?c#d' {b} 钢"""
PATH = ["bar_delayed", "table_loss", "fet_head_low", "fdt_head_low"]
_TROUBLES = {
    7: ("out of tolerance", "bending_error", "f7_bending_kn", 120.0, []),
    11: ("out of tolerance", "bar_delayed", "fet_c", 40.0, PATH),
    13: ("instrument", None, "f3_force_kn", 0.0, []),
}


def summary_of(number):
    """Every seventh, eleventh and thirteenth coil has a trouble."""
    sound = ("sound", None, None, 0.0, [])
    verdict, cause, channel, bad_m, path = next((each for n, each in _TROUBLES.items() if not number % n), sound)
    found = {"verdict": verdict, "headline": f"It is {verdict}.", "cause": cause, "channel": channel, "bad_m": bad_m}
    return found | {"path": path, "symptoms": path[-1:]}


def add_coils(store, numbers, name=None, summary=None, **figures):
    """One every four minutes, and 50 to a roll campaign."""
    with store.database.transaction():
        for number in numbers:
            own = {
                "campaign": f"R{number // 50}",
                "product": "q345b-3.00x866",
                "fdt_error_k": number * 37 % 101 / 5 - 10,
            }
            timed = {"number": number, "start_s": FIRST_S + 240 * number, "end_s": FIRST_S + 240 * number + 70}
            row = {"coil": name or f"C{number:05}", "bytes": 0, "order": {}, "revision": store._revised()}
            row |= {"figures": own | figures, "summary": summary_of(number) | (summary or {})}
            store.database.insert("coils", timed | row)
