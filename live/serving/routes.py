"""The HTTP routes. Each is a few lines over the line's own functions, which a page can call as well."""

from collections.abc import Mapping
from math import isnan, nan
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import pydantic_core
from fastapi import Depends, FastAPI, HTTPException, Path, Query, Request, WebSocket
from fastapi.responses import HTMLResponse, PlainTextResponse, Response
from pydantic import BaseModel, ConfigDict, Field

from millbench.live.messages import encoded
from millbench.live.serving.feed_files import Protocol, feed_file
from millbench.live.serving.registers import RegisterMap
from millbench.live.serving.stream import Stream
from millbench.live.store.entries import checked_entry
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError, did_you_mean
from millbench.records.truth import Truth
from millbench.records.validation import validated

if TYPE_CHECKING:
    from millbench.live.line import LiveLine

USUAL_LIMIT = 10_000
_Found = TypeVar("_Found")
_Number = Annotated[int, Path(ge=0, lt=2**63)]
_Limit = Annotated[int, Query(ge=1, le=100_000)]
_Before = Annotated[int | None, Query(ge=0, lt=2**63)]
_Every = Annotated[int, Query(ge=1, le=10_000)]
_Text = Annotated[str, Field(max_length=200)]


class _Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Acknowledgement(_Keys):
    by: _Text = ""


class _Shelving(_Keys):
    minutes: Annotated[float, Field(ge=0, le=7 * 24 * 60)]


class _Json(Response):
    media_type = "application/json"

    def render(self, content: object) -> bytes:
        return encoded(content)


async def _body(request: Request) -> object:
    try:
        return pydantic_core.from_json(await request.body() or b"{}")
    except ValueError as error:
        raise InputError(f"the body is not JSON: {error}.") from None


_Body = Annotated[object, Depends(_body)]


def build_app(line: "LiveLine") -> FastAPI:
    """The pages of FastAPI's own docs are left out, as they load scripts from the internet."""
    app = FastAPI(title="millbench live", docs_url=None, redoc_url=None, openapi_url="/api/openapi.json")
    app.add_exception_handler(InputError, lambda _, error: _Json({"detail": str(error)}, 422))
    for add in (_line_routes, _coil_routes, _alert_routes, _mill_routes):
        add(app, line)
    return app


def _line_routes(app: FastAPI, line: "LiveLine") -> None:
    @app.get("/api/status")
    def status() -> Response:
        found = line.status()
        return _Json(found, 200 if found["state"] in ("rolling", "finished") else 503)

    @app.get("/api/line")
    def described() -> Response:
        return _Json(line.line)

    @app.get("/api/channels")
    def channels() -> Response:
        latest, names = line.hub.latest, line.line.channels
        values, stamp_s = (latest.values[0].tolist(), latest.stamps_s[0]) if latest else ([nan] * len(names), None)
        return _Json(
            [
                {"name": name, "value": value, "unit": line.line.units.get(name, ""), "stamp_s": stamp_s}
                | {"quality": "bad" if isnan(value) else "good"}
                for name, value in zip(names, values, strict=True)
            ]
        )

    @app.get("/api/registers")
    def registers() -> Response:
        return _Json(RegisterMap(line.line, line.source.facts).registers)

    @app.get("/api/feeds/{protocol}.toml")
    def feed(protocol: Protocol) -> Response:
        url = _known(line.addresses.get(protocol), f"The line is not served over {protocol}.")
        return PlainTextResponse(feed_file(protocol, url, line.line, line.source.facts))

    @app.websocket("/api/stream")
    async def stream(socket: WebSocket, channels: str | None = None, every: _Every = 1) -> None:
        await socket.accept()
        try:
            chosen = _chosen(line, channels)
        except InputError as error:
            await socket.send_text(encoded({"type": "error", "detail": str(error)}).decode())
            await socket.close(1008)
        else:
            await Stream(line.hub, socket, chosen, every).run()


def _coil_routes(app: FastAPI, line: "LiveLine") -> None:
    def stored(coil: str) -> Mapping[str, Any]:
        return _known(line.store.coil(coil), f"The store has no coil {coil!r}.")

    @app.get("/api/coils")
    def coils(limit: _Limit = USUAL_LIMIT, before: _Before = None) -> Response:
        return _Json(line.store.coils(limit, before))

    @app.get("/api/coils/{coil:path}/signals")
    def signals(coil: str, channels: str | None = None, every: _Every = 1, twin: bool = False) -> Response:
        folder, coil = line.store.folder, stored(coil)["coil"]
        rows = Truth(folder).twin(coil) if twin else DataSet(folder).coil(coil).signals
        return _Json({name: rows[name].to_numpy()[::every].tolist() for name in ("time_s", *_chosen(line, channels))})

    @app.get("/api/coils/{coil:path}/diagnosis.html")
    def diagnosis(coil: str) -> Response:
        return HTMLResponse(_known(line.diagnoses, "The line runs without diagnosis.").page(stored(coil)["coil"]))

    @app.get("/api/coils/{coil:path}")
    def one_coil(coil: str) -> Response:
        return _Json(stored(coil))

    @app.get("/api/ledger")
    def ledger() -> Response:
        return _Json(line.store.ledger())

    @app.post("/api/ledger")
    def enter(body: _Body) -> Response:
        return _Json(line.store.enter(**checked_entry(body)))


def _alert_routes(app: FastAPI, line: "LiveLine") -> None:
    @app.get("/api/alerts")
    def alerts(limit: _Limit = USUAL_LIMIT, before: _Before = None) -> Response:
        return _Json(line.alerts.latest(limit, before))

    @app.post("/api/alerts/{alert}/acknowledge")
    def acknowledge(alert: _Number, body: _Body) -> Response:
        by = validated(_Acknowledgement, body, "the acknowledgement").by
        return _Json(_known(line.alerts.acknowledge(alert, by), f"There is no alert {alert}."))

    @app.post("/api/alerts/{alert}/shelve")
    def shelve(alert: _Number, body: _Body) -> Response:
        minutes = validated(_Shelving, body, "the shelving").minutes
        return _Json(_known(line.alerts.shelve(alert, minutes), f"There is no alert {alert}."))


def _mill_routes(app: FastAPI, line: "LiveLine") -> None:
    @app.get("/api/faults")
    def faults() -> Response:
        return _Json(line.mill.faults())

    @app.post("/api/faults")
    def inject(body: _Body) -> Response:
        return _Json(line.mill.inject(body))

    @app.delete("/api/faults/{fault}")
    def remove(fault: _Number) -> Response:
        _known(line.mill.remove(fault) or None, f"There is no fault {fault}.")
        return _Json(line.mill.faults())

    @app.get("/api/set-points")
    def set_points() -> Response:
        return _Json(line.mill.set_points)

    @app.post("/api/set-points")
    def change_set_points(body: _Body) -> Response:
        return _Json(line.mill.change_set_points(body))


def _known(found: _Found | None, lack: str) -> _Found:
    if found is None:
        raise HTTPException(404, lack)
    return found


def _chosen(line: "LiveLine", listed: str | None) -> list[str]:
    known = line.line.channels
    chosen = known if listed is None else list(dict.fromkeys(filter(None, listed.split(","))))
    if unknown := [name for name in chosen if name not in known]:
        raise InputError(f"there is no channel {unknown[0]!r}. {did_you_mean(unknown[0], known)}")
    return chosen
