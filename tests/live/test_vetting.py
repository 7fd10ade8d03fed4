"""The example services, and others that misbehave, held to criteria over real sockets."""

import asyncio
import json
import runpy
import ssl
import subprocess
import sys
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from asyncua import Client
from paho.mqtt import client as mqtt

from millbench import DataSet, InputError, Scenario, Service, run, simulate, vet
from millbench.live.vetting import dialogue

SERVICES = Path(__file__).parents[2] / "examples/services"
lag = runpy.run_path(str(Path(__file__).with_name("detectors.py")))["lag"]
DATA = """
[data]
training_campaigns = 1
limit_campaigns = 1
test_campaigns = 2
coils_per_campaign = 4
faults = ["bending_error"]
severities = [1.0]
sample_period_s = 1.0
products = 1
"""
CRITERIA = """
[[criteria]]
track = "detect"
metric = "detection_rate"
at_least = 0.5
[[criteria]]
track = "isolate"
metric = "top1"
at_least = 0.5
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vetting")
    (folder / "suite.toml").write_text(f'mills = ["hsm1580"]\n{DATA}')
    for name, conditions in (("criteria", '["nominal"]'), ("twice", '["nominal", "dead_sensors"]')):
        (folder / f"{name}.toml").write_text(f'suite = "suite.toml"\nconditions = {conditions}\n{CRITERIA}')
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MILLBENCH_CACHE_DIR", str(folder / "cache"))
        yield folder


def vetted(folder, url, criteria="criteria", **options):
    return vet(folder / f"{criteria}.toml", Service(url, **{"timeout_s": 300} | options), folder / "out")


def figures(scorecard, method):
    return {(row.track, row.group, row.metric): row.value for row in scorecard.rows if row.method == method}


def bending(message):
    """As ``BendingWatch`` of detectors.py."""
    if message["type"] == "sample":
        score = float(lag(message["values"]))
        return {"score": score, "alarm": score > 1}
    return {"channels": ["f7_bending_kn"]} if message["type"] == "end" else {}


@contextmanager
def over_http(answer, secrets=None):
    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            body = json.dumps({"number": message["number"], **answer(message)}).encode()
            self.send_response(200 if self.headers["Authorization"] == authorization else 401)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    authorization = secrets and f"Basic {b64encode(f'{secrets.user}:{secrets.password}'.encode()).decode()}"
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if secrets:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            context.load_cert_chain(secrets.certificate, secrets.key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"{'https' if secrets else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def over_mqtt(answer, broker):
    def reply(client, _, received):
        message = json.loads(received.payload)
        if (given := answer(message)) is not None:
            for payload in ("{", json.dumps({"number": message["number"], **given}), '{"number": 1, "error": "old"}'):
                client.publish("plant/vet/answer", payload)

    client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
    client.on_connect, client.on_message = lambda *_: client.subscribe("plant/vet/message"), reply
    client.connect("127.0.0.1", broker.port)
    client.socket().setsockopt(6, 1, 1)  # TCP_NODELAY
    client.loop_start()
    try:
        yield f"mqtt://{broker.address}/plant/vet"
    finally:
        client.disconnect()
        client.loop_stop()


@contextmanager
def over_opcua(answer, port):
    """It takes the readings from the channels' own nodes."""
    url, stop = f"opc.tcp://127.0.0.1:{port}", threading.Event()
    names = [f"f{stand}_{name}_kn" for stand in range(1, 8) for name in ("force", "bending", "bending_command")]

    async def serve():
        async with Client(url, 300, watchdog_intervall=300) as client, await client.create_subscription(0) as messages:
            await messages.subscribe_data_change(client.get_node("ns=2;s=message"), sampling_interval=0)
            async for event in messages:
                if event.value:
                    message = json.loads(event.value)
                    read = await client.read_values([client.get_node(f"ns=2;s={name}") for name in names])
                    given = answer(message | {"values": dict(zip(names, read, strict=True))})
                    await client.get_node("ns=2;s=answer").write_value(
                        json.dumps({"number": message["number"], **given})
                    )

    async def keep_trying():
        while not stop.is_set():
            serving = asyncio.create_task(serve())
            while not (serving.done() or stop.is_set()):
                await asyncio.sleep(0.05)
            serving.cancel()
            with suppress(BaseException):
                await serving

    (thread := threading.Thread(target=asyncio.run, args=(keep_trying(),), daemon=True)).start()
    try:
        yield url
    finally:
        stop.set()
        thread.join()


@pytest.fixture(scope="module")
def in_run(folder, usual):
    (suite := folder / "tossed.toml").write_text(f'mills = ["hsm1580"]\n{DATA}independent_labels = true')
    done = run(suite, folder / "run", methods=[usual["method"]], split="held-out", jobs=1)
    return figures(done.scorecard, "BendingWatch")


