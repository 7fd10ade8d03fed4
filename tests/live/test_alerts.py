from math import nan
from types import SimpleNamespace

import pyarrow as pa
import pytest

from millbench.live.events import CoilEnd, CoilStart
from millbench.live.store.database import Database
from millbench.live.watching import alerts as alerts_module
from millbench.live.watching.alerts import Alarm, Alerts
from millbench.live.watching.cobbles import cobble_of


@pytest.fixture
def alerts(tmp_path):
    yield Alerts(database := Database(tmp_path / "live.sqlite"), lambda notice: None)
    database.close()


def alarm(coil, channel, related=False):
    return Alarm(coil, 5.0, 1e9, [channel, "fdt_c"], "", 3.0, related)


def shown(alerts):
    return [(each["channel"], each["coil"], each["coil_count"], each["cleared_s"]) for each in alerts.latest()]


def roll(alerts, coil, first, final=None, related=False):
    """A coil whose alarm blames one channel at its start, and perhaps another at its end."""
    begun = alerts.begin(alarm(coil, first))
    alerts.conclude(alarm(coil, final or first, related), begun)
    return begun


def test_one_fault_makes_one_alert_until_a_coil_is_sound(alerts):
    roll(alerts, "a", "f7_force_kn", "f7_bending_kn")
    assert roll(alerts, "b", "f7_bending_kn", related=True) is None and alerts.latest()[0]["priority"] == "high"
    roll(alerts, "c", "f2_gap_mm")
    alerts.clear(7.0)
    assert roll(alerts, "e", "f7_bending_kn")["stand"] == 7
    assert shown(alerts) == [
        ("f7_bending_kn", "a", 2, 7.0),
        ("f2_gap_mm", "c", 1, 7.0),
        ("f7_bending_kn", "e", 1, None),
    ]


def test_an_alert_that_is_corrected_to_an_open_channel_is_merged_and_clients_hear_of_it(alerts):
    told = []
    alerts._tell = lambda notice: told.append((notice.content["id"], notice.content["merged_into"]))
    roll(alerts, "a", "f7_bending_kn")
    roll(alerts, "b", "f6_force_kn", "f7_bending_kn")
    assert shown(alerts) == [("f7_bending_kn", "a", 2, None)] and told[-3:] == [(2, None), (2, 1), (1, None)]


@pytest.mark.parametrize("first", ["f7_force_kn", "f7_bending_kn"])
def test_a_new_fault_does_not_hide_in_an_acknowledged_alert(alerts, first):
    alerts.acknowledge(roll(alerts, "a", "f7_force_kn", "f7_bending_kn")["id"])
    roll(alerts, "b", first, "f7_force_kn")
    assert shown(alerts) == [("f7_bending_kn", "a", 1, None), ("f7_force_kn", "b", 1, None)]
    assert alerts.latest()[1]["acknowledged_s"] is None


@pytest.mark.parametrize("diagnosed_first", [False, True])
@pytest.mark.parametrize(("verdict", "priority"), [("out of tolerance", "high"), ("fault", "medium")])
def test_bad_strip_raises_the_priority_whichever_comes_first(alerts, diagnosed_first, verdict, priority):
    def diagnose():
        stored = {"coil": "a", "start_s": 0, "end_s": 1, "bytes": 1, "order": {}, "summary": {"verdict": verdict}}
        alerts._database.insert("coils", stored)
        alerts.weigh("a")

    steps = [lambda: roll(alerts, "a", "f7_bending_kn"), diagnose, lambda: roll(alerts, "b", "f2_gap_mm")]
    for step in steps[:: -1 if diagnosed_first else 1]:
        step()
    assert {each["coil"]: each["priority"] for each in alerts.latest()} == {"a": priority, "b": "medium"}


@pytest.mark.parametrize(
    ("relation", "related", "priority"),
    [
        ("F7: bending follows its command", False, "medium"),
        ("f7_bending_kn keeps moving", False, "low"),
        ("f7_bending_kn keeps moving", True, "high"),
    ],
)
def test_only_a_wrong_record_is_of_low_priority(alerts, relation, related, priority):
    assert alerts.begin(Alarm("a", 5.0, 1e9, ["f7_bending_kn"], relation, 3.0, related))["priority"] == priority


def test_a_cobble_hides_no_alarm_and_only_a_later_coil_clears_it(alerts):
    alerts.report_cobble(CoilStart("a", 10.0, {}), CoilEnd("a", 14.0, {}), "the strip stalled")
    alerts.clear(7.0)
    assert alerts.begin(Alarm("b", 5.0, 25.0, [], "", 3.0, None))["kind"] == "alarm"
    alerts.clear(90.0)
    assert shown(alerts) == [(None, "a", 1, 90.0), (None, "b", 1, 90.0)]


@pytest.mark.parametrize(
    ("force_kn", "fdt_c", "is_cobble"), [(0.0, 20.0, True), (0.0, nan, True), (0.0, 880.0, False), (nan, nan, False)]
)
def test_a_plant_s_coil_is_a_cobble_if_nothing_is_seen_to_come_out(force_kn, fdt_c, is_cobble):
    signals = pa.table({"f1_force_kn": [2e4], "f7_force_kn": [force_kn], "fdt_c": [fdt_c]})
    assert bool(cobble_of(CoilEnd("a", 0.0, {"signals.parquet": signals}), SimpleNamespace(stand_count=7))) == is_cobble


def test_a_shelved_alert_takes_up_its_channel_again_and_the_first_acknowledgement_stands(alerts):
    number = roll(alerts, "a", "f2_gap_mm")["id"]
    alerts.shelve(number, 60)
    alerts.clear(7.0)
    roll(alerts, "c", "f2_gap_mm")
    assert shown(alerts) == [("f2_gap_mm", "a", 2, None)]
    name = "'); DROP TABLE alerts; --"
    assert [alerts.acknowledge(number, by)["acknowledged_by"] for by in (name, "later")] == [name, name]
    assert alerts.acknowledge(99) is None


def test_only_the_latest_are_kept(alerts, monkeypatch):
    monkeypatch.setattr(alerts_module, "MOST_ALERTS", 3)
    for stand in range(1, 6):
        alerts.begin(alarm("a", f"f{stand}_gap_mm"))
    assert [each["stand"] for each in alerts.latest()] == [3, 4, 5]
    assert [each["stand"] for each in alerts.latest(1, before=5)] == [4]
