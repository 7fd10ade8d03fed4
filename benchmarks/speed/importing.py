"""Importing a plant's exports in each layout, against pandas merely parsing them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from millbench.benchmarks.speed.rows import Comparison
from millbench.benchmarks.speed.timing import best_times
from millbench.records.channels import CHANNELS
from millbench.records.data_set import DataSet
from millbench.records.importing.exports import import_exports
from millbench.records.importing.ranges import possible_range
from millbench.records.scratch import scratch_folder

# The layout, megabytes, sample period in ms, and whether each bar has its own files.
EXPORTS = (
    ("wide", 100, 20, False),
    ("wide", 30, 200, True),
    ("long", 100, 200, False),
    ("long", 30, 2_000, True),
    ("stations", 100, 20, False),
    ("stations", 30, 100, True),
)
ROLLING_MS, PAUSE_MS, STAND_APART_MS = 70_000, 30_000, 2_000
TONNE_KN = 9.80665
_HEADER_ROWS = 4
_START = np.datetime64("2026-03-12T06:00:00.000000")
_NAMES = list(
    dict.fromkeys(
        name.replace("n_", f"{stand}_", name.startswith(("fn", "iscn"))) for stand in range(1, 8) for name in CHANNELS
    )
)
_STATIONS = {f"F{stand}": [name for name in _NAMES if f"{stand}_" in name[:5]] for stand in range(1, 8)}
_STATIONS["exit"] = [name for name in _NAMES if not name.startswith(("isc", *(f"f{stand}" for stand in range(1, 8))))]


def _bar(period_ms: int) -> pd.DataFrame:
    """One bar and the pause after it. The pause starts the table too, so that the first bite is recorded."""
    levels = [1500 if name[2:] == "_force_kn" else min(possible_range(name, True)[1] / 2, 900) for name in _NAMES]
    values = np.random.default_rng(0).normal(1, 1 / 30, ((ROLLING_MS + PAUSE_MS) // period_ms, len(_NAMES)))
    values[ROLLING_MS // period_ms :] = (values[ROLLING_MS // period_ms :] - 1) / 100
    return pd.DataFrame(np.roll(values, 1, axis=0) * levels, columns=_NAMES)


def _lines(table: pd.DataFrame, separator: str = ",", decimal: str = ".") -> list[str]:
    text: str = table.to_csv(sep=separator, decimal=decimal, float_format="%.6g", header=False, index=False)
    return text.splitlines()


def _write_bars(
    path_of: Callable[[int], Path], head: str, bars: int, times_ms: np.ndarray, lines: list[str], after_time: str
) -> None:
    for bar in range(bars):
        with path_of(bar).open("a", encoding="utf-8") as file:
            file.write("" if file.tell() else head)
            times = np.datetime_as_string(_START + (bar * (ROLLING_MS + PAUSE_MS) + times_ms).astype("m8[ms]"))
            file.writelines(f"{time}{after_time}{line}\n" for time, line in zip(times, lines, strict=True))


def _bars_in(megabytes: float, lines: list[str]) -> int:
    return max(2, round(megabytes * 1e6 / sum(len(line) + 30 for line in lines)))


def write_export(folder: Path, megabytes: float, period_ms: int = 20, file_per_bar: bool = False) -> int:
    """iba's layout, with dates, decimal commas and forces in tonnes. Returns the number of bars."""
    lines = _lines(_bar(period_ms), ";", ",")
    head: tuple[list[str], ...] = (
        ["Time", *(f"[0:{place}]" for place in range(len(_NAMES)))],
        ["time", *_NAMES],
        ["sec", *("tf" if name.endswith("_kn") else "" for name in _NAMES)],
        [],
    )
    folder.mkdir()
    bars, times_ms = _bars_in(megabytes, lines), np.arange(len(lines)) * period_ms
    written = "".join(";".join(row) + "\n" for row in head)
    _write_bars(lambda bar: folder / f"export{bar * file_per_bar:04}.txt", written, bars, times_ms, lines, "+09:00;")
    return bars


