"""Sources on clocks of their own: which of their rows belong to a coil, and where on the line they were taken."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from millbench.records.arrays import Floats
from millbench.records.channels import ENTRY_CHANNELS, EXIT_CHANNELS
from millbench.records.errors import InputError
from millbench.records.importing.clocks import SAME_TIME_S, SUMMER_TIME_S, breaks, steadied, usual_step_s
from millbench.records.importing.coil_table import id_key
from millbench.records.importing.cutting import (
    LONGEST_LEAD_S,
    LONGEST_TRANSIT_S,
    SHOWS_STRIP,
    Run,
    loads_of,
    run_out,
)
from millbench.records.importing.recording import STAMP, Recording
from millbench.records.importing.spool import Spool
from millbench.records.importing.table import runs_of
from millbench.records.views.alignment import SEES_STRIP_C

EARLY_S = 1.0  # stations that see the head within this of each other see it together


@dataclass(frozen=True)
class Bar:
    """When the recording that cuts the coils had this one."""

    id: str
    bite_s: float
    tail_s: float  # when the last of its stands was empty
    end_s: float
    bite_before_s: float  # of the coil before
    is_rolled: bool  # whether forces show all this


@dataclass(frozen=True)
class Passage:
    """A source's rows for one coil."""

    recording: Recording
    rows: pa.Table
    time_s: Floats
    end_s: float = -np.inf  # until when it has the strip
    is_station: bool = False  # it recorded only while it had the strip
    is_upstream: bool = False  # of the first stand
    with_lead: pa.Table | None = None  # with rows from before the bite, if ``rows`` has none
    added_s: float = 0.0  # to the times in those


class SideSource:
    """A source that does not cut the coils. Its rows are looked up coil by coil."""

    def __init__(self, recording: Recording, main: Recording, spool: Spool) -> None:
        self.recording, self._spool = recording, spool
        if recording.has_moments != main.has_moments or not (recording.has_ids or main.has_moments):
            raise InputError(
                f"{recording.readers[0].table.path}: cannot be lined up with {main.name}. Give both a date "
                "and time, or both a coil id and seconds from the same zero."
            )
        self._unread: dict[str, list[int]] = {}  # a file that is named after its coil is read when that comes
        self._by_id: dict[str, list[tuple[int, int, int]]] = {}  # block, first row and end
        self._spans: list[tuple[float, float, int]] = []
        if recording.is_named_by_coil:
            for number, reader in enumerate(recording.readers):
                self._unread.setdefault(id_key(reader.coil or ""), []).append(number)
        for block in () if recording.is_named_by_coil else recording.blocks():
            self._keep(block)

    def close(self) -> list[str | None]:
        """Reads the files that no coil has asked for, so that their rows are listed. Returns their coils."""
        for _ in self.recording.blocks_of(number for numbers in self._unread.values() for number in numbers):
            pass
        return [self.recording.readers[numbers[0]].coil for numbers in self._unread.values()]

    def learn_columns(self) -> None:
        """They are known once a block has been read, which is kept if no coil has asked for one yet."""
        while self.recording.schema is None and self._unread:
            for block in self.recording.blocks_of(self._unread.pop(next(iter(self._unread)))):
                self._keep(block)

    def _keep(self, block: pa.Table) -> None:
        time_s, number = block["time"].to_numpy(), self._spool.put(block)
        if not self.recording.has_ids:
            steps_s = np.diff(time_s)
            if len(back := np.flatnonzero(steps_s < -SUMMER_TIME_S / 2)) and steadied(time_s)[0] is None:
                raise InputError(
                    f"{self.recording.place(block, back[0] + 1)}: the clock is set back, so its times fit two coils. "
                    'Set time_zone for every source in the mapping, such as time_zone = "Europe/Berlin".'
                )
            self._spans.append((time_s.min(), time_s.max(), number))
            return
        for coil, start, end in runs_of(block["coil"].combine_chunks()):
            self._by_id.setdefault(id_key(coil or ""), []).append((number, start, end))

    def passage(self, bar: Bar) -> Passage | None:
        if not (parts := list(self._near(bar))):
            return None
        rows = pa.concat_tables(parts) if len(parts) > 1 else parts[0]
        order, time_s = steadied(rows["time"].to_numpy())
        rows = rows if order is None else rows.take(order)
        stamps_s = rows[STAMP].to_numpy()
        at_bite = int((stamps_s >= bar.bite_s).argmax())  # both clocks were the same there
        whole = Passage(self.recording, rows, time_s - (time_s[at_bite] - stamps_s[at_bite]))
        return _own_part(whole, bar) if bar.is_rolled else whole

    def _near(self, bar: Bar) -> Iterator[pa.Table]:
        if (key := id_key(bar.id)) in self._unread:
            yield from self.recording.blocks_of(self._unread.pop(key))
        for number, start, end in self._by_id.get(key, ()):
            yield self._spool.get(number)[start:end]
        early_s, late_s = bar.bite_s - LONGEST_LEAD_S, bar.end_s + LONGEST_TRANSIT_S
        for first_s, last_s, number in self._spans:
            if first_s <= late_s and last_s >= early_s:
                time_s = (block := self._spool.get(number))["time"].to_numpy()
                if len(near := np.flatnonzero((time_s >= early_s) & (time_s <= late_s))):
                    yield block.take(near) if near[-1] - near[0] >= len(near) else block[near[0] : near[-1] + 1]


