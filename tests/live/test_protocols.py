"""The line over each protocol, to clients that are not ours, and to a second line."""

import asyncio
import json
import re
import runpy
import socket
import subprocess
from collections import defaultdict
from urllib.parse import urlsplit

import numpy as np
import pytest
from asyncua import ua
from asyncua.sync import Client
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from millbench import DataSet
from millbench.live.events import CoilEnd, Notice, Samples
from millbench.live.serving import stream
from millbench.live.serving.mqtt import MqttOutlet
from millbench.live.sources import pace


def into_first_coil(line, monkeypatch):
    """Gives the sample at which the line then stands."""
    monkeypatch.setattr(pace, "_MOST_ROWS", 60)
    while not (isinstance(event := line.gate.step(), Samples) and event.coil):
        pass
    return dict(zip(line.line.channels, event.values[-1].tolist(), strict=True)), event.stamps_s[-1]


def second_line(start, call, first, protocol, folder, late_s=0.05, **options):
    text = call(f"{first.addresses['http']}/api/feeds/{protocol}.toml")[1]
    (path := folder / f"{protocol}.toml").write_text(
        f"late_s = {late_s}\n" + text.replace("[[source]]", "[[source]]\npoll_s = 0.005")
    )
    line = start(protocol, feed=path, **options)
    line.scores = defaultdict(list)

    async def outlet(event):
        if isinstance(event, Notice) and event.kind == "scores":
            line.scores[event.content["coil"]] += event.content["score"]

    line.hub._outlets.append(outlet)
    return line


def feed_of(line):
    return line.status()["source"]["sources"][0]


def test_independent_clients_read_the_same_sample(start, call, until, program, mosquitto, recorded, monkeypatch):
    line = start(gated=True, data=recorded.folder, opcua_port=0, modbus_port=0, mqtt=mosquitto.start().address)
    until(lambda: line.status()["mqtt"]["connected"])
    monkeypatch.setattr("millbench.live.serving.mqtt._CHANNEL_PERIOD_S", 0)
    sample, stamp_s = into_first_coil(line, monkeypatch)
    force_kn, coil = sample["f7_force_kn"], recorded.coils.index[0]
    assert force_kn > 1000

    with Client(line.addresses["opcua"], timeout=300, watchdog_intervall=300) as client:
        read = (node := client.get_node("ns=2;s=f7_force_kn")).read_data_value()
        assert (read.Value.Value, read.SourceTimestamp.timestamp()) == (force_kn, stamp_s) and read.StatusCode.is_good()
        assert node.get_child("0:EngineeringUnits").read_value().DisplayName.Text == "kN"
        assert [client.get_node(f"ns=2;s={name}").read_value() for name in ("coil", "order.width_mm")] == [coil, 866]
        with pytest.raises(ua.UaStatusCodeError):
            node.write_value(1.0)

    registers = {each["name"]: each["address"] for each in call(f"{line.addresses['http']}/api/registers")[1]}
    mbpoll = [program("mbpoll"), "-1", "-0", "-B", "-o", "10", "-p", line.addresses["modbus"].rpartition(":")[2]]
    for table in ("3:float", "4:float"):
        asked = [*mbpoll, "-t", table, "-r", str(registers["f7_force_kn"]), "127.0.0.1"]
        answer = subprocess.run(asked, capture_output=True, text=True, check=True).stdout
        assert float(re.search(r"\]:\s+(\S+)", answer)[1]) == pytest.approx(force_kn, rel=1e-5)
    for table in ("4", "0"):
        written = subprocess.run([*mbpoll, "-t", table, "-r", "100", "127.0.0.1", "1"], capture_output=True, text=True)
        assert written.returncode and "Illegal" in written.stderr

    def retained(topic):
        asked = [program("mosquitto_sub"), "-h", "127.0.0.1", "-p", str(mosquitto.port), "-C", "1", "-W", "300"]
        return json.loads(subprocess.run([*asked, "-t", f"millbench/{topic}"], capture_output=True, check=True).stdout)

    expected = {"value": force_kn, "unit": "kN", "stamp_s": stamp_s, "quality": "good"}
    until(lambda: retained("channels/f7_force_kn") == expected)
    assert retained("coil")["order"]["width_mm"] == 866 and retained("line")["channels"] == line.line.channels