def _write_long(folder: Path, megabytes: float, period_ms: int, file_per_bar: bool) -> int:
    readings = _bar(period_ms).stack().reset_index().assign(quality="Good")
    lines, times_ms = _lines(readings.iloc[:, 1:]), readings.iloc[:, 0].to_numpy() * period_ms
    folder.mkdir()
    bars, head = _bars_in(megabytes, lines), "time,tag,value,quality\n"
    _write_bars(lambda bar: folder / f"export{bar * file_per_bar:04}.csv", head, bars, times_ms, lines, "Z,")
    roles = 'columns = { tag = "tag", value = "value", quality = "quality" }'
    (folder / "mapping.toml").write_text(f'format = 1\n[[source]]\nkind = "signals"\n{roles}\n', encoding="utf-8")
    return bars


def _write_stations(folder: Path, megabytes: float, period_ms: int, file_per_bar: bool) -> int:
    """Each records only while it has strip, on a clock of its own."""
    rolling = _bar(period_ms)[1 : ROLLING_MS // period_ms + 1]
    lines = {station: _lines(rolling[names]) for station, names in _STATIONS.items()}
    folder.mkdir()
    bars, mapping = _bars_in(megabytes, [line for part in lines.values() for line in part]), "format = 1\n"
    for number, (station, names) in enumerate(_STATIONS.items()):
        times_ms = np.arange(len(rolling)) * period_ms + number * (STAND_APART_MS + 1)
        path_of = partial(_station_file, folder, station, file_per_bar)
        _write_bars(path_of, ",".join(["time", *names]) + "\n", bars, times_ms, lines[station], ",")
        mapping += f'[[source]]\nkind = "signals"\nfiles = "{"{coil}" if file_per_bar else "*"}_{station}.csv"\n'
    (folder / "mapping.toml").write_text(mapping, encoding="utf-8")
    return bars


def _station_file(folder: Path, station: str, file_per_bar: bool, bar: int) -> Path:
    return folder / f"H{bar * file_per_bar:04}_{station}.csv"


@dataclass(frozen=True)
class _Layout:
    write: Callable[[Path, float, int, bool], int]
    title: str
    peer: str
    parse: Callable[[Path], pd.DataFrame]
    force_kn: float = 1.0  # of the file's unit


_LAYOUTS = {
    "wide": _Layout(
        write_export,
        "iba's layout",
        "pandas.read_csv alone",
        partial(pd.read_csv, sep=";", decimal=",", skiprows=_HEADER_ROWS, names=["time", *_NAMES]),
        TONNE_KN,
    ),
    "long": _Layout(
        _write_long,
        "a row for each tag",
        "pandas.read_csv and pivot",
        lambda path: pd.read_csv(path).pivot(index="time", columns="tag", values="value"),
    ),
    "stations": _Layout(_write_stations, "a file for each station", "pandas.read_csv alone", pd.read_csv),
}


def compare(layout_name: str, megabytes: float, period_ms: int, file_per_bar: bool) -> Comparison:
    """The peer leaves dates as text, cuts no coils and writes nothing."""
    layout = _LAYOUTS[layout_name]
    with scratch_folder() as scratch:
        exports, out = scratch / "exports", scratch / "data"
        bars, mapping = layout.write(exports, megabytes, period_ms, file_per_bar), next(exports.glob("*.toml"), None)
        files = sorted(set(exports.iterdir()) - {mapping})
        peer_s, ours_s = best_times(
            lambda: [layout.parse(file) for file in files], lambda: import_exports([exports], out, mapping), repeats=2
        )
        data = DataSet(out)
        ours = data.coil(data.coils.index[-1]).signals["f7_force_kn"].to_numpy()
        theirs = next(table for table in map(layout.parse, reversed(files)) if "f7_force_kn" in table)
    theirs = theirs["f7_force_kn"].to_numpy() * layout.force_kn
    ours, theirs = ours[ours > 1000], theirs[theirs > 1000][-ROLLING_MS // period_ms :]
    error = np.abs(ours / theirs - 1).max() if len(ours) == len(theirs) else np.inf
    return Comparison(
        work=f"Import {megabytes:,.0f} MB in {f'{len(files)} files' if len(files) > 1 else 'one file'}, {layout.title}",
        peer=layout.peer,
        peer_s=peer_s,
        ours_s=ours_s,
        target_ratio=1.0,
        accuracy=f"{len(data.coils)} of {bars} coils, forces agree to {error:.0e}",
        accurate=len(data.coils) == bars and error < 1e-6,
    )
