"""The true quality of the latest coils, each beside its twin's."""

import asyncio
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from nicegui import ui

from millbench.live.room.page import Page, card
from millbench.live.room.simulator.advice import set_point_words
from millbench.live.room.simulator.faults import fault_words
from millbench.records.errors import InputError
from millbench.scenarios.rerolling import SavedCoil
from millbench.simulator.labelling.quality import body_in_tolerance, errors

_SHOWN_COILS = 6
_TITLES = ("Coil", "Fault", "Set-points changed", "Thickness", "Finishing temperature", "Crown", "Flatness")
_WORSE_BY = 0.05  # of the length


@dataclass(frozen=True)
class Outcome:
    coil: str
    product: str
    faults: str
    changes: str
    shares: list[tuple[float, float]]  # in tolerance, for each quality: its own, and its twin's


@lru_cache(2 * _SHOWN_COILS)
def outcome(folder: Path, coil: str, _end_s: float) -> Outcome | None:
    try:
        saved = SavedCoil(folder, coil)
    except InputError:  # the store has made room
        return None
    own, twin = (body_in_tolerance(errors(each, saved.mill.spec.tolerances)) for each in (saved.roll(), saved.twin()))
    faults = "; ".join(fault_words(each.model_dump()) for each in saved.faults)
    changes = set_point_words(saved.slab.set_points) + ["bending, while it rolled"] * bool(saved.slab.trims)
    return Outcome(coil, saved.slab.product, faults, ", ".join(changes), list(zip(own, twin, strict=True)))


def outcomes_card(page: Page) -> None:
    store = page.line.store

    def latest() -> list[Outcome]:
        rows = reversed(store.coils(_SHOWN_COILS))
        return [found for row in rows if (found := outcome(store.folder, row["coil"], row["end_s"]))]

    async def draw() -> None:
        found = await asyncio.to_thread(latest)
        with table.clear():
            for title in _TITLES if found else ():
                ui.label(title).classes("head")
            for each in found:
                _row(each)
        note.set_text(
            "The share of the body that is truly in tolerance. The twin has the same set-points, but no fault."
            if found
            else "No coil is finished yet."
        )

    with card("4. Compare with the twin"):
        table, note = ui.element("div").classes("outcomes"), ui.label().classes("soft small")
    page.keep(draw, on=["stored"], rest_s=2.0)


def _row(found: Outcome) -> None:
    with ui.element("div"):
        ui.link(found.coil, f"/trends?coil={found.coil}&twin=1&by=m")
        ui.label(found.product).classes("soft small")
    ui.label(found.faults or "None")
    ui.label(found.changes or "None")
    for own, twin in found.shares:
        with ui.element("div"):
            ui.label(f"{100 * own:.0f} %").classes("bad" * bool(own < twin - _WORSE_BY))
            ui.label(f"twin {100 * twin:.0f} %" if found.faults else "").classes("soft small")
