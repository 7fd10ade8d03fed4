"""``millbench live`` as its users run it: in its own processes, with every protocol and ``residual``."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from time import perf_counter, sleep, time
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import psutil
from asyncua.sync import Client
from websockets.sync.client import ClientConnection, connect

from millbench.benchmarks.speed.processes import CommandFailedError
from millbench.benchmarks.speed.rows import Budget, Comparison, Row
from millbench.live.access import LOOPBACK
from millbench.live.speed.broker import mosquitto
from millbench.live.speed.chromium import chromium
from millbench.live.speed.screen import Screen
from millbench.simulator.samples import SCAN_S

_TIMED_COILS, _SETTLED_COILS, _MANY_COILS = 5, 200, 1000
_MOST_GROWTH, _MOST_S, _FAULT_S = 1.1, 5 * SCAN_S, 40.0
_SHELVINGS, _SHELVING_PAUSE_S = 100, 0.13
_MONITORED = [f"ns=2;s=f{stand}_force_kn" for stand in range(1, 8)]


class _Ignoring:
    def datachange_notification(self, *_: object) -> None:
        pass


@dataclass
class _Running:
    addresses: dict[str, str]
    process: psutil.Process
    screen: Screen | None

    @property
    def clients(self) -> str:
        protocols = "every protocol" if "mqtt" in self.addresses else "no MQTT, as Mosquitto is not installed"
        browser = f"a browser on the {self.screen.view} line" if self.screen else "no browser, for lack of Chromium"
        return f"{protocols}, {browser}"

    def ask(self, path: str, body: object = None) -> Any:
        with closing(HTTPConnection(urlsplit(self.addresses["http"]).netloc)) as connection:
            connection.request("POST" if body else "GET", f"/api/{path}", json.dumps(body) if body else None)
            return json.load(connection.getresponse())

    def stream(self) -> ClientConnection:
        return connect(f"{self.addresses['http'].replace('http', 'ws')}/api/stream", proxy=None, ping_interval=None)

    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]


def processor_s(processes: list[psutil.Process]) -> float:
    return float(sum(sum(each.cpu_times()[:2]) for each in processes))


@contextmanager
def _running(scratch: Path, *options: str) -> Iterator[_Running]:
    with ExitStack() as stack:
        broker = stack.enter_context(mosquitto(scratch))
        command = [sys.executable, "-m", "millbench.cli", "live", "--store", str(scratch / "store"), *options]
        command += ["--port", "0", "--opcua-port", "0", "--modbus-port", "0"]
        command += ["--mqtt", f"{LOOPBACK}:{broker}"] if broker else []
        process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(process.terminate)
        addresses = {}
        for said in process.stdout or ():
            name, _, addresses[name] = said.strip().partition(": ")
            if name == "store":
                break
        else:
            raise CommandFailedError("millbench live did not start.")
        client = stack.enter_context(Client(addresses["opcua"], timeout=600, watchdog_intervall=600))
        client.create_subscription(100, _Ignoring()).subscribe_data_change(list(map(client.get_node, _MONITORED)))
        browser = stack.enter_context(chromium())
        yield _Running(addresses, psutil.Process(process.pid), Screen(browser, addresses["http"]) if browser else None)


def throughput(scratch: Path) -> list[Row]:
    """From one coil's verdict to a later one's. Pauses count as no time, and a client takes every sample."""
    with _running(scratch, "--speed", "40") as line, line.stream() as stream:
        marks, rolled_s = list[tuple[float, float]](), 0.0
        while len(marks) <= _TIMED_COILS:
            if '"type":"stored"' in (text := str(stream.recv())) and (coil := json.loads(text))["alarm"] is not None:
                rolled_s += (coil["end_s"] - coil["start_s"]) * bool(marks)
                marks.append((perf_counter(), processor_s(line.family())))
        took_s, used_s = np.subtract(marks[-1], marks[0]).tolist()
        dropped = (line.ask("status")["mqtt"] or {}).get("dropped_messages", 0)
    work = f"live --speed 40 at {1000 * SCAN_S:g} ms, {line.clients}"
    accuracy = f"{dropped} messages dropped; its processor time is 1/{rolled_s / used_s:.0f} of real time"
    return [Comparison(work, "real time", rolled_s, took_s, 10.0, accuracy, not dropped)]


def latency(scratch: Path) -> list[Row]:
    """At real time a stamp is the wall's time. The fault comes late, where finding its channel is slowest."""
    with _running(scratch) as line, line.stream() as stream:
        line.ask("faults", {"name": "bending_error", "stand": 7, "start_s": _FAULT_S})
        delays_s, bite_s = [], 0.0
        while (message := json.loads(stream.recv()))["type"] != "alert":
            bite_s = message["stamp_s"] if message["type"] == "coil" else bite_s
            delays_s += (
                [time() - bite_s - time_s for time_s in message["time_s"]] if message["type"] == "scores" else []
            )
        alert_s = time() - message["stamp_s"]
        stream.close()
        on_screen = _on_screen(line, line.screen, message) if line.screen else []
    p99_s = float(np.quantile(delays_s, 0.99))
    return [
        Budget(f"From a scan to its score at a client, 99th percentile of {len(delays_s):,}", p99_s, most_s=_MOST_S),
        Budget("From a scan to its alert at a client, debounce aside", alert_s, most_s=_MOST_S),
        *on_screen,
    ]


def _on_screen(line: _Running, screen: Screen, alert: dict[str, Any]) -> list[Row]:
    """A coil raises one alert. Shelving it and taking it back go the same way to the screen, and can be repeated."""
    first_s, delays_s = screen.banner_painted_s(1) - alert["stamp_s"], []
    for turn in range(_SHELVINGS):
        sleep(_SHELVING_PAUSE_S)
        start_s = time()
        line.ask(f"alerts/{alert['id']}/shelve", {"minutes": 1 - turn % 2})
        delays_s.append(screen.banner_painted_s(turn + 2) - start_s)
    changed = f"From a change of an alert to the screen, 99th percentile of {len(delays_s)}"
    return [
        Budget(f"From a scan to its alert on screen, beside the {screen.view} line", first_s, most_s=_MOST_S),
        Budget(changed, float(np.quantile(delays_s, 0.99)), most_s=_MOST_S),
    ]


def memory(scratch: Path) -> list[Row]:
    """Without the diagnosis, which would still be loading when the first figure is taken."""
    with _running(scratch, "--speed", "inf", "--period-s", "0.5", "--no-diagnosis") as line:
        start_s, used_mb = perf_counter(), []
        line.ask("faults", {"name": "bending_error", "stand": 7, "shape": "intermittent"})
        for coils in (_SETTLED_COILS, _MANY_COILS):
            while line.ask("status")["store"]["coils"] < coils:
                sleep(0.5)
            used_mb.append(sum(each.memory_info().rss for each in line.family()) / 1e6)
    work = f"live over {_MANY_COILS:,} coils at 0.5 s; after {_SETTLED_COILS} its processes had {used_mb[0]:.0f} MB"
    return [Budget(work, perf_counter() - start_s, used_mb[1], most_mb=_MOST_GROWTH * used_mb[0])]
