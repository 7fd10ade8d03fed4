from math import nan
from types import SimpleNamespace

import pyarrow as pa
import pytest

from millbench.live.events import CoilEnd, CoilStart
from millbench.live.store.database import Database
from millbench.live.watching import alerts as alerts_module
from millbench.live.watching.alarms import Alarm, Sign
from millbench.live.watching.alerts import Alerts
from millbench.live.watching.cobbles import cobble_of
from millbench.live.watching.watcher import _unread


@pytest.fixture
def alerts(tmp_path):
    yield Alerts(database := Database(tmp_path / "live.sqlite"), lambda notice: None)
    database.close()


def alarm(coil, *signs, related=False):
    """Each sign is a channel, or that with its start and its ratio."""
    full = [(each, 5.0, 3.0) if isinstance(each, str) else each for each in signs]
    return Alarm(coil, 5.0, 1e9, quality_related=related, breaks=[Sign(name, "", *rest) for name, *rest in full])


def shown(alerts):
    return [(each["channel"], each["coil"], each["coil_count"], each["cleared_s"]) for each in alerts.latest()]


def roll(alerts, coil, *signs, first=None, related=False):
    """A coil whose alarm may blame another channel at its start than at its end. The latest alert."""
    alerts.begin(alarm(coil, first or signs[0]))
    alerts.conclude(alarm(coil, *signs, related=related), 6.0)
    return alerts.latest()[-1]


def test_one_fault_makes_one_alert_until_a_coil_does_not_show_it(alerts):
    roll(alerts, "a", "f7_bending_kn", first="f7_force_kn")
    assert roll(alerts, "b", "f7_bending_kn", first="f6_force_kn", related=True)["priority"] == "high"
    roll(alerts, "c", "f2_gap_mm")
    alerts.clear("alarm", 7.0)
    assert roll(alerts, "e", "f7_bending_kn")["stand"] == 7
    assert shown(alerts) == [
        ("f7_bending_kn", "a", 2, 6.0),
        ("f2_gap_mm", "c", 1, 7.0),
        ("f7_bending_kn", "e", 1, None),
    ]


def test_an_effect_that_is_blamed_first_in_the_next_coil_makes_no_alert(alerts):
    assert roll(alerts, "a", "f5_gap_mm", ("f6_force_kn", 8.0, 30.0))["effects"] == ["f6_force_kn"]
    roll(alerts, "b", ("f6_force_kn", 5.0, 30.0), "f5_gap_mm")
    assert shown(alerts) == [("f5_gap_mm", "a", 2, None)]


@pytest.mark.parametrize(("ratio", "count"), [(3.0, 1), (30.0, 2)])
def test_a_second_fault_gets_its_own_alert_while_the_coil_rolls_but_a_weak_late_sign_does_not(alerts, ratio, count):
    roll(alerts, "a", "isc2_flow_m3h")
    both = alarm("b", "isc2_flow_m3h", ("f7_bending_kn", 30.0, ratio))
    alerts.begin(both)
    alerts.follow(both, 31.0)
    assert len(alerts.latest()) == 1  # its own cause may not show yet
    alerts.follow(both, 35.0)
    assert len(alerts.latest()) == count
    alerts.conclude(both, 6.0)
    assert shown(alerts) == [("isc2_flow_m3h", "a", 2, None), ("f7_bending_kn", "b", 1, None)][:count]


@pytest.mark.parametrize("first", ["f7_force_kn", "f7_bending_kn"])
def test_a_new_fault_does_not_hide_in_an_acknowledged_alert(alerts, first):
    alerts.acknowledge(roll(alerts, "a", "f7_bending_kn", "f7_force_kn")["id"])
    assert roll(alerts, "b", "f7_force_kn", first=first)["acknowledged_s"] is None
    assert shown(alerts) == [("f7_bending_kn", "a", 1, 6.0), ("f7_force_kn", "b", 1, None)]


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
    alerts.begin(Alarm("a", 5.0, 1e9, ["f7_bending_kn"], relation, 3.0, related))
    assert alerts.latest()[0]["priority"] == priority


def test_a_cobble_hides_no_alarm_and_clears_while_that_stands(alerts):
    alerts.report_cobble(CoilStart("a", 10.0, {}), CoilEnd("a", 14.0, {}), "the strip stalled")
    alerts.clear("alarm", 7.0)
    alerts.begin(Alarm("b", 5.0, 25.0, [], "", 3.0, None))
    alerts.clear("cobble", 90.0)
    assert shown(alerts) == [(None, "a", 1, 90.0), (None, "b", 1, None)]


