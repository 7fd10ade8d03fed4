"""Taking the latest diagnosis's advice to the mill."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nicegui import ui

from millbench.benchmarks.diagnosis.summary import Setting, Summary
from millbench.live.room.page import Page, card
from millbench.live.room.summaries import latest_summary
from millbench.records.channels import generic, stand_of
from millbench.scenarios.rerolling import SavedCoil
from millbench.simulator.slab import SetPoints

if TYPE_CHECKING:
    from millbench.live.line import LiveLine


def as_set_points(settings: Sequence[Setting]) -> SetPoints:
    """A stand's force stands for its share of the load."""

    def of(kind: str) -> dict[int, Setting]:
        return {stand: each for each in settings if generic(each.channel) == kind and (stand := stand_of(each.channel))}

    bending_kn, shift_mm = (
        {stand: each.advised - each.now for stand, each in of(kind).items()}
        for kind in ("fn_bending_kn", "fn_shift_mm")
    )
    return SetPoints(
        bending_kn, shift_mm, {stand: each.advised / each.now for stand, each in of("fn_force_kn").items()}
    )


def apply_advice(line: "LiveLine", summary: Summary) -> SetPoints:
    """On top of the set-points that its coil had, so that a second click, or a second browser's, adds nothing."""
    before = SavedCoil(line.store.folder, summary.coil).slab.set_points
    return line.mill.change_set_points(vars(before.then(as_set_points(summary.settings))))


def set_point_words(changes: SetPoints) -> list[str]:
    words = [f"F{stand} bending {kn:+,.0f} kN" for stand, kn in sorted(changes.bending_kn.items()) if round(kn)]
    words += [f"F{stand} shift {mm:+,.0f} mm" for stand, mm in sorted(changes.shift_mm.items()) if round(mm)]
    words += [f"F{stand} load {100 * (each - 1):+.1f} %" for stand, each in sorted(changes.load.items()) if each != 1]
    return words + [f"thread speed {100 * (changes.speed - 1):+.1f} %"] * (changes.speed != 1)


def advice_card(page: Page) -> None:
    line, shown = page.line, list[object]()

    def draw() -> None:
        if [summary := latest_summary(line), words := set_point_words(line.mill.set_points)] == shown:
            return
        shown[:] = summary, words
        with content.clear():
            if summary:
                _advice(page, summary)
            else:
                ui.label("No coil is diagnosed yet." if line.diagnoses else "The line runs without diagnosis.")
            with ui.element("div").classes("controls set-points"):
                ui.label(f"In force: {', '.join(words)}." if words else "No set-point is changed.").classes("grow soft")
                if words:
                    undo = ui.button(
                        "Undo", on_click=lambda: page.change("set-points", line.mill.change_set_points, {})
                    )
                    undo.props("outline dense")

    with card("3. Apply the advice"):
        content = ui.element("div").classes("steps")
        _own_change(page)
    page.keep(draw, on=["diagnosis", "set-points"], every_s=3.0)


def _advice(page: Page, summary: Summary) -> None:
    ui.link(f"{summary.coil}: {summary.headline}", f"/coil?id={summary.coil}")
    for sentence in [each.sentence for each in summary.settings] or summary.actions:
        ui.label(sentence)
    if as_set_points(summary.settings) != SetPoints():
        with ui.element("div").classes("controls"):
            ui.button(
                "Apply to the next coil", on_click=lambda: page.change("set-points", apply_advice, page.line, summary)
            )
            ui.label("Bending moves at once.").classes("soft small")
    elif summary.verdict != "sound":
        ui.label("No set-point is advised for this coil.").classes("soft small")


def _own_change(page: Page) -> None:
    mill, count = page.line.mill, page.line.line.stand_count

    async def add() -> None:
        more = SetPoints({stand.value: bending.value or 0}, {stand.value: shift.value or 0})
        await page.change("set-points", lambda: mill.change_set_points(vars(mill.set_points.then(more))))

    with ui.element("details").classes("own-change"):
        with ui.element("summary"):
            ui.label("Change a set-point yourself")
        with ui.element("div").classes("controls"):
            stand = ui.select({number: f"F{number}" for number in range(1, count + 1)}, value=count, label="At")
            bending = ui.number("Bending (kN)", value=0, step=50).classes("grow")
            shift = ui.number("Shift (mm)", value=0, step=10).classes("grow")
            ui.button("Add", on_click=add).props("outline")
