"""Cutting a stream of samples into coils. Only the coil at hand and one block are in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from millbench.records.arrays import Floats
from millbench.records.channels import EXIT_CHANNELS
from millbench.records.errors import InputError
from millbench.records.importing.clocks import BREAK_S, made_up_s, steadied, usual_step_s
from millbench.records.importing.recording import STAMP, TABLE, Recording
from millbench.records.importing.report import ImportReport
from millbench.records.importing.table import runs_of
from millbench.records.importing.times import EARLIEST_S
from millbench.records.views.alignment import LOADED_KN, SEES_STRIP_C

MOST_COIL_VALUES = 40_000_000
RUN_OUT_S = 5.0  # at most, after the last stand, for the tail to pass the gauges
LEAST_PAUSE_S = 2.0  # a stand that is empty for less still has the same bar
LEAST_LOAD_S = 5.0  # a shorter load is the rolls touching, not a bar
LONGEST_TRANSIT_S = 60.0  # from one stand to the next that is recorded, and of the tail through all of them
LONGEST_LEAD_S = 180.0  # from the rougher's pyrometer to the first stand
SHOWS_STRIP = {"fdt_c": SEES_STRIP_C, "thickness_mm": 0.3}

Run = tuple[int, int]  # the first sample, and the one after the last


@dataclass(frozen=True)
class Cut:
    """One coil's rows, from the bite on."""

    rows: pa.Table
    end: int  # the rows after these are kept for other sources, whose stands may still have the strip
    with_lead: pa.Table  # with rows from before the bite, for the entry pyrometers


