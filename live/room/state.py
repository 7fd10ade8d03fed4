"""What all the browsers of one line share. It needs no NiceGUI, and follows the line whether or not any is open."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, tzinfo
from functools import cached_property
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from millbench.live.events import CoilEnd, CoilStart, Event, Notice
from millbench.live.room.recent import Recent
from millbench.live.serving.guard import MOST_CHANGES_PER_S
from millbench.live.serving.rate import Rate

if TYPE_CHECKING:
    from millbench.live.line import LiveLine

Listener = Callable[[str], None]


class RoomState:
    def __init__(self, line: "LiveLine") -> None:
        self.line, self.changes = line, Rate(MOST_CHANGES_PER_S)
        self._listeners: set[Listener] = set()
        self.is_open, self.recent = False, Recent(line.line)

    @contextmanager
    def following(self) -> Iterator[None]:
        """On the hub's loop, for as long as the line is served."""
        self.is_open = True
        try:
            with self.line.hub.subscribed(self._follow):
                yield
        finally:
            self.is_open = False

    async def _follow(self, event: Event) -> None:
        self.recent.add(event)
        if isinstance(event, Notice):
            self.tell(event.kind)
        elif isinstance(event, CoilStart | CoilEnd):
            self.tell("coil")

    def tell(self, topic: str) -> None:
        """From any thread: something has changed that screens may show."""
        for listener in list(self._listeners):
            listener(topic)

    @contextmanager
    def listened_to(self, listener: Listener) -> Iterator[None]:
        self._listeners.add(listener)
        try:
            yield
        finally:
            self._listeners.discard(listener)

    @cached_property
    def zone(self) -> tzinfo | None:
        """The plant's time zone. None is that of the machine that runs the line."""
        name = self.line.store.database.state("time_zone")
        return ZoneInfo(name) if name else None

    def set_zone(self, name: str | None) -> None:
        self.zone = ZoneInfo(name) if name else None
        self.line.store.database.save_state("time_zone", name)

    def plant_time(self, stamp_s: float, form: str = "%Y-%m-%d %H:%M:%S") -> str:
        return datetime.fromtimestamp(stamp_s, self.zone).astimezone(self.zone).strftime(form)