@pytest.mark.parametrize("protocol", ["opcua", "mqtt", "modbus"])
def test_a_second_line_stores_and_scores_the_same_coils(
    protocol, start, call, until, request, recorded, tmp_path, monkeypatch
):
    served = (
        {"mqtt": request.getfixturevalue("mosquitto").start().address}
        if protocol == "mqtt"
        else {f"{protocol}_port": 0}
    )
    first = start(gated=True, data=recorded.folder, **served)
    second = second_line(start, call, first, protocol, tmp_path, coils=2)
    until(lambda: feed_of(second)["connected"] and second.status()["detector"]["state"] == "watching")
    if protocol == "modbus":  # a poll sees only the latest sample
        monkeypatch.setattr(pace, "_MOST_ROWS", 1)
        while sum(isinstance(event, CoilEnd) for event in first.gate.passed) < 2 or first.hub.latest.coil:
            first.gate.step()
            until(lambda: feed_of(second)["messages"] == first.hub.sample_count)
    else:
        first.gate.open()
    assert second.wait(300)

    from_run = runpy.run_path(str(request.path.with_name("detectors.py")))["lag"]
    coils = list(DataSet(second.store.folder).read())
    assert [coil.id for coil in coils] == list(recorded.coils.index[:2])
    for coil, original in zip(coils, recorded.read(), strict=False):
        assert coil.signals[original.signals.columns].equals(original.signals)
        assert {name: coil.facts[name] for name in original.facts} == original.facts
        np.testing.assert_array_equal(second.scores[coil.id], from_run(original.signals))
    assert [alert["coil"] for alert in second.alerts.latest()] == [coils[1].id]


def test_both_ends_survive_a_restarted_broker(start, call, until, mosquitto, recorded, tmp_path, monkeypatch):
    first = start(gated=True, data=recorded.folder, mqtt=mosquitto.address)  # the broker is not even there yet
    second = second_line(start, call, first, "mqtt", tmp_path, coils=2)

    def wait_for(is_connected):
        until(lambda: first.status()["mqtt"]["connected"] == feed_of(second)["connected"] == is_connected)

    mosquitto.start()
    wait_for(True)
    _, stamp_s = into_first_coil(first, monkeypatch)
    until(lambda: second.status()["stamp_s"] == stamp_s)
    mosquitto.kill()
    wait_for(False)
    monkeypatch.setattr(pace, "_MOST_ROWS", 10)
    first.gate.step()
    mosquitto.start()
    wait_for(True)
    first.gate.open()
    assert second.wait(300)
    broken, whole = (coil.signals for coil in DataSet(second.store.folder).read())
    originals = [coil.signals for coil in recorded.read()]
    assert whole[originals[1].columns].equals(originals[1])
    # What was sent before the second line was back is missing there. Nothing is made up.
    assert len(broken) == len(originals[0]) and broken[originals[0].columns][:60].equals(originals[0][:60])
    assert ((broken[originals[0].columns] == originals[0]) | broken.isna()).all(axis=None)


def test_the_retained_topics_come_back_after_an_outage_that_filled_the_queue(
    until, program, mosquitto, recorded, monkeypatch
):
    monkeypatch.setattr("millbench.live.broker.MOST_WAITING", 5)
    monkeypatch.setattr("millbench.live.serving.mqtt._CHANNEL_PERIOD_S", 0.05)
    idle = Samples(None, np.ones(1), np.ones(1), np.zeros((1, len(recorded.line.channels)), np.float32))

    def retained():
        asyncio.run(outlet.publish(idle))
        asked = [program("mosquitto_sub"), "-h", "127.0.0.1", "-p", str(mosquitto.port), "-C", "2", "-W", "1"]
        topics = ["-t", "millbench/online", "-t", "millbench/alert"]
        return set(subprocess.run([*asked, *topics], capture_output=True, text=True).stdout.split())

    with MqttOutlet(urlsplit(f"mqtt://{mosquitto.address}"), None, recorded.line) as outlet:
        for event in (*[idle] * 5, Notice("alert", {"id": 1})):
            asyncio.run(outlet.publish(event))
        assert outlet.status() == {"connected": False, "dropped_messages": 1}
        mosquitto.start()
        until(lambda: retained() == {"true", '{"type":"alert","id":1}'})


def test_clients_that_do_not_read_hold_nothing_up(start, until, monkeypatch):
    monkeypatch.setattr(stream, "MOST_WAITING", 300)
    line = start(gated=True, modbus_port=0, period_s=0.5)
    host, port = line.addresses["http"].removeprefix("http://").split(":")

    def streams():
        return [each for each in line.hub._outlets if isinstance(each.__self__, stream.Stream)]

    with socket.socket() as narrow, socket.create_connection((host, int(port))) as silent:
        narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65_536)
        narrow.connect((host, int(port)))
        silent.sendall(b"GET /api/coils HTTP/1.1\r\n")
        with connect(f"ws://{host}:{port}/api/stream", sock=narrow, max_queue=1, ping_interval=None) as client:
            until(streams)
            line.gate.open()
            until(lambda: not streams())
            count = line.store.usage()["coils"]
            until(lambda: line.store.usage()["coils"] > count)
            with pytest.raises(ConnectionClosed):
                while True:
                    client.recv(300)