def _own_part(whole: Passage, bar: Bar) -> Passage | None:
    """A source that pauses between coils has a stretch of rows for each. In another, the loads show them."""
    recording, rows, time_s = whole.recording, whole.rows, whole.time_s
    in_mill = recording.has_mill_channels
    # A station that samples by length also pauses while the bar stands still.
    is_all_own = recording.is_named_by_coil
    stretches = list(pairwise([0, *([] if is_all_own else breaks(time_s).tolist()), len(time_s)]))
    may_be_upstream = recording.source.upstream or (not in_mill and set(ENTRY_CHANNELS) & set(rows.column_names))
    run = upstream_run(time_s, stretches, bar, recording.has_ids) if may_be_upstream else None
    if run and _shows_strip(rows, run):
        return Passage(recording, rows[slice(*run)], time_s[slice(*run)], is_station=True, is_upstream=True)
    if own := stretches if is_all_own else _downstream_runs(time_s, stretches, bar):
        start, end = own[0][0], own[-1][1]
        rows, time_s = rows[start:end], time_s[start:end]
        # A stretch that outlasts the strip, or starts with empty stands, is a plain recording that began late.
        is_long = time_s[-1] > bar.end_s + LONGEST_TRANSIT_S - max(EARLY_S, 2 * usual_step_s(time_s))
        if not is_long and not any(_is_empty_at_ends(rows[force].to_numpy(), time_s) for force in recording.forces):
            ends_s = time_s[-1] if in_mill or recording.has_ids else -np.inf
            return Passage(recording, rows, time_s, ends_s, is_station=True)
    return _without_neighbours(whole, bar)


def _is_empty_at_ends(force_kn: Floats, time_s: Floats) -> bool:
    runs = loads_of(time_s, force_kn)
    return bool(runs) and time_s[-1] - time_s[runs[-1][1] - 1] > 5 * EARLY_S


def _shows_strip(rows: pa.Table, run: Run) -> bool:
    """Whether its pyrometers have steel for most of the stretch. Otherwise it records the pauses too."""
    pyrometers = (rows[name].to_numpy()[slice(*run)] for name in ENTRY_CHANNELS if name in rows.column_names)
    return all((each <= SEES_STRIP_C / 2).mean() < 0.05 for each in pyrometers)


def upstream_run(time_s: Floats, runs: list[Run], bar: Bar, is_own: bool = False) -> Run | None:
    """The last that starts well before the bite, if it is over before the tail and was not the last coil's."""
    margin_s = max(EARLY_S, 2 * usual_step_s(time_s[:99]))
    after_s = -np.inf if is_own else bar.bite_before_s - margin_s
    early = [run for run in runs if after_s < time_s[run[0]] < bar.bite_s - margin_s]
    if any(abs(time_s[start] - bar.bite_s) <= margin_s for start, _ in runs):
        return None  # the plant has tracked it already
    return early[-1] if early and time_s[early[-1][1] - 1] < bar.tail_s - margin_s else None


def _downstream_runs(time_s: Floats, runs: list[Run], bar: Bar) -> list[Run]:
    """No stand behind the first can get the next bar before this one has left the first."""
    later = [run for run in runs if time_s[run[0]] >= bar.bite_s - EARLY_S - SAME_TIME_S]
    if not later or time_s[later[0][0]] > bar.bite_s + LONGEST_TRANSIT_S:
        return []
    return [run for run in later if time_s[run[0]] < bar.tail_s] or later[:1]


def _without_neighbours(whole: Passage, bar: Bar) -> Passage:
    """What its stands and gauges show of the bars before and after is set to zero."""
    rows, time_s, end_s = whole.rows, whole.time_s, -np.inf
    absolute = [name for name in SHOWS_STRIP if name in rows.column_names and not whole.recording.columns[name].plus]
    for witness in (*whole.recording.forces, *absolute[:1]):
        values = rows[witness].to_numpy()
        runs = loads_of(time_s, values, SHOWS_STRIP[witness]) if witness in absolute else loads_of(time_s, values)
        if not (own := _downstream_runs(time_s, runs, bar)):
            continue
        if (tail := own[-1][1]) < len(time_s):
            end_s = max(end_s, time_s[tail if witness in absolute else run_out(rows, time_s, tail) - 1])
        foreign = np.zeros(len(rows), bool)
        for run in set(runs) - set(own):
            foreign[slice(*run)] = True
        for name in set(EXIT_CHANNELS) & set(rows.column_names) if witness in absolute else {witness}:
            cells = pa.array(np.where(foreign, 0, rows[name].to_numpy()))
            rows = rows.set_column(rows.column_names.index(name), name, cells)
    return Passage(whole.recording, rows, time_s, end_s)