def test_a_faint_sign_beside_one_fault_does_not_hide_a_later_one(alerts):
    roll(alerts, "a", "f7_force_kn", ("f7_bending_kn", 6.0, 1.1))
    assert roll(alerts, "b", ("f7_bending_kn", 5.0, 30.0), ("f7_force_kn", 5.0, 1.2))["channel"] == "f7_bending_kn"


def test_a_shelved_alert_silences_only_its_own_channel(alerts):
    alerts.shelve(roll(alerts, "a", "f5_gap_mm", "f7_bending_kn")["id"], 60)
    alerts.clear("alarm", 7.0)
    alerts.begin(alarm("c", "f7_bending_kn"))
    assert [each["channel"] for each in alerts.latest()] == ["f5_gap_mm", "f7_bending_kn"]


def test_a_corrected_alert_is_neither_acknowledged_nor_shelved(alerts):
    alerts.begin(alarm("a", "fet_c"))
    alerts.acknowledge(alerts.shelve(1, 60)["id"], "someone")
    alerts.follow(alarm("a", ("f7_bending_kn", 18.0, 30.0), "fet_c"), 22.0)
    (alert,) = alerts.latest()
    assert (alert["channel"], alert["acknowledged_s"], alert["shelved_until_s"]) == ("f7_bending_kn", None, None)


def test_a_coil_that_did_not_read_a_channel_does_not_clear_its_alert(alerts):
    roll(alerts, "a", "f7_bending_kn")
    signals = pa.table({"coil": ["b"] * 3, "f7_bending_kn": [1.0, nan, None], "fet_c": [1.0, 1.0, nan]})
    unread = _unread(CoilEnd("b", 7.0, {"signals.parquet": signals}))
    assert unread == ["f7_bending_kn"]
    alerts.clear("alarm", 7.0, unread)
    alerts.conclude(alarm("c", "f2_gap_mm"), 8.0, unread)
    assert shown(alerts) == [("f7_bending_kn", "a", 1, None), ("f2_gap_mm", "c", 1, None)]


def test_bad_strip_in_a_middle_coil_raises_the_mill_s_fault_and_not_the_dead_sensor_beside_it(alerts):
    signs = [Sign("fet_c", "fet_c keeps moving", 5.0, 3.0), Sign("f7_bending_kn", "", 40.0, 30.0)]
    for coil in "abc":
        stored = {"coil": coil, "start_s": 0, "end_s": 1, "bytes": 1, "order": {}}
        alerts._database.insert("coils", stored)
        alerts.begin(both := Alarm(coil, 5.0, 1e9, breaks=signs))
        alerts.conclude(both, 6.0)
    assert [each["priority"] for each in alerts.latest()] == ["low", "medium"]
    alerts._database.update("coils", "coil", "b", {"summary": {"verdict": "out of tolerance"}})
    alerts.weigh("b")
    assert [each["priority"] for each in alerts.latest()] == ["low", "high"]


@pytest.mark.parametrize(
    ("force_kn", "fdt_c", "is_cobble"), [(0.0, 20.0, True), (0.0, nan, True), (0.0, 880.0, False), (nan, nan, False)]
)
def test_a_plant_s_coil_is_a_cobble_if_nothing_is_seen_to_come_out(force_kn, fdt_c, is_cobble):
    signals = pa.table({"f1_force_kn": [2e4], "f7_force_kn": [force_kn], "fdt_c": [fdt_c]})
    assert bool(cobble_of(CoilEnd("a", 0.0, {"signals.parquet": signals}), SimpleNamespace(stand_count=7))) == is_cobble


def test_a_shelved_alert_takes_up_its_channel_again_and_the_first_acknowledgement_stands(alerts):
    number = roll(alerts, "a", "f2_gap_mm")["id"]
    alerts.shelve(number, 60)
    alerts.clear("alarm", 7.0)
    roll(alerts, "c", "f2_gap_mm")
    assert shown(alerts) == [("f2_gap_mm", "a", 2, None)]
    name = "'); DROP TABLE alerts; --"
    assert [alerts.acknowledge(number, by)["acknowledged_by"] for by in (name, "later")] == [name, name]
    assert alerts.acknowledge(99) is None


def test_only_the_latest_are_kept(alerts, monkeypatch):
    monkeypatch.setattr(alerts_module, "MOST_ALERTS", 3)
    for stand in range(1, 6):
        roll(alerts, f"coil {stand}", f"f{stand}_gap_mm")
    assert [each["stand"] for each in alerts.latest()] == [3, 4, 5]
    assert [each["stand"] for each in alerts.latest(1, before=5)] == [4]
