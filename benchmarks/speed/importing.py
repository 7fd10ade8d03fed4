"""Importing iba exports, against pandas merely parsing them."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from millbench.benchmarks.speed.rows import Comparison
from millbench.benchmarks.speed.timing import best_times
from millbench.records.data_set import DataSet
from millbench.records.importing.exports import import_exports
from millbench.records.importing.names import CHANNELS

EXPORTS = ((100, 20, False), (30, 200, True))  # megabytes, sample period in ms, and whether each bar has its own file
ROLLING_MS, PAUSE_MS = 70_000, 30_000
_HEADER_ROWS = 4
_NAMES = list(
    dict.fromkeys(
        name.replace("n_", f"{stand}_", name.startswith(("fn", "iscn"))) for stand in range(1, 8) for name in CHANNELS
    )
)


def write_export(folder: Path, megabytes: float, period_ms: int = 20, file_per_bar: bool = False) -> int:
    """Bar after bar, with dates, decimal commas and forces in tonnes. Returns the number of bars."""
    values = np.random.default_rng(0).normal(1500, 50, ((ROLLING_MS + PAUSE_MS) // period_ms, len(_NAMES)))
    values[ROLLING_MS // period_ms :] = (values[ROLLING_MS // period_ms :] - 1500) / 100
    values = np.roll(values, 1, axis=0)  # so that the first bite is recorded
    rows = (
        pd.DataFrame(values).to_csv(sep=";", decimal=",", float_format="%.6g", header=False, index=False).splitlines()
    )
    bars = max(2, round(megabytes * 1e6 / sum(len(row) + 34 for row in rows)))
    units = ("tf" if name.endswith("_kn") else "" for name in _NAMES)
    head: tuple[list[str], ...] = (
        ["Time", *(f"[0:{place}]" for place in range(len(_NAMES)))],
        ["time", *_NAMES],
        ["sec", *units],
        [],
    )
    folder.mkdir()
    for bar in range(bars):
        with (folder / f"export{bar * file_per_bar:04}.txt").open("a", encoding="utf-8") as file:
            if not file.tell():
                file.writelines(";".join(row) + "\n" for row in head)
            steps = (bar * len(rows) + np.arange(len(rows))) * np.timedelta64(period_ms, "ms")
            times = np.datetime_as_string(np.datetime64("2026-03-12T06:00:00.000000") + steps)
            file.writelines(f"{time}+09:00;{row}\n" for time, row in zip(times, rows, strict=True))
    return bars


def compare(megabytes: float, period_ms: int, file_per_bar: bool) -> Comparison:
    """The peer leaves dates as text, cuts no coils and writes nothing, so the target is twice its time."""
    with tempfile.TemporaryDirectory(prefix="millbench-") as scratch:
        exports, out = Path(scratch, "exports"), Path(scratch, "data")
        bars, files = write_export(exports, megabytes, period_ms, file_per_bar), sorted(exports.iterdir())
        peer_s, ours_s = best_times(
            lambda: [_parsed(file) for file in files], lambda: import_exports([exports], out), repeats=2
        )
        data = DataSet(out)
        last = data.coil(data.coils.index[-1]).signals["f7_force_kn"].to_numpy()
        last_bite = 1 - (ROLLING_MS + PAUSE_MS) // period_ms
        expected = _parsed(files[-1])["f7_force_kn"].to_numpy()[last_bite:][: len(last)] * 9.80665
    return Comparison(
        work=f"Import {megabytes:,.0f} MB in {f'{bars} files' if file_per_bar else 'one file'}",
        peer="pandas.read_csv alone",
        peer_s=peer_s,
        ours_s=ours_s,
        target_ratio=0.5,
        accuracy=f"{len(data.coils)} of {bars} coils, forces agree to {np.abs(last / expected - 1).max():.0e}",
        accurate=len(data.coils) == bars and np.allclose(last, expected, rtol=1e-6),
    )


def _parsed(export: Path) -> pd.DataFrame:
    return pd.read_csv(export, sep=";", decimal=",", skiprows=_HEADER_ROWS, names=["time", *_NAMES])