@dataclass(frozen=True)
class Cutter:
    """Its methods take a recording's blocks, and give a coil at a time."""

    recording: Recording
    forces: Sequence[str]  # those that are recorded, in line order
    report: ImportReport
    has_later_stations: bool = False

    def by_column(self, blocks: Iterable[pa.Table], column: str) -> Iterator[Cut]:
        """A coil for each run of one value, cut down to the strip's passage if forces show it."""
        for _, runs in groupby(self._runs(blocks, column), key=lambda run: run[0]):
            rows = None
            for _, part in runs:
                rows = self._joined(rows, part)
            yield self._trimmed(self._steady(rows))

    def by_restart(self, blocks: Iterable[pa.Table]) -> Iterator[Cut]:
        """A coil from each row at which the time falls, or a file starts."""

        def numbered() -> Iterator[pa.Table]:
            run, latest = 0, (np.inf, -1)
            for block in blocks:
                time_s, table = block["time"].to_numpy(), block[TABLE][0].as_py()
                runs = run + np.cumsum(np.diff(time_s, prepend=latest[0] if table == latest[1] else np.inf) < 0)
                run, latest = runs[-1], (time_s[-1], table)
                yield block.append_column(" coil", pa.array(runs))

        return self.by_column(numbered(), " coil")

    def by_times(self, blocks: Iterable[pa.Table], starts_s: Floats, ends_s: Floats) -> Iterator[Cut]:
        """A coil from each start, in rising order, to its end or the next start."""

        def numbered(block: pa.Table) -> pa.Table:
            time_s = block["time"].to_numpy()
            coil = np.searchsorted(starts_s, time_s + 1e-4, side="right") - 1
            return block.append_column(" coil", pa.array(coil)).filter((coil >= 0) & ~(time_s > ends_s[coil] + 1e-4))

        return self.by_column(map(numbered, blocks), " coil")

    def by_force(self, blocks: Iterable[pa.Table]) -> Iterator[Cut]:
        """A coil for each bar that loads the first recorded stand."""
        for _, parts in groupby(self._stretches(blocks), key=lambda part: part[0]):
            yield from self._bars(part for _, part in parts)

    def _runs(self, blocks: Iterable[pa.Table], column: str) -> Iterator[tuple[str, pa.Table]]:
        for block in blocks:
            keys = block[column].combine_chunks()
            for key, start, end in runs_of(pc.utf8_lower(keys) if pa.types.is_string(keys.type) else keys):
                if key is None:
                    self.recording.drop(block[start:end], "no coil id")
                else:
                    yield key, block[start:end]

    def _joined(self, rows: pa.Table | None, more: pa.Table) -> pa.Table:
        rows = more if rows is None else pa.concat_tables([rows, more])
        if rows.num_rows * rows.num_columns > MOST_COIL_VALUES:
            raise InputError(
                f"{self.recording.place(rows)}: the coil that starts here has more than {MOST_COIL_VALUES:,} "
                "values. If this is a long recording, map its coil id or its first stand's force, so that it can be "
                "cut."
            )
        return rows

    def _steady(self, rows: pa.Table) -> pa.Table:
        stamps_s = rows["time"].to_numpy()
        if (stamps_s[1:] > stamps_s[:-1]).all():
            return rows
        order, time_s = steadied(stamps_s)
        again = np.flatnonzero((stamps_s[1:] <= stamps_s[0]) & (np.diff(stamps_s) < 0)) + 1
        if (
            len(again)
            and stamps_s[0] < EARLIEST_S
            and np.median(np.diff(stamps_s)) > 0
            and len(set(stamps_s)) < len(rows)
        ):
            raise InputError(
                f"{self.recording.place(rows, again[0])}: the time starts again. If another coil or run starts here, "
                'set cut = "restart" in the mapping, or name the column of ids "coil".'
            )
        rows = self._timed(rows if order is None else rows.take(order), time_s)
        return self._rising(rows, np.diff(time_s, prepend=-np.inf) > 0)

    def _timed(self, rows: pa.Table, time_s: Floats, added_before_s: float = 0.0) -> pa.Table:
        added_s = np.diff(time_s - rows[STAMP].to_numpy(), prepend=added_before_s)
        for at in np.flatnonzero(added_s > 1e-4)[:3]:
            self.report.note(
                f"{self.recording.place(rows, at)}: the clock is set back by about {added_s[at]:.4g} s. The rows keep "
                "their order, and the time runs on."
            )
        return rows.set_column(rows.column_names.index("time"), "time", pa.array(time_s))

    def _rising(self, rows: pa.Table, rises: NDArray[np.bool_]) -> pa.Table:
        if (~rises).sum() > max(2, len(rows) // 4):
            time_s = rows["time"].to_numpy()
            period_s = usual_step_s(time_s) / max(np.median(np.unique(time_s, return_counts=True)[1]), 1)
            raise InputError(
                f"{self.recording.place(rows, int(rises.argmin()))}: this time comes twice, as do many. If the rows "
                'are evenly spaced, leave the time out in the mapping, with name = "", and set sample_period_s = '
                f"{period_s or 0.1:.3g}. Otherwise export times with their fractions of a second, give each coil's "
                "rows its id, and give no file twice."
            )
        if rises.all():
            return rows
        self.recording.drop(rows.filter(~rises), "its time is not after the row before")
        return rows.filter(rises)

    def _trimmed(self, rows: pa.Table) -> Cut:
        time_s = rows["time"].to_numpy()
        loaded = [flags for force in self.forces if (flags := rows[force].to_numpy() > LOADED_KN).any()]
        if not loaded:
            if self.forces:
                self.report.note(
                    f"{self.recording.place(rows)}: no stand has more than {LOADED_KN:g} kN. Check the forces' unit."
                )
            return Cut(rows, len(rows), rows)
        first = 0
        if self.forces[0] == "f1_force_kn":
            empty = np.flatnonzero(rows[self.forces[0]].to_numpy()[: loaded[0].argmax()] <= LOADED_KN)
            first = empty.max(initial=-1) + 1
        tail = int(np.flatnonzero(np.any(loaded, axis=0))[-1]) + 1
        end = run_out(rows, time_s, tail)
        return Cut(rows[first : self._spare(time_s, end)], end - first, rows)

    def _spare(self, time_s: Floats, end: int) -> int:
        return max(end, int(time_s.searchsorted(time_s[end - 1] + LONGEST_TRANSIT_S * self.has_later_stations)))

    def _stretches(self, blocks: Iterable[pa.Table]) -> Iterator[tuple[int, pa.Table]]:
        """Numbers each stretch of unbroken recording."""
        stretch, latest_s, added_s, before = 0, -np.inf, 0.0, None
        for block in blocks:
            order, time_s = steadied(stamps_s := block["time"].to_numpy())
            block, time_s = block if order is None else block.take(order), time_s + added_s
            if (step_s := time_s[0] - latest_s) < 0 and before is not None and order is None:
                # Another file that starts earlier repeats rows of the last, or is a recording of its own.
                is_repeat = stamps_s[0] in before[STAMP].to_numpy()
                if block[TABLE][0] == before[TABLE][-1] or (step_s > -BREAK_S and not is_repeat):
                    time_s = time_s + made_up_s(np.array(step_s), usual_step_s(time_s))
            if added_s or time_s[-1] != stamps_s[-1] or order is not None:
                block = self._timed(block, time_s, added_s)
            added_s, before = time_s[-1] - block[STAMP][-1].as_py(), block
            steps_s = np.diff(time_s, prepend=latest_s)
            breaks = (steps_s < -BREAK_S) | (steps_s > max(BREAK_S, 10 * usual_step_s(time_s[-99:])))
            for start, end in pairwise(sorted({0, *np.flatnonzero(breaks).tolist(), len(block)})):
                stretch += int(breaks[start])
                before_s = np.maximum.accumulate(np.append(-np.inf if breaks[start] else latest_s, time_s[start:end]))
                latest_s = before_s[-1]
                yield stretch, self._rising(block[start:end], time_s[start:end] > before_s[:-1])

    def _bars(self, parts: Iterator[pa.Table]) -> Iterator[Cut]:
        """A bar is given once its tail must have left. One that the recording cuts short is kept only if alone."""
        rows, done_s, due_s, found, recording_start_s = None, -np.inf, -np.inf, 0, None
        for part in chain(parts, [None]):
            rows = rows if part is None else self._joined(rows, part)
            if rows is None or not len(rows):
                continue
            time_s = rows["time"].to_numpy()
            recording_start_s = time_s[0] if recording_start_s is None else recording_start_s
            if part is not None and time_s[-1] < due_s:
                continue
            loads = [loads_of(time_s, rows[force].to_numpy()) for force in self.forces]
            # What is kept from earlier blocks may start within a load that has been dealt with.
            bars = [run for run in loads[0] if time_s[run[0]] > done_s and (run[0] or time_s[0] == recording_start_s)]
            keep_from_s = time_s[-1] - LONGEST_LEAD_S
            for bar in bars:
                if part is not None and time_s[bar[1] - 1] + LONGEST_TRANSIT_S > time_s[-1]:
                    due_s = time_s[bar[1] - 1] + LONGEST_TRANSIT_S
                    keep_from_s = min(keep_from_s, time_s[bar[0]] - LONGEST_LEAD_S)
                    break
                done_s, found = time_s[bar[1] - 1], found + 1
                coil, tail_seen = self._bar(rows, time_s, loads, bar)
                headless = time_s[bar[0]] == recording_start_s and all(runs and not runs[0][0] for runs in loads[:2])
                if (headless and len(loads) > 1) or not tail_seen:
                    if found > 1 or len(bars) > 1:
                        self.recording.drop(coil.rows[: coil.end], "the recording holds only part of this coil")
                        continue
                    if len(loads) > 1 or not self.has_later_stations:  # a station stops with the tail
                        self.report.note(
                            f"{self.recording.place(coil.rows)}: the recording holds only part of this coil."
                        )
                yield coil
            if part is None and not found:
                self.report.note(
                    f"{self.recording.place(rows, -1)}: the recording that ends here shows no bar in {self.forces[0]}."
                )
            rows = rows[int(np.searchsorted(time_s, keep_from_s)) :]

    def _bar(self, rows: pa.Table, time_s: Floats, loads: list[list[Run]], bar: Run) -> tuple[Cut, bool]:
        """At a fast pace, the bar before is still in the last stands. What belongs to neighbours is set to zero."""
        own, behind = {self.forces[0]: bar}, bar
        for force, runs in zip(self.forces[1:], loads[1:], strict=True):
            latest_s = min(time_s[behind[0]] + LONGEST_TRANSIT_S, time_s[behind[1] - 1])
            # A load that starts too early, as where the stand before lost a reading, is known by its tail.
            tail_s = time_s[behind[1] - 1]
            fitting = (
                each for each in runs if each[0] >= behind[0] or 0 <= time_s[each[1] - 1] - tail_s < LONGEST_TRANSIT_S
            )
            if (run := next(fitting, None)) and time_s[run[0]] <= latest_s:
                own[force] = behind = run
        tail = max(end for _, end in own.values())
        own_end = run_out(rows, time_s, tail)
        end = self._spare(time_s, own_end)
        coil, samples = rows[bar[0] : end], np.arange(bar[0], end)
        next_bite = next((start for start, _ in loads[0] if start > bar[0]), end)
        foreign = {}
        for force, runs in zip(self.forces, loads, strict=True):
            others = [
                run for run in runs if run != own.get(force) and (run[0] < bar[0] < run[1] or next_bite <= run[0] < end)
            ]
            if others:
                foreign[force] = np.any([(samples >= start) & (samples < stop) for start, stop in others], axis=0)
        if any(start < bar[0] and time_s[stop - 1] + RUN_OUT_S > time_s[bar[0]] for start, stop in loads[-1]):
            foreign |= dict.fromkeys(EXIT_CHANNELS, samples < behind[0])
        if next_bite < end:
            foreign |= dict.fromkeys(("rdt_c", "fet_c"), samples >= next_bite)
        for name in foreign.keys() & set(coil.column_names) if foreign else ():
            values = pa.array(np.where(foreign[name], 0, coil[name].to_numpy()))
            coil = coil.set_column(coil.column_names.index(name), name, values)
        lead = int(time_s.searchsorted(time_s[bar[0]] - LONGEST_LEAD_S))
        return Cut(coil, own_end - bar[0], rows[lead:end]), tail < len(rows)


def run_out(rows: pa.Table, time_s: Floats, tail: int) -> int:
    """From the sample at which the last stand is empty, on until the exit instruments no longer see strip."""
    end = int(np.searchsorted(time_s, time_s[tail - 1] + RUN_OUT_S, side="right"))
    recorded = (name for name in SHOWS_STRIP if rows.schema.get_field_index(name) >= 0)
    seen = [rows[name].to_numpy()[tail - 1 : end] > SHOWS_STRIP[name] for name in recorded]
    return max((tail + int(np.flatnonzero(each)[-1]) for each in seen if each[0]), default=end)


def loads_of(time_s: Floats, force_kn: Floats, least: float = LOADED_KN) -> list[Run]:
    """A lost reading neither loads a stand nor empties it."""
    if (lost := np.isnan(force_kn)).any():
        force_kn = force_kn[np.maximum.accumulate(np.where(lost, 0, np.arange(len(force_kn))))]
    loaded = np.concatenate(([False], force_kn > least, [False]))
    edges = np.flatnonzero(loaded[1:] != loaded[:-1])
    runs: list[Run] = []
    for start, end in edges.reshape(-1, 2).tolist():
        if runs and time_s[start] - time_s[runs[-1][1]] < LEAST_PAUSE_S:
            start = runs.pop()[0]
        runs.append((start, end))
    cut_short = (0, len(time_s))
    return [run for run in runs if time_s[run[1] - 1] - time_s[run[0]] >= LEAST_LOAD_S or set(run) & set(cut_short)]
