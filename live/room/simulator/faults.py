"""Putting a fault into the mill, and taking it out."""

from functools import partial
from typing import Any

from nicegui import ui

from millbench.benchmarks.diagnosis.words import channel_words
from millbench.live.room.page import Page, card
from millbench.live.room.words import capital
from millbench.simulator.faults import fault_types
from millbench.simulator.faults.fault import MOST_SEVERITY

_USUAL_FAULT = "bending_error"
_DURATIONS = {0: "Until removed", 1: "One coil", 3: "Three coils", 10: "Ten coils"}


def fault_words(fault: dict[str, Any]) -> str:
    place = f" at F{fault['stand']}" if fault.get("stand") else ""
    place += f" on {channel_words(fault['channel'])}" if fault.get("channel") else ""
    return f"{capital(fault['name'].replace('_', ' '))}{place}"


def fault_card(page: Page) -> None:
    mill, kinds, shown = page.line.mill, fault_types(), list[object]()

    def describe() -> None:
        kind = kinds[name.value]
        stands = {number: f"F{number}" for number in range(1, kind.last_stand(page.line.line.stand_count) + 1)}
        stand.set_options(stands, value=stand.value if stand.value in stands else max(stands))
        stand.set_visibility(kind.site != "line")
        reverse.set_visibility(kind.two_sided)
        slowly = " It builds up over many coils." * kind.builds_up
        description.set_text(f"At severity 1: {kind.description}{slowly}")

    async def inject() -> None:
        kind = kinds[name.value]
        keys = {"name": kind.name, "severity": severity.value or 0}
        keys |= {"stand": stand.value} if kind.site != "line" else {}
        keys |= {"reverse": True} if kind.two_sided and reverse.value else {}
        keys |= {"to_coil": coils.value} if coils.value else {}
        if done := await page.change("faults", mill.inject, keys):
            when = f"{done['from_time_s']:.0f} s into" if done["from_time_s"] else "with"
            ui.notify(f"It starts {when} coil {done['first_coil']}.")

    def list_faults() -> None:
        if [faults := mill.faults()] == shown:
            return
        shown[:] = [faults]
        with active.clear():
            for fault in faults:
                with ui.element("div").classes("controls fault"):
                    way = ", reversed" * fault.get("reverse", False)
                    words = f"{fault_words(fault)}, severity {fault.get('severity', 1):g}{way}"
                    ui.label(f"{words}, from {fault['first_coil']}").classes("grow")
                    remove = partial(page.change, "faults", mill.remove, fault["id"])
                    ui.button("Remove", on_click=lambda remove=remove: remove()).props("outline dense")
            note = "The coil in the mill keeps a fault that you remove." if faults else "The mill has no fault."
            ui.label(note).classes("soft small")

    with card("1. Inject a fault").classes("steps"):
        names = {each.name: f"{capital(each.family)}: {each.name.replace('_', ' ')}" for each in kinds.values()}
        name = ui.select(names, value=_USUAL_FAULT, label="Fault", with_input=True, on_change=describe)
        description = ui.label().classes("soft")
        with ui.element("div").classes("controls"):
            stand = ui.select({}, label="Stand").style("width: 84px")
            severity = ui.number("Severity", value=1, min=0, max=MOST_SEVERITY, step=0.25).style("width: 90px")
            reverse = ui.checkbox("Reversed").props("dense")
        with ui.element("div").classes("controls"):
            coils = ui.select(_DURATIONS, value=0, label="For").classes("grow")
            ui.button("Inject", on_click=inject)
        active = ui.element("div").classes("steps")
    describe()
    page.keep(list_faults, on=["faults", "coil"], every_s=2.0)
