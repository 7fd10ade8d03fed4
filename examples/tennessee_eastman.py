"""The residual monitor against PCA, PLS, kernel PLS and total PLS on the Tennessee Eastman files.

python examples/tennessee_eastman.py FOLDER

FOLDER holds the Braatz group's d00.dat and d00_te.dat, and any of d01_te.dat to d21_te.dat. Each rival gets the
number of components, and the smoothing, with which it misses least on these very faults.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from millbench import InputError
from millbench.methods import KPLSMonitor, PCAMonitor, PLSMonitor, ResidualMonitor, TPLSMonitor

COLUMNS = {33: [*range(22), *range(41, 52)], 52: list(range(52))}
QUALITY = 34  # XMEAS 35
ONSET = 160
UNDETECTABLE = 9
DEVELOPMENT = (1, 5, 14, 20)  # the only faults that were looked at while the residual monitor's settings were chosen
RIVALS = {"PCA": PCAMonitor, "PLS": PLSMonitor, "KPLS": KPLSMonitor, "TPLS": TPLSMonitor}
SMOOTHINGS = (0.05, 0.1, 0.2, 0.4)


def missed(score: Callable[[np.ndarray], np.ndarray], runs: dict[int, np.ndarray]) -> pd.Series:
    """Percent of faulty rows not above the healthy test run's 99th percentile, by fault and on average."""
    threshold = np.quantile(score(runs[0]), 0.99)
    rates = pd.Series({fault: 100 * np.mean(score(run)[ONSET:] <= threshold) for fault, run in runs.items() if fault})
    counted = rates.drop(UNDETECTABLE, errors="ignore")
    seen = counted.index.isin(DEVELOPMENT)
    means = {"development": counted[seen].mean(), "held out": counted[~seen].mean(), "all": counted.mean()}
    return pd.concat([rates, pd.Series(means)])


def rivals(X: np.ndarray, y: np.ndarray, runs: dict[int, np.ndarray]) -> Iterator[tuple[str, pd.Series]]:
    for smoothings in ((None,), SMOOTHINGS):
        for name, rival in RIVALS.items():
            tried = {}
            for smoothing in smoothings:
                for n_components in range(1, X.shape[1] + 1):
                    try:
                        monitor = rival(n_components, smoothing=smoothing).fit(X, y)
                    except InputError:  # more components than the data support
                        break
                    label = f"{name} {n_components}" + (f", smoothing {smoothing}" if smoothing else "")
                    tried[label] = missed(monitor.anomaly_score, runs)
            yield min(tried.items(), key=lambda each: each[1]["all"])


def score_without(monitor: ResidualMonitor, kind: str, rows: np.ndarray) -> np.ndarray:
    return monitor.ratios(rows)[:, [kind not in name for name in monitor.limits_]].max(axis=1)


def residual_monitors(X: np.ndarray, y: np.ndarray, runs: dict[int, np.ndarray]) -> Iterator[tuple[str, pd.Series]]:
    monitors = {
        "Residual": ResidualMonitor().fit(X),
        "Residual, with y": ResidualMonitor().fit(X, y),
        "Residual, lags=0": ResidualMonitor(lags=0).fit(X),
        "Residual, scales=()": ResidualMonitor(scales=()).fit(X),
        "Residual, scales=(4,)": ResidualMonitor(scales=(4,)).fit(X),
    }
    for label, monitor in monitors.items():
        own_false_alarms = pd.Series({"own false alarms": 100 * monitor.alarms(runs[0]).mean()})
        yield label, pd.concat([missed(monitor.anomaly_score, runs), own_false_alarms])
    for kind in ("level", "noise", "stuck", "joint"):
        yield f"Residual, no {kind}", missed(partial(score_without, monitors["Residual"], kind), runs)


def load(folder: Path, columns: list[int]) -> tuple[np.ndarray, np.ndarray, dict[int, np.ndarray]]:
    training = np.loadtxt(folder / "d00.dat").T
    runs = {int(path.name[1:3]): np.loadtxt(path)[:, columns] for path in sorted(folder.glob("d[0-9][0-9]_te.dat"))}
    return training[:, columns], training[:, QUALITY], runs


def main(folder: Path) -> None:
    for count, columns in COLUMNS.items():
        plant = load(folder, columns)
        table = pd.concat(dict([*residual_monitors(*plant), *rivals(*plant)]), axis=1).T
        print(f"\nPercent missed with {count} columns. The means leave fault {UNDETECTABLE} out.")
        print(table.to_string(float_format="{:.2f}".format, na_rep=""), flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2 or not all(Path(sys.argv[1], name).is_file() for name in ("d00.dat", "d00_te.dat")):
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    main(Path(sys.argv[1]))
