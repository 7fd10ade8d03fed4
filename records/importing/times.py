"""Times as exports write them, as seconds. A moment counts from 1970; any other time counts from its own zero."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from millbench.records.arrays import Floats
from millbench.records.importing.mapping import SourceMapping
from millbench.records.importing.numbers import AmbiguousCellError, parse_numbers
from millbench.records.importing.units import sure_conversion

DAY_S = 86_400.0
EARLIEST_S, LATEST_S = 3e8, 5e9  # 1979 to 2128: a time between them is a moment
_SPREADSHEET_1970 = 25_569  # days
_DATE = r"^(\d{1,4}[-./ ]\w{1,9}[-./ ]\d{1,4}|[A-Za-z]{3,9} \d{1,2},? \d{4})($|[T ])"
_YEAR_LAST = r"^(\d{1,2})([-./])(\d{1,2})[-./]\d{2}"
_ZONED = r":\d\d(?:\.\d+)? ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)$"
_SHORT_YEAR = r"^(\d{1,2})([-./ ]\w{1,9}[-./ ])(\d{1,2})($|[T ])"
_CLOCK = r"^\d+:\d\d(:\d\d)?(\.\d+)?( ?[AaPp][Mm])?$"
_HOUR_S = 3_600.0
_LATE_ROW_S = 60.0  # a smaller step back is not the end of summer time


class Clock:
    """Reads one column of one table, block after block."""

    def __init__(self, source: SourceMapping, unit: str, decimal: str | None) -> None:
        self._source, self._unit, self._decimal = source, unit, decimal
        self._order: str | None = None if source.date_order == "ymd" else source.date_order
        self._latest_clock_s: float | None = None
        self._tags: pa.Array | None = None
        self._repeated_hours: dict[object, tuple[float, bool]] = {}  # by tag: its latest time, and if in the second
        self.zoned: bool | None = None  # whether its moments are in UTC; None until it has read one
        self.zone: str | None = None  # that its first cell states

    def seconds(self, cells: pa.Array, tags: pa.Array | None = None) -> Floats:
        """NaN where a cell is no time. In a long file, each of the ``tags`` has a clock of its own."""
        if self.zoned is None:
            self.zone = _stated_zone(cells)
        with self._of(tags):
            return self._seconds(cells)

    @contextmanager
    def _of(self, tags: pa.Array | None) -> Iterator[None]:
        """A clock outlives its blocks, and must not keep one."""
        self._tags = tags
        yield
        self._tags = None

    def _seconds(self, cells: pa.Array) -> Floats:
        if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
            return self._stamped(cells)
        if pa.types.is_duration(cells.type):
            return np.asarray(cells.to_pandas().dt.total_seconds())
        if not pa.types.is_string(cells.type):
            return self._counted(parse_numbers(cells, None))
        with suppress(pa.ArrowInvalid):
            is_zoned = len(cells) and re.search(_ZONED, cells[0].as_py() or "")
            return self._stamped(cells.cast(pa.timestamp("ns", "UTC" if is_zoned else None)))
        text = pc.utf8_trim_whitespace(pc.utf8_normalize(cells, "NFKC")).fill_null("")
        for pattern, replacement in (("[年月]", "-"), ("日", ""), (r"(:\d\d),", r"\1.")):
            text = pc.replace_substring_regex(text, pattern, replacement)
        dated, clocked = (pc.match_substring_regex(text, each).to_numpy(False) for each in (_DATE, _CLOCK))
        if dated.any():
            return self._dated(text.to_pandas().where(dated))
        if clocked.any():
            return self._of_day(text.to_pandas().where(clocked))
        return self._counted(parse_numbers(cells, self._decimal, self._unit))

    def on_dates(self, dates_s: Floats, seconds: Floats, tags: pa.Array | None) -> Floats:
        """Times of day on the dates that this clock has read. A day need not have 24 hours."""
        moments_s = dates_s + seconds % DAY_S
        if self._source.time_zone:
            days = pd.Series(pd.to_datetime(dates_s, unit="s", utc=True)).dt.tz_convert(self._source.time_zone)
            with self._of(tags):
                moments_s = self._moments(days.dt.tz_localize(None) + pd.to_timedelta(seconds % DAY_S, "s").round("us"))
        return np.where(seconds > EARLIEST_S, seconds, moments_s)

    def rewind(self) -> None:
        """Before the same rows are read again."""
        self._latest_clock_s, self._repeated_hours = None, {}

    def _counted(self, counts: Floats) -> Floats:
        known = np.flatnonzero(np.isfinite(counts))
        if not len(known):
            return counts * np.nan
        in_days = self._unit.lower() in ("d", "day", "days")
        if (found := sure_conversion("day" if in_days else self._unit, "s")) is None:
            raise AmbiguousCellError(
                int(known[0]),
                f"the time {counts[known[0]]:.15g} has no unit. Give it in the mapping: "
                'unit = "s", "ms", "min", or "d" for the dates of a spreadsheet.',
            )
        seconds = counts * found.factor
        if seconds[known[0]] > LATEST_S:
            raise AmbiguousCellError(int(known[0]), f"the time is too large to be in {self._unit}. Correct its unit.")
        if seconds[known[0]] < EARLIEST_S:
            return seconds
        if in_days:
            return self._moments(pd.Series(pd.to_datetime(seconds - _SPREADSHEET_1970 * DAY_S, unit="s").round("ms")))
        self.zoned = True
        return seconds

    def _dated(self, text: pd.Series) -> Floats:
        zoned = text.str.contains(_ZONED, na=False)
        if zoned.any() and (bare := text.notna() & ~zoned).any():
            raise AmbiguousCellError(int(bare.argmax()), "this time has no offset from UTC, as others have. Add it.")
        text, first = self._with_centuries(text), int(text.notna().argmax())
        year_last = re.match(_YEAR_LAST, text[first]) is not None
        settings = {"errors": "coerce", "utc": zoned.any(), "dayfirst": year_last and self._day_first(text, first)}
        with warnings.catch_warnings(action="ignore"):  # that no one format fits all
            moments = pd.to_datetime(text, **settings)
            # Exports drop a fraction of zero, so some cells may not fit the format of the first.
            moments = moments.fillna(pd.to_datetime(text.where(moments.isna()), format="mixed", **settings))
        return self._moments(moments)

    def _with_centuries(self, text: pd.Series) -> pd.Series:
        """No file shows which end of 26-03-14 is the year."""
        if not len(short := np.flatnonzero(pc.match_substring_regex(pa.array(text.fillna("")), _SHORT_YEAR))):
            return text
        if self._source.date_order is None:
            raise AmbiguousCellError(
                int(short[0]),
                f"{text[short[0]]!r} may start or end with its year. "
                'Set date_order = "ymd", "dmy" or "mdy" for this source in the mapping.',
            )

        def in_full(date: re.Match[str]) -> str:
            parts, place = list(date.groups()), 0 if self._source.date_order == "ymd" else 2
            parts[place] = str(1970 + (int(parts[place]) - 70) % 100)
            return "".join(parts)

        return text.str.replace(_SHORT_YEAR, in_full, regex=True)

    def _day_first(self, text: pd.Series, first: int) -> bool:
        if self._order is None:
            parts = text.str.extract(_YEAR_LAST)
            days_lead, months_lead = ((parts[place].astype(float) > 12).any() for place in (0, 2))
            if (days_lead or parts[1][first] == ".") == months_lead:
                raise AmbiguousCellError(
                    first,
                    f"{text[first]!r} may start with the day or the month. "
                    'Set date_order = "dmy" or "mdy" for this source in the mapping.',
                )
            self._order = "mdy" if months_lead else "dmy"
        return self._order == "dmy"

    def _of_day(self, text: pd.Series) -> Floats:
        """In a recording it counts on through midnight."""
        in_minutes = self._unit.lower() == "mm:ss"
        is_short = text.dropna().str.fullmatch(r"\d+:\d\d(\.\d+)?").all()
        if is_short and self._source.kind == "signals" and self._unit.lower() not in ("hh:mm", "mm:ss"):
            raise AmbiguousCellError(
                first := int(text.notna().argmax()),
                f"{text[first]!r} may be hours and minutes, or minutes and seconds. "
                'Give its unit in the mapping: unit = "hh:mm" or "mm:ss".',
            )
        half = text.str.extract(r"(?i)([ap])m$")[0].str.lower() if text.str.contains("[Mm]", na=False).any() else None
        whole = text if half is None else text.str.rstrip("AaPpMm ")
        short, full = (r"^(\d+:[\d.]+)$", r"0:\1") if in_minutes else (r"^(\d+:\d\d)$", r"\1:00")
        whole = whole.str.replace(short, full, regex=True)
        seconds = np.array(pd.to_timedelta(whole, errors="coerce").dt.total_seconds())
        if half is not None:
            seconds = np.where(half.isna(), seconds, seconds % (DAY_S / 2) + (half == "p").to_numpy() * DAY_S / 2)
        if self._source.kind == "signals" and (known := np.isfinite(seconds)).any():
            before = seconds[known][0] if self._latest_clock_s is None else self._latest_clock_s
            seconds[known] = np.unwrap([before, *seconds[known]], period=_HOUR_S if in_minutes else DAY_S)[1:]
            self._latest_clock_s = seconds[known][-1]
        return seconds

    def _stamped(self, cells: pa.Array) -> Floats:
        """Arrow keeps a zoned time in UTC. Only a local one in a stated zone needs pandas, which is slow to start."""
        zoned = pa.types.is_timestamp(cells.type) and cells.type.tz is not None
        if self._source.time_zone and not zoned:
            return self._moments(cells.to_pandas(date_as_object=False))
        if cells.null_count < len(cells):
            self.zoned = zoned
        return np.asarray((cells.to_numpy(zero_copy_only=False) - np.datetime64(0, "s")) / np.timedelta64(1, "s"))

    def _moments(self, moments: pd.Series) -> Floats:
        if moments.dt.tz is None and self._source.time_zone:
            self.zoned = True if moments.notna().any() else self.zoned
            summer, winter = (
                _since_1970(
                    moments.dt.tz_localize(self._source.time_zone, np.full(len(moments), each), nonexistent="NaT")
                )
                for each in (True, False)
            )
            return self._in_row_order(np.minimum(summer, winter), np.maximum(summer, winter))
        if moments.notna().any():
            self.zoned = moments.dt.tz is not None
        return _since_1970(moments)

    def _in_row_order(self, first_s: Floats, second_s: Floats) -> Floats:
        """An hour comes twice when summer time ends. The second starts where the clock steps back."""
        if not (second_s > first_s).any():
            return first_s
        tags = None if self._tags is None else self._tags.to_numpy(zero_copy_only=False)
        seconds, known = first_s.copy(), np.flatnonzero(np.isfinite(first_s))
        for tag, rows in pd.Series(known).groupby(np.zeros(len(known)) if tags is None else tags[known]):
            steps_s = np.diff(first_s[own := rows.to_numpy()])
            own = own[::-1] if (steps_s < 0).sum() > (steps_s > 0).sum() else own
            twice = second_s[own] > first_s[own]
            starts_within = twice[0] and not twice.all() and tag not in self._repeated_hours
            latest_s, is_second = self._repeated_hours.get(tag, (-np.inf, False))
            if starts_within and (np.diff(first_s[own[: twice.argmin()]]) >= 0).all():
                latest_s, is_second = first_s[own[0]], True  # it runs on into winter time with no step back
            is_hourly = np.abs(steps_s).sum() >= _HOUR_S / 2 * len(steps_s)
            for row in own[twice].tolist():
                step_s = first_s[row] - latest_s
                is_second = abs(step_s) < DAY_S and (is_second or step_s < -_LATE_ROW_S or (is_hourly and step_s == 0))
                seconds[row], latest_s = (second_s if is_second else first_s)[row], first_s[row]
            self._repeated_hours[tag] = latest_s, is_second
        return seconds


def _stated_zone(cells: pa.Array) -> str | None:
    """A typed column's zone, or a text's offset from UTC."""
    if pa.types.is_timestamp(cells.type):
        return str(cells.type.tz or "") or None
    first = str(next(iter(cells.drop_null()), "")).strip()
    offset = re.search(r":\d\d(?:\.\d+)? ?([-+][01]\d):?([0-5]\d)?$", first)
    return f"{offset[1]}:{offset[2] or '00'}" if offset else None


def _since_1970(moments: pd.Series) -> Floats:
    return np.asarray((moments - pd.Timestamp(0, tz=moments.dt.tz and "UTC")) / pd.Timedelta(seconds=1))
