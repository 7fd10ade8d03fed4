import json
import re
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from contextlib import nullcontext
from itertools import count
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from websockets.sync.client import connect

from millbench import DataSet, InputError, LiveLine, Truth
from millbench.benchmarks.runner.method_host import MethodError
from millbench.live.events import CoilEnd, CoilStart, Notice
from millbench.live.sources import pace
from millbench.live.watching import detector_host, diagnoses, watcher
from millbench.live.watching.learning import training_data
from millbench.methods.answers import Scan
from millbench.methods.residual.monitor import RelationMonitor


def heard(line):
    """Each coil's scores, as they are published from now on."""
    scores = defaultdict(list)

    async def outlet(event):
        if isinstance(event, Notice) and event.kind == "scores":
            scores[event.content["coil"]] += event.content["score"]

    line.hub._outlets.append(outlet)
    return scores


def test_a_posted_fault_gives_one_alert_and_residual_scores_as_on_the_stored_coils(
    start, call, until, reference, monkeypatch
):
    monkeypatch.setattr(pace, "_MOST_ROWS", 20)
    line = start(gated=True, method="residual", coils=4)
    url, scores = line.addresses["http"], heard(line)
    assert call(f"{url}/api/status")[0] == 503 and call(f"{url}/api/coils") == call(f"{url}/api/alerts") == (200, [])
    while not isinstance(event := line.gate.step(), CoilEnd):  # a block at a time, so that this coil is streamed
        until(lambda: len(scores["L000001"]) == sum(len(each.time_s) for each in line.gate.passed[2:]))
    while not isinstance(event, CoilStart):
        event = line.gate.step()
    line.gate.step()
    status, fault = call(f"{url}/api/faults", {"name": "bending_error", "stand": 7, "severity": 1.0, "to_coil": 2})
    assert status == 200 and fault["first_coil"] == "L000002" and fault["from_time_s"] > 0
    assert call(f"{url}/api/status")[1]["coil"] == "L000002"
    line.gate.open()
    assert line.wait(300)

    (alert,) = call(f"{url}/api/alerts")[1]
    assert (alert["coil"], alert["channel"], alert["stand"], alert["coil_count"]) == ("L000002", "f7_bending_kn", 7, 2)
    assert 0 < alert["time_s"] - fault["from_time_s"] < 5 and alert["cleared_s"] and "bending" in alert["relation"]
    assert [coil["alarm"] for coil in call(f"{url}/api/coils")[1]] == [False, True, True, False]
    (monitor := RelationMonitor()).fit(*training_data(DataSet(reference), line.line.channels))
    for coil in DataSet(line.store.folder).read():
        coil.signals.drop(columns=list(line.line.gauges), inplace=True)
        np.testing.assert_allclose(scores[coil.id], monitor.detect(coil).score, rtol=1e-6, atol=1e-9)
        assert line.store.scores(coil.id)[:, 1].max() == pytest.approx(max(scores[coil.id]))


def test_a_replay_is_served_and_stored_as_it_was_recorded(start, call, recorded):
    line = start(gated=True, data=recorded.folder)
    url, ids, found = line.addresses["http"], list(recorded.coils.index), defaultdict(list)
    with connect(f"{url.replace('http', 'ws')}/api/stream?channels=f7_force_kn,fdt_c&every=2", proxy=None) as socket:
        assert json.loads(socket.recv())["line"]["units"]["f7_force_kn"] == "kN"
        line.gate.open()
        while len(found["stored"]) < 6:  # each coil comes again with its verdict
            message = json.loads(socket.recv(300))
            found[message["type"]].append(message)
    assert line.wait(300) and call(f"{url}/api/status")[1]["state"] == "finished"
    assert [each["coil"] for each in found["coil"]] == [each["coil"] for each in found["end"]] == ids
    assert found["coil"][0]["order"]["width_mm"] == 866 and found["alert"][0]["coil"] == ids[1]
    assert "bending_error" not in json.dumps(found)
    rows = recorded.coil(ids[1]).signals.set_index("time_s")
    sent = {each["time_s"]: each["values"]["fdt_c"] for each in found["sample"] if each["coil"] == ids[1]}
    np.testing.assert_array_equal(np.array(list(sent.values()), float), rows["fdt_c"][list(sent)])
    assert abs(len(sent) - len(rows) / 2) < 1 and set(found["sample"][0]["values"]) == {"f7_force_kn", "fdt_c"}

    twin = call(f"{url}/api/coils/{ids[1]}/signals?channels=f7_bending_kn&twin=true")[1]["f7_bending_kn"]
    np.testing.assert_array_equal(np.array(twin, float), Truth(recorded.folder).twin(ids[1])["f7_bending_kn"])
    force = next(each for each in call(f"{url}/api/channels")[1] if each["name"] == "f7_force_kn")
    assert (force["value"], force["unit"], force["quality"]) == (0, "kN", "good")
    assert [each["coil"] for each in call(f"{url}/api/coils?limit=1&before=3")[1]] == [ids[1]]
    assert call(f"{url}/api/ledger", {"coil": ids[1], "causes": ["Bending error"]})[0] == 200
    assert Truth(line.store.folder).ledger["causes"].tolist() == [["bending_error"]]
    for path, body, status, words in (
        ("faults", {"name": "bending_error"}, 422, "only the simulated mill"),
        ("ledger", b"{not json", 422, "not JSON"),
        ("ledger", {"coil": "K9", "causes": []}, 422, "no coil 'K9'"),
        ("alerts/99/acknowledge", {}, 404, "no alert 99"),
        ("coils/K9", None, 404, "no coil 'K9'"),
        (f"coils/{ids[0]}/signals?channels=f7_forse_kn", None, 422, "Did you mean 'f7_force_kn'"),
    ):
        answer = call(f"{url}/api/{path}", body)
        assert answer[0] == status and words in answer[1]["detail"]


