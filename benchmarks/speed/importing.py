"""Importing a long iba export, against pandas merely parsing it.

python -m millbench.benchmarks.speed.importing [MEGABYTES]
"""

import sys
import tempfile
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

from millbench.benchmarks.speed.timing import Comparison
from millbench.records.data_set import DataSet
from millbench.records.importing.exports import import_exports
from millbench.records.importing.names import CHANNELS

PERIOD_MS, ROLLING_ROWS, PAUSE_ROWS = 20, 3500, 1500
_HEADER_ROWS = 4
_NAMES = list(
    dict.fromkeys(
        name.replace("n_", f"{stand}_", name.startswith(("fn", "iscn"))) for stand in range(1, 8) for name in CHANNELS
    )
)


def write_export(path: Path, megabytes: float) -> int:
    """Bar after bar, with dates, decimal commas and forces in tonnes. Returns the number of bars."""
    values = np.random.default_rng(0).normal(1500, 50, (ROLLING_ROWS + PAUSE_ROWS, len(_NAMES)))
    values[ROLLING_ROWS:] = (values[ROLLING_ROWS:] - 1500) / 100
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
    with path.open("w", encoding="utf-8") as file:
        file.writelines(";".join(row) + "\n" for row in head)
        for bar in range(bars):
            steps = (bar * len(rows) + np.arange(len(rows))) * np.timedelta64(PERIOD_MS, "ms")
            times = np.datetime_as_string(np.datetime64("2026-03-12T06:00:00.000000") + steps)
            file.writelines(f"{time}+09:00;{row}\n" for time, row in zip(times, rows, strict=True))
    return bars


def compare(megabytes: float = 100.0) -> Comparison:
    """In processor time, so that the disk's speed does not count. The peer leaves dates as text, and writes nothing."""
    with tempfile.TemporaryDirectory() as scratch:
        export, out = Path(scratch, "export.txt"), Path(scratch, "data")
        bars = write_export(export, megabytes)
        start_s = process_time()
        import_exports([export], out)
        ours_s = process_time() - start_s
        if __name__ == "__main__" and sys.platform == "linux":
            import resource

            print(f"Peak memory of the import: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:,.0f} MB")
        start_s = process_time()
        parsed = pd.read_csv(export, sep=";", decimal=",", skiprows=_HEADER_ROWS, names=["time", *_NAMES])
        peer_s = process_time() - start_s
        data = DataSet(out)
        last = data.coil(data.coils.index[-1]).signals["f7_force_kn"].to_numpy()
        expected = parsed["f7_force_kn"].to_numpy()[1 - ROLLING_ROWS - PAUSE_ROWS :][: len(last)] * 9.80665
        return Comparison(
            work=f"Import a {export.stat().st_size / 1e6:,.0f} MB iba export",
            peer="pandas.read_csv alone",
            peer_s=peer_s,
            ours_s=ours_s,
            target_ratio=0.5,
            accuracy=f"{len(data.coils)} of {bars} coils; forces agree to {np.abs(last / expected - 1).max():.0e}",
            accurate=len(data.coils) == bars and np.allclose(last, expected, rtol=1e-6),
        )


if __name__ == "__main__":
    result = compare(float(sys.argv[1]) if len(sys.argv) > 1 else 1000.0)
    print(f"{result.work}: {result.ours_s:.1f} s, and {result.peer} {result.peer_s:.1f} s; {result.accuracy}")