@pytest.mark.parametrize("protocol", ["http", "mqtt", "opcua"])
def test_a_detector_scores_over_each_protocol_as_in_a_run(protocol, folder, in_run, request, free_port):
    serving = {
        "http": lambda: over_http(bending),
        "mqtt": lambda: over_mqtt(
            bending, request.getfixturevalue("mosquitto").start("allow_anonymous true\nset_tcp_nodelay true")
        ),
        "opcua": lambda: over_opcua(bending, free_port()),
    }[protocol]
    with serving() as url:
        found = vetted(folder, url)
    assert figures(found.by_condition["nominal"].scorecard, "service") == in_run
    assert in_run["detect", "all", "detection_rate"] > 0.5


def test_over_tls_it_gives_its_password_and_talks_only_to_a_certificate_that_it_trusts(folder, in_run, secrets):
    trusting, doubting = secrets.file.with_name("trusting.toml"), secrets.file.with_name("doubting.toml")
    doubting.write_text(f'[service]\nuser = "{secrets.user}"\npassword = "{secrets.password}"\n')
    trusting.write_text(f'{doubting.read_text()}trusted = "line.pem"\n')
    with over_http(bending, secrets) as url:
        assert figures(vetted(folder, url, credentials=trusting).by_condition["nominal"].scorecard, "service") == in_run
        with pytest.raises(InputError, match="certificate verify failed"):
            vetted(folder, url, credentials=doubting, timeout_s=2)


def test_on_the_wall_s_clock_a_service_with_time_enough_scores_as_in_a_run(folder, in_run):
    with over_http(bending) as url:
        found = vetted(folder, url, speed=400, deadline_s=300)
    assert figures(found.by_condition["nominal"].scorecard, "service") == in_run
    assert found.conduct["service"]["nominal"].timing.times_real_time <= 400


def test_it_meets_each_of_a_plant_s_own_coils_once(folder):
    def listen(message):
        if message["type"] == "coil":
            lengths_m.append(message["order"]["slab_length_m"])
        return bending(message)

    scenario = Scenario(mill="hsm1580", product="q345b-3.00x866", coils=4, campaigns=6, sample_period_s=1.0)
    plant, lengths_m = simulate(scenario, folder / "plant"), []
    (criteria := folder / "own.toml").write_text(f'suite = "suite.toml"\nconditions = ["own_coils"]\n{CRITERIA}')
    with over_http(listen) as url:
        found = vet(criteria, Service(url, timeout_s=300), folder / "out", mill="hsm1580", data=plant.folder)
    met = [each for each in lengths_m if each in set(plant.coils["slab_length_m"])]
    assert len(met) == len(set(met)) == 12
    assert 0 < found.own_coils.replay.scorecard.row("detect", "service", "all", "false_alarm_rate").n < 12


def test_it_gets_the_coils_in_rolling_order_once_each_and_no_truth(folder):
    def listen(message):
        heard.append(message)
        return bending(message)

    heard = []
    with over_http(listen) as url:
        found = vetted(folder, url, "twice")
    kinds = [kind for kind, _ in groupby(each["type"] for each in heard)]
    assert kinds == ["line", "training", "learn", *["coil", "sample", "end"] * 8] * 2
    text = json.dumps(heard)
    real_ids = found.by_condition["nominal"].cases["detect"]["coil"]
    assert not [
        word for word in ("bending_error", "fault", "campaign", "coils_on_rolls", "harm", *real_ids) if word in text
    ]
    assert "thickness_mm" not in next(each for each in heard if each["type"] == "sample")["values"]
    orders = [each["order"] for each in heard if each["type"] == "coil"]
    lengths_m = [order["slab_length_m"] for order in orders]
    rolled = [path.parent for path in (folder / "cache").rglob("line.json")]
    in_order = [DataSet(each).coils["slab_length_m"].tolist()[-8:] for each in rolled]
    assert lengths_m[:8] in in_order and len(set(lengths_m)) == 16
    assert "Alarm load of service" in (folder / "out/vetting.html").read_text()


def test_the_two_examples_agree_and_do_not_import_millbench(folder, program, mosquitto):
    commands = [
        [program("node"), SERVICES / "follower.mjs", "0"],
        [sys.executable, "-I", SERVICES / "follower.py", str(mosquitto.start().port)],
    ]
    with (
        subprocess.Popen(commands[0], stdout=subprocess.PIPE, text=True) as node,
        subprocess.Popen(commands[1]) as python,
    ):
        try:
            urls = {"node": node.stdout.readline().strip(), "python": f"mqtt://{mosquitto.address}"}
            services = [Service(url, name=name, timeout_s=300) for name, url in urls.items()]
            scorecard = vet(folder / "criteria.toml", services, folder / "out").by_condition["nominal"].scorecard
        finally:
            node.kill()
            python.kill()
    assert figures(scorecard, "node") == pytest.approx(figures(scorecard, "python"))
    assert figures(scorecard, "node")["isolate", "all", "top1"] == 1
    assert not any("import millbench" in path.read_text() for path in SERVICES.glob("*.*"))


