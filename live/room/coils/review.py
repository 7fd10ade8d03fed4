"""The engineer confirms or corrects a coil's cause, or keeps a good coil as a reference."""

from collections.abc import Sequence
from functools import partial

from nicegui import ui

from millbench.benchmarks.diagnosis.overview.rows import calls_faulty, cause_words, review_of
from millbench.live.room.page import Page, card
from millbench.live.store.database import Row
from millbench.live.store.entries import LONGEST_NAME, LONGEST_NOTE, checked_entry
from millbench.simulator.faults.catalogue import BUILT_IN

_ENTERED = "SELECT DISTINCT value AS cause FROM ledger, json_each(ledger.causes)"


class Review:
    def __init__(self, page: Page, coil: str) -> None:
        self._page, self._store, self._coil = page, page.line.store, coil
        self._is_kept = False
        self._entry: object = ()  # as last drawn
        self._suggested: str | None = None
        with card("Review").classes("review") as self._card:
            self._standing, self._learning = ui.label().classes("standing"), ui.label().classes("soft learning")
            with ui.element("div").classes("controls"):
                self._causes = ui.input("Cause, or several joined by +", autocomplete=[]).classes("causes")
                self._note = ui.input("Note").props(f"maxlength={LONGEST_NOTE}").classes("note")
                self._by = ui.input("Your name", value=page.user).props(f"maxlength={LONGEST_NAME}")
            with ui.element("div").classes("controls"):
                self._confirm = ui.button(on_click=lambda: self._enter([self._suggested or ""]))
                ui.button("Enter this cause", on_click=self._correct).props("outline")
                ui.button("No fault", on_click=lambda: self._enter([])).props("outline")
                withdraw = partial(page.change, "ledger", self._store.withdraw, coil)
                self._withdraw = ui.button("Withdraw the entry", on_click=withdraw).props("flat")
                ui.element("div").classes("grow")
                self._keep = ui.button(on_click=self._toggle_kept).props("outline")
        page.keep(self._draw, on=["ledger", "diagnosis"], every_s=1.5)

    def _draw(self) -> None:
        store, coil = self._store, self._coil
        if self._card.is_deleted or not (row := store.coil(coil)):
            return
        entry, self._is_kept = store.entry(coil), row["kept"]
        self._suggested = entry["suggested"] if entry else (store.summary(coil) or {}).get("cause")
        self._standing.set_text(self._words(entry))
        self._learning.set_text(self._learning_words())
        self._confirm.set_text(f"Confirm: {cause_words(self._suggested or '')}")
        self._confirm.set_visibility(bool(self._suggested) and not (entry and review_of(entry) == "confirmed"))
        self._withdraw.set_visibility(entry is not None)
        self._keep.set_text("Release as a reference" if self._is_kept else "Keep as a reference")
        self._keep.set_visibility(not calls_faulty(entry))
        if entry != self._entry:  # otherwise what is being typed stays
            self._entry = entry
            entered = [row["cause"] for row in store.database.rows(_ENTERED)]
            known = {*entered, *store.graphs.content()["causes"], *(fault.name for fault in BUILT_IN)}
            self._causes.set_autocomplete(sorted(map(cause_words, known)))
            self._causes.value = " + ".join(map(cause_words, entry["causes"])) if entry else ""
            self._note.value = entry["note"] if entry else ""

    def _words(self, entry: Row | None) -> str:
        kept = " It is kept as a reference." * self._is_kept
        suggestion = cause_words(self._suggested or "")
        if entry is None:
            said = f"suggests {suggestion}" if suggestion else "names no cause"
            return f"Not in the ledger. The diagnosis {said}.{kept}"
        review, causes = review_of(entry), " and ".join(map(cause_words, entry["causes"]))
        words = review.capitalize() + (f": {causes}." if causes else ".")
        if suggestion and review != "confirmed":
            words += f" The diagnosis had suggested {suggestion}."
        if entry["entered_s"]:
            by = f" by {entry['entered_by']}" if entry["entered_by"] else ""
            words += f" In the ledger since {self._page.room.plant_time(entry['entered_s'], '%Y-%m-%d %H:%M')}{by}."
        return words + kept

    def _learning_words(self) -> str:
        if (diagnoses := self._page.line.diagnoses) is None:
            return ""
        status = diagnoses.status()
        if status["state"] == "learning":
            return "The diagnosis is learning. The next coil waits for it."
        if status["state"] == "waiting":
            return "The diagnosis waits for enough coils to learn from."
        is_taught = self._coil in self._store.taught()
        return (
            status["error"]
            or "The diagnosis has learnt from this coil, so the page below is no test of it." * is_taught
        )

    async def _correct(self) -> None:
        if causes := list(filter(str.strip, (self._causes.value or "").split("+"))):
            await self._enter(causes)
        else:
            ui.notify("Choose or type a cause first.", type="warning")

    async def _enter(self, causes: Sequence[str]) -> None:
        symptoms = (self._store.summary(self._coil) or {}).get("symptoms") or [""]
        keys = {"coil": self._coil, "symptom": symptoms[0] if causes else "", "causes": list(causes)}
        keys |= {"note": self._note.value or "", "by": self._by.value or ""}
        await self._page.change("ledger", lambda: self._store.enter(**checked_entry(keys)))

    async def _toggle_kept(self) -> None:
        await self._page.change("ledger", self._store.keep, self._coil, not self._is_kept)
