"""``millbench live``."""

from contextlib import suppress
from pathlib import Path
from time import sleep
from typing import Annotated

import typer

import millbench
from millbench.cli.options import Credentials, Parameters, Seed, parameter_tables
from millbench.cli.output import say, show_warnings

_SOURCE, _WATCHING, _SERVING = "Source", "Watching and storing", "Serving"


def _option(panel: str, metavar: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar=metavar, help=help, rich_help_panel=panel)
    return option


def live(
    mill: Annotated[str | None, _option(_SOURCE, "NAME|FILE", "Roll this mill; by default hsm1580.")] = None,
    data: Annotated[Path | None, _option(_SOURCE, "DIR", "Replay this data set.")] = None,
    feed: Annotated[Path | None, _option(_SOURCE, "FILE", "Read a plant over OPC UA, MQTT or Modbus.")] = None,
    speed: Annotated[float, _option(_SOURCE, "X", "Times real time, or inf.")] = 1.0,
    product: Annotated[list[str] | None, _option(_SOURCE, "NAME", "Repeatable; by default the first two.")] = None,
    period_s: Annotated[float | None, _option(_SOURCE, "S", "Between the mill's samples; by default 0.02.")] = None,
    coils: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Exit after this many.", rich_help_panel=_SOURCE)
    ] = None,
    method: Annotated[
        str, _option(_WATCHING, "NAME", "A detector's name, module:Class or file.py:Class.")
    ] = "residual",
    reference: Annotated[Path | None, _option(_WATCHING, "DIR", "Healthy coils to learn from.")] = None,
    diagnosis: Annotated[bool, typer.Option(help="Diagnose each finished coil.", rich_help_panel=_WATCHING)] = True,
    store: Annotated[Path, _option(_WATCHING, "DIR", "For the coils and alerts.")] = Path("millbench-live"),
    keep_gb: Annotated[
        float | None, _option(_WATCHING, "GB", "Past this, the oldest coils are deleted; by default as before, or 10.")
    ] = None,
    port: Annotated[int, _option(_SERVING, "N", "For the control room and HTTP. 0 takes a free one.")] = 8580,
    open_room: Annotated[
        bool, typer.Option("--open", help="Open the control room in a browser.", rich_help_panel=_SERVING)
    ] = False,
    opcua_port: Annotated[int | None, _option(_SERVING, "N", "Also serve OPC UA.")] = None,
    modbus_port: Annotated[int | None, _option(_SERVING, "N", "Also serve Modbus TCP.")] = None,
    mqtt: Annotated[str | None, _option(_SERVING, "HOST:PORT", "Also publish through this broker.")] = None,
    host: Annotated[str, _option(_SERVING, "ADDRESS", "Any but loopback needs --credentials.")] = "127.0.0.1",
    credentials: Credentials = None,
    param: Parameters = None,
    seed: Seed = 0,
) -> None:
    """Run a line: roll, replay or read coils, watch and store them, and serve them over a plant's protocols."""
    show_warnings()
    line = millbench.LiveLine(
        mill,
        data=data,
        feed=feed,
        speed=speed,
        store=store,
        keep_gb=keep_gb,
        coils=coils,
        products=product or (),
        period_s=period_s,
        seed=seed,
        method=method,
        parameters=parameter_tables(param),
        reference=reference,
        diagnose=diagnosis,
        host=host,
        port=port,
        opcua_port=opcua_port,
        modbus_port=modbus_port,
        mqtt=mqtt,
        credentials=credentials,
    )
    with line, suppress(KeyboardInterrupt):
        say("\n".join([*(f"{name}: {url}" for name, url in sorted(line.addresses.items())), f"store: {store}"]))
        say(f"Starting. The control room is at {line.addresses['http']}. Ctrl-C stops the line.")
        if open_room:
            typer.launch(line.addresses["http"])
        state = "starting"
        while not (line.wait(0.2) and coils):
            if state != (state := line.state):
                say(f"{state.capitalize()}.")
            sleep(0.2 * (state == "finished"))