def test_a_detector_that_dies_costs_one_coil_which_is_not_called_sound(start, recorded, usual):
    method, first = usual["method"].replace("BendingWatch", "DiesOnce"), recorded.coils.index[0]
    line = start(data=recorded.folder, method=method, parameters={"": {"coil": first}})
    assert line.wait(300)
    assert [coil["alarm"] for coil in line.store.coils()] == [None, True, False]
    assert [alert["channel"] for alert in line.alerts.latest()] == [None]


def test_a_cobble_raises_an_alert_and_clears_none(start):
    line = start(gated=True, coils=3)
    line.mill.inject({"name": "bending_error", "stand": 7})
    line.mill.inject({"name": "bar_delayed", "severity": 10, "coils": [2]})
    line.gate.open()
    assert line.wait(300) and [coil["alarm"] for coil in line.store.coils()] == [True, None, True]
    lasting, lost = line.alerts.latest()
    assert (lasting["coil_count"], lasting["cleared_s"]) == (2, None)
    assert (lost["kind"], lost["coil"], lost["priority"]) == ("cobble", "L000002", "high")
    assert lost["relation"] == "F1 passed its force limit" and lost["cleared_s"] > lost["stamp_s"]


def test_a_source_that_cannot_wait_is_stored_while_the_detector_is_held_up(start, until, recorded, monkeypatch):
    freed, learn = threading.Event(), watcher.Watcher.learn
    monkeypatch.setattr("millbench.live.sources.replay.Replay.can_wait", False)
    monkeypatch.setattr(watcher, "_MOST_COILS_BEHIND", 2)
    monkeypatch.setattr(watcher.Watcher, "learn", lambda self, stop: freed.wait(300) and learn(self, stop))
    line = start(data=recorded.folder)
    until(lambda: line.store.usage()["coils"] == 3)
    freed.set()
    assert line.wait(300) and [coil["alarm"] for coil in line.store.coils()] == [False, True, None]


def test_one_stall_of_a_stream_does_not_end_the_streaming_of_later_coils(monkeypatch):
    stream = SimpleNamespace(update=lambda sample: Scan(0.0, False))
    host = SimpleNamespace(method=SimpleNamespace(stream=lambda *_: stream), line=SimpleNamespace(sample_period_s=1.0))
    monkeypatch.setattr(detector_host, "_WATCH", detector_host._Watch(["fdt_c"]))
    monkeypatch.setattr(detector_host, "perf_counter", count().__next__)  # each sample takes a second
    for coil in "ab":
        detector_host.open_coil(host, coil, {})
        assert detector_host.judge(host, np.zeros(1), np.zeros((1, 1), np.float32)).is_streamed


def test_without_a_reference_it_learns_from_its_own_coils(start, until, recorded, monkeypatch):
    monkeypatch.setattr("millbench.live.sources.replay.Replay.reference", lambda *_: None)
    monkeypatch.setattr("millbench.live.watching.learning.OWN_COIL_COUNTS", (1,))
    line = start(gated=True, data=recorded.folder, reference=None)
    until(lambda: line.status()["detector"]["state"] == "waiting")
    line.gate.open()
    assert line.wait(300) and line.status()["detector"]["reference_coils"] >= 1
    assert [coil["alarm"] for coil in line.store.coils()] == [None, True, False]