def test_the_example_passes_the_example_s_criteria(tmp_path, program):
    with subprocess.Popen([program("node"), SERVICES / "follower.mjs", "0"], stdout=subprocess.PIPE, text=True) as node:
        try:
            vetting = vet(SERVICES / "criteria.toml", [Service(node.stdout.readline().strip())], tmp_path, jobs=1)
        finally:
            node.kill()
    assert [each.outcome for each in vetting.verdicts] == ["pass"]


class Clock(nullcontext):
    """Stands in for a link, and for the time that passes while we wait on it."""

    def __init__(self, delay_s, monkeypatch):
        super().__init__()
        self.now_s, self._delay_s, self._coming = 0.0, delay_s, []
        monkeypatch.setattr("millbench.live.vetting.service.http_link", self.link)
        monkeypatch.setattr("millbench.live.vetting.service.perf_counter", lambda: self.now_s)
        monkeypatch.setattr(dialogue, "perf_counter", lambda: self.now_s)
        monkeypatch.setattr(dialogue, "Condition", lambda: self)

    def link(self, url, access, timeout_s, hear):
        self._hear = hear
        return nullcontext(self.send)

    def send(self, message):
        delay_s = self._delay_s(message) if message["type"] == "sample" else 0.0
        if delay_s is not None:
            answer = {"number": message["number"], "alarm": True}
            self._coming = sorted([*self._coming, (self.now_s + delay_s, json.dumps(answer).encode())])

    def wait(self, timeout_s):
        if self._coming and self._coming[0][0] <= self.now_s + timeout_s:
            self.now_s = max(self.now_s, self._coming[0][0])
            self._hear(self._coming.pop(0)[1])
        else:
            self.now_s += timeout_s + 1e-9

    def notify(self):
        pass


def test_in_lock_step_the_link_s_thread_sends_on_and_stops_at_an_error():
    def send(message):
        senders.append(threading.current_thread())
        answer = {"number": message["number"]} | ({"error": "full"} if message["number"] == 3 else {})
        thread.submit(hears[0], json.dumps(answer).encode())

    senders, hears = [], []
    with (
        ThreadPoolExecutor(1) as thread,
        dialogue.Dialogue(lambda hear: hears.append(hear) or nullcontext(send)) as talk,
    ):
        exchanges = talk.in_lock_step([{"type": "sample"}] * 5, 300)
    assert [each.answer.get("error") for each in exchanges] == [None, None, "full"]
    assert [each is threading.current_thread() for each in senders] == [True, False, False]


def test_by_the_clock_a_late_or_missing_answer_is_a_miss(folder, monkeypatch):
    Clock(lambda message: (0.01, 0.01, 0.8, None)[round(message["time_s"]) % 4], monkeypatch)
    found = vetted(folder, "http://127.0.0.1:1", speed=2)
    timing = found.conduct["service"]["nominal"].timing
    assert timing.deadline_s == 0.5 and timing.times_real_time == pytest.approx(2, rel=0.01)
    assert np.array([timing.late, timing.missing]) / timing.samples == pytest.approx(0.25, abs=0.02)
    assert (timing.median_s, timing.p99_s) == pytest.approx((0.01, 0.8))
    assert found.verdicts[0].value == pytest.approx(0.5, abs=0.04)
    assert found.conduct["service"]["nominal"].load.alarms == 1  # a miss does not end an alarm


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"alarm": "perhaps"}, "no valid alarm"),
        ({"alarm": True, "score": float("nan")}, "no valid score"),
        ({"alarm": True, "error": "out of memory"}, "reported an error"),
        ({"alarm": False, "channels": ["f9_nothing"]}, "must be names from"),
    ],
)
def test_a_service_that_breaks_the_rules_fails(answer, reason, folder):
    with over_http(lambda message: answer if message["type"] in ("sample", "end") else {}) as url:
        found = vetted(folder, url)
    assert found.outcome("service") == "fail" and reason in found.sentence("service")


def test_a_service_that_falls_silent_is_given_up(folder, monkeypatch):
    clock = Clock(lambda message: None, monkeypatch)
    found = vetted(folder, "http://127.0.0.1:1", timeout_s=10)
    assert "on 8 coils (it stopped answering)" in found.sentence("service") and clock.now_s == pytest.approx(30)


def test_an_absent_service_and_an_unsafe_address_are_bad_input(folder, free_port):
    with pytest.raises(InputError, match="no service answered"):
        vetted(folder, f"http://127.0.0.1:{free_port()}", timeout_s=0.1)
    (credentials := folder / "credentials.toml").write_text('[service]\nuser = "a"\npassword = "b"')
    for url, options, message in (  # none of these opens a socket
        ("https://192.0.2.1", {}, "needs credentials"),
        ("opc.tcp://0.0.0.0:4840", {}, "needs credentials"),
        ("http://192.0.2.1", {"credentials": credentials}, "Use https"),
        ("localhost:80", {}, "is no address"),
        ("http://localhost", {"deadline_s": 1}, "Add --speed"),
    ):
        with pytest.raises(InputError, match=message):
            Service(url, **options)
