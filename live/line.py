"""The running line: one source, with its store, its detector and its servers."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack, ExitStack, closing
from functools import partial
from importlib.metadata import version
from pathlib import Path
from threading import Event, Thread
from typing import Any, Self

from millbench.live.access import LOOPBACK, Credentials, is_loopback, split_url
from millbench.live.events import CoilEnd, CoilStart, Notice
from millbench.live.feed.plant import PlantFeed
from millbench.live.room.serving import room_app
from millbench.live.room.state import RoomState
from millbench.live.serving.http import serve_http
from millbench.live.serving.hub import Hub
from millbench.live.serving.mqtt import MqttOutlet
from millbench.live.serving.routes import build_app
from millbench.live.sources.pace import check_speed
from millbench.live.sources.replay import Replay
from millbench.live.sources.simulated import SimulatedMill
from millbench.live.sources.source import Source
from millbench.live.store.store import REFERENCE_FOLDER, Store
from millbench.live.watching.alerts import Alerts
from millbench.live.watching.cobbles import cobble_of
from millbench.live.watching.diagnoses import Diagnoses
from millbench.live.watching.learning import Reference, check_reference
from millbench.live.watching.watcher import Watcher, detector_spec
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.scenarios.mills import built_in_mills

USUAL_MILL, USUAL_STORE, USUAL_PORT = "hsm1580", "millbench-live", 8580
_log = logging.getLogger("millbench.live")


class LiveLine:
    """A line that rolls, is watched and is served for as long as its ``with`` block lasts.

    The arguments are the options of ``millbench live``. A port of 0 takes a free one, and ``addresses`` then has it.
    Bad input raises ``InputError``.
    """

    def __init__(
        self,
        mill: str | None = None,
        *,
        data: str | Path | None = None,
        feed: str | Path | None = None,
        speed: float = 1.0,
        store: str | Path = USUAL_STORE,
        keep_gb: float | None = None,
        coils: int | None = None,
        products: Sequence[str] = (),
        period_s: float | None = None,
        seed: int = 0,
        method: object = "residual",
        parameters: Mapping[str, Mapping[str, Any]] | None = None,
        reference: str | Path | None = None,
        diagnose: bool = True,
        host: str = LOOPBACK,
        port: int = USUAL_PORT,
        opcua_port: int | None = None,
        modbus_port: int | None = None,
        mqtt: str | None = None,
        credentials: str | Path | None = None,
    ) -> None:
        check_speed(speed)
        secrets = Credentials(credentials)
        self._access, self._host = secrets.to_listen("server", host), host
        if modbus_port is not None and not is_loopback(host) and not (self._access and self._access.open_modbus):
            raise InputError(
                f"Modbus has no password and no encryption, so anyone who reaches {host} could read the line. Leave "
                "out --modbus-port, or add open_modbus = true under [server] in the credentials."
            )
        broker = None if mqtt is None else split_url(f"mqtt://{mqtt.removeprefix('mqtt://')}", ("mqtt",), "--mqtt")
        broker_access = broker and secrets.to_connect("mqtt", broker.hostname or "")
        self.source = source = _source(mill, data, feed, speed, products, period_s, seed, secrets)
        self.line, self.hub = source.line, Hub(source.line)
        self._mqtt = MqttOutlet(broker, broker_access or None, self.line) if broker else None
        self._given_reference = None if reference is None else Path(reference)
        if reference is not None:
            check_reference(DataSet(reference), self.line)
        self._spec = detector_spec(method, parameters or {})
        self._open_store = partial(Store, store, self.line, source.identity, source.truth_files, keep_gb)
        self._ports, self._speed, self._most_coils = (port, opcua_port, modbus_port), speed, coils
        self._seed, self._diagnose = seed, diagnose
        self._mill = (mill or USUAL_MILL) if source.kind == "mill" else None
        self._stop, self._done, self.state = Event(), Event(), "starting"
        self._failure: BaseException | None = None
        self.addresses: dict[str, str] = {}
        self.app = build_app(self)  # more routes may be added until the line starts
        self._room = RoomState(self)
        self.app.router.default = room_app(self._room, self.app.router.default)

    @property
    def mill(self) -> SimulatedMill:
        """It takes the faults and the set-points."""
        if not isinstance(self.source, SimulatedMill):
            raise InputError(
                "only the simulated mill takes faults and set-points. This line reads a recording or a plant."
            )
        return self.source

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.store = stack.enter_context(self._open_store())
            self.source.open(self.store)
            self.alerts, self._reference = Alerts(self.store.database, self.hub.tell), Reference(self.store)
            watched = [name for name in self.line.channels if name not in self.source.unwatched]
            self._watcher = Watcher(
                self._spec, self.line, watched, self._reference, self.alerts, self.hub.tell, self._seed
            )
            mill = self._mill if self._mill in (None, *built_in_mills()) else str(Path(self._mill or "").absolute())
            diagnoses = Diagnoses(self._reference, self.alerts, mill, self._seed, self.hub.tell)
            self.diagnoses = diagnoses if self._diagnose else None
            if self._mqtt:
                self.addresses["mqtt"] = stack.enter_context(self._mqtt).url
            closed, served = Event(), Future[None]()
            stack.callback(self._started(lambda: asyncio.run(self._serve(served, closed))).join)
            stack.callback(closed.set)
            served.result()
            stack.callback(self._started(self._run).join)
            stack.callback(self._stop.set)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def wait(self, timeout_s: float | None = None) -> bool:
        """Until the last coil is watched and diagnosed, if there is a last. Raises whatever has stopped the line."""
        is_done = self._done.wait(timeout_s)
        if self._failure:
            raise self._failure
        return is_done

    def status(self) -> dict[str, Any]:
        latest, start = self.hub.latest, self.hub.coil
        coil = latest and latest.coil
        return {
            "state": "failed" if self._failure else self.state,
            "version": version("millbench"),
            "line": self.line.name,
            "source": {"kind": self.source.kind, **self.source.status()},
            "speed": self._speed,
            "sample_period_s": self.line.sample_period_s,
            "samples": self.hub.sample_count,
            "stamp_s": latest and latest.stamps_s[0],
            "coil": coil,
            "time_s": latest.time_s[0] if latest and coil else None,
            "order": start.order if start and start.coil == coil else None,
            "detector": self._watcher.status(),
            "diagnosis": self.diagnoses and self.diagnoses.status(),
            "store": self.store.usage(),
            "addresses": self.addresses,
            "mqtt": self._mqtt and self._mqtt.status(),
        }

    def _started(self, work: Callable[[], None]) -> Thread:
        """If any part fails, the whole line stops, so that none seems to run while it is not watched or stored."""

        def guarded() -> None:
            try:
                work()
            except BaseException as error:
                self._failure = self._failure or error
                self._stop.set()
                self._done.set()

        (thread := Thread(target=guarded, daemon=True)).start()
        return thread

    async def _serve(self, served: Future[None], closed: Event) -> None:
        hub, host, (port, opcua_port, modbus_port) = self.hub, self._host, self._ports
        hub.loop = asyncio.get_running_loop()
        async with AsyncExitStack() as stack:
            try:
                stack.enter_context(self._room.following())
                if self._mqtt:
                    stack.enter_context(hub.subscribed(self._mqtt.publish))
                if opcua_port is not None:
                    from millbench.live.serving.opcua import LineNodes, opcua_server  # it takes a second to load

                    opened = opcua_server(host, opcua_port, self._access, "--opcua-port")
                    server, self.addresses["opcua"] = await stack.enter_async_context(opened)
                    await (nodes := LineNodes(server)).describe(self.line, self.source.facts)
                    stack.enter_context(hub.subscribed(nodes.publish))
                if modbus_port is not None:
                    from millbench.live.serving.modbus import serve_modbus

                    modbus = serve_modbus(hub, self.source.facts, host, modbus_port)
                    self.addresses["modbus"] = await stack.enter_async_context(modbus)
                self.addresses["http"] = await stack.enter_async_context(serve_http(self.app, host, port, self._access))
            except BaseException as error:
                served.set_exception(error)
                return
            served.set_result(None)
            while not closed.is_set():
                await asyncio.sleep(0.05)

    def _run(self) -> None:
        stop, watcher = self._stop, self._watcher
        with ExitStack() as stack:
            stack.callback(watcher.close)
            self._reference.given = self._given_reference or self.source.reference(self.store.folder / REFERENCE_FOLDER)
            learnt = Event()
            stack.callback(self._started(partial(self._watch, learnt)).join)
            stack.callback(stop.set)
            while self.source.can_wait and not (learnt.wait(0.1) or stop.is_set()):
                pass
            if self.diagnoses:
                stack.callback(self._started(partial(self.diagnoses.run, stop)).join)
                stack.callback(stop.set)
            self._roll()
            watcher.catch_up(stop)
            self.state = "finished"
            while self.diagnoses and not self.diagnoses.is_done() and not stop.wait(0.2):
                pass
            self._done.set()
            stop.wait()

    def _watch(self, learnt: Event) -> None:
        """A reference that the user chose must do. One that was merely at hand may fail, and the line still runs."""
        self._watcher.learn(self._stop)
        if (error := self._watcher.error) and not self._stop.is_set():
            if self._given_reference or self.source.kind == "mill":
                raise InputError(error)
            _log.warning("%s The line is not watched. Give healthy coils with --reference.", error)
        learnt.set()
        self._watcher.run(self._stop)

    def _roll(self) -> None:
        finished = 0
        with closing(self.source.events(self._stop)) as events:
            for event in events:
                if isinstance(event, CoilStart) and self.source.can_wait:
                    self._watcher.catch_up(self._stop, coils_behind=1)
                if not isinstance(event, CoilEnd):  # that waits for the store, which gets its verdict
                    self._watcher.put(event)
                self.hub.send(event)
                if isinstance(event, CoilStart):
                    start = event
                elif isinstance(event, CoilEnd):
                    if reason := cobble_of(event, self.line):
                        self.alerts.report_cobble(start, event, reason)
                    elif event.tables:
                        self.alerts.clear("cobble", event.stamp_s)
                    if event.tables:
                        self.hub.tell(Notice("stored", self.store.add(start, event)))
                        finished += 1
                    self._watcher.put(event)
                elif event.coil or not self.source.can_wait:
                    self.state = "rolling"
                if finished == self._most_coils:
                    return


def _source(
    mill: str | None,
    data: str | Path | None,
    feed: str | Path | None,
    speed: float,
    products: Sequence[str],
    period_s: float | None,
    seed: int,
    credentials: Credentials,
) -> Source:
    if sum(each is not None for each in (mill, data, feed)) > 1:
        raise InputError("A line has one source. Give just one of --mill, --data and --feed.")
    if data is None and feed is None:
        return SimulatedMill(mill or USUAL_MILL, products, period_s, seed, speed)
    if products or period_s is not None:
        raise InputError("--product and --period-s are for the simulated mill. Leave them out.")
    if data is not None:
        return Replay(data, speed)
    if speed != 1:
        raise InputError("A feed comes at the plant's own pace. Leave out --speed.")
    return PlantFeed(Path(feed or ""), credentials)