def test_a_failed_relearning_leaves_the_detector_and_the_diagnosis_at_work(start, recorded, tmp_path, monkeypatch):
    line = start(gated=True, data=recorded.folder)
    line.gate.step()  # the detector has learnt by now
    monkeypatch.setattr(line._reference, "edition", lambda: 2)
    monkeypatch.setattr(line._reference, "given", tmp_path / "gone")
    line.gate.open()
    assert line.wait(300) and [coil["alarm"] for coil in line.store.coils()] == [False, True, False]
    detector = line.status()["detector"]
    assert detector["state"] == "watching" and "cannot learn" in detector["error"]

    outcomes, diagnosis = (
        [None, MethodError("crash", "failed")],
        diagnoses.Diagnoses(line._reference, line.alerts, None, 0, print),
    )
    monkeypatch.setattr(diagnoses, "MethodProcess", lambda _: nullcontext(SimpleNamespace(ended_by=None)))
    monkeypatch.setattr(diagnoses, "call_until", lambda *_, **__: outcomes.pop(0))
    for _ in range(2):
        diagnosis._learn(diagnosis._latest(), threading.Event())
    assert diagnosis.status()["state"] == "diagnosing" and diagnosis.status()["error"]


def test_finished_coils_are_diagnosed(start, call, recorded):
    line = start(data=recorded.folder, diagnose=True, coils=2)
    assert line.wait(900)
    faulty = call(f"{line.addresses['http']}/api/coils")[1][1]
    assert faulty["diagnosis"]["thickness"]["answer"]["channel"] == "f7_bending_kn"
    status, page = call(f"{line.addresses['http']}/api/coils/{faulty['coil']}/diagnosis.html")
    assert status == 200 and f"Diagnosis of coil {faulty['coil']}" in page


def test_after_kill_9_it_has_every_finished_coil_and_acknowledged_alert(start, usual, call, until, tmp_path):
    options = f"--speed 500 --port 0 --period-s 0.5 --product q345b-3.00x866 --no-diagnosis --method {usual['method']}"
    command = [sys.executable, "-m", "millbench.cli", "live", *options.split()]
    command += ["--store", tmp_path / "store", "--reference", usual["reference"]]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://\S+", process.stdout.readline())[0]
            until(lambda: call(f"{url}/api/status")[0] == 200)
            assert call(f"{url}/api/faults", {"name": "bending_error", "stand": 7, "severity": 1})[0] == 200
            number = until(lambda: call(f"{url}/api/alerts")[1])[0]["id"]
            until(lambda: len(call(f"{url}/api/coils")[1]) >= 3)
            assert call(f"{url}/api/alerts/{number}/acknowledge", {"by": "shift B"})[0] == 200
            finished = [coil["coil"] for coil in call(f"{url}/api/coils")[1]]
            children = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.send_signal(signal.SIGKILL)
    until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in children))

    line = start(coils=1)
    assert line.wait(300)
    stored = [coil.id for coil in DataSet(line.store.folder).read()]
    assert stored == [coil["coil"] for coil in line.store.coils()] and stored[: len(finished)] == finished
    assert stored == [f"L{number + 1:06}" for number in range(len(stored))] and len(stored) > len(finished)
    (alert,) = line.alerts.latest()
    assert (alert["acknowledged_by"], alert["last_coil"]) == ("shift B", stored[-1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mill": "hsm1580", "data": "x"}, "one source"),
        ({"speed": 0}, "above 0"),
        ({"speed": float("nan")}, "above 0"),
        ({"period_s": 0.03}, "multiple"),
        ({"products": ["tin"]}, "tin"),
        ({"data": "nowhere"}, "not a data set"),
        ({"method": "shap"}, "no track"),
        ({"mqtt": "127.0.0.1:port"}, "is no address"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        LiveLine(store=tmp_path / "store", **options)
    assert not list(tmp_path.iterdir())


def test_a_reference_of_another_period_and_a_port_in_use_are_refused(start, reference):
    with pytest.raises(InputError, match=r"every 0\.5 s"):
        LiveLine(reference=reference)
    port = int(start(gated=True).addresses["http"].rpartition(":")[2])
    for option in ("port", "opcua_port", "modbus_port"):
        with pytest.raises(InputError, match=f"--{option.replace('_', '-')} {port}: cannot listen"):
            start("other", **{option: port})
