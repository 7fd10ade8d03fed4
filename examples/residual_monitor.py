"""The residual monitor on synthetic processes: its false alarms, what it catches, how it recovers, and its speed.

python examples/residual_monitor.py [REPEATS]
"""

import sys
from dataclasses import dataclass
from time import perf_counter

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from millbench.methods import PCAMonitor, ResidualMonitor

FIRST_SEED = 2000  # the monitor's constants were chosen on lower ones
ONSET, FAULT_ROWS = 100, 200


@dataclass(frozen=True)
class Process:
    """Three first-order autoregressive factors, seen through noisy columns that may have an offset in each group."""

    n_columns: int = 10
    persistence: float = 0.9
    offsets: float = 0.0
    tail_freedom: float = 1000.0  # of Student's t

    def draw(self, seed: int, rng: np.random.Generator, n_groups: int, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
        mixing = np.random.default_rng(seed).normal(size=(3, self.n_columns))
        shocks = rng.standard_t(self.tail_freedom, (n_groups, 500 + n_rows, 3))
        factors = lfilter([np.sqrt(1 - self.persistence**2)], [1, -self.persistence], shocks, axis=1)[:, 500:]
        rows = factors @ mixing + 0.5 * rng.standard_t(self.tail_freedom, (n_groups, n_rows, self.n_columns))
        rows += self.offsets * rng.normal(size=(n_groups, 1, self.n_columns))
        return rows.reshape(-1, self.n_columns), np.repeat(np.arange(n_groups), n_rows)


HEALTHY = {  # process, groups, rows in each
    "5,000 rows": (Process(), 1, 5000),
    "500 rows": (Process(), 1, 500),
    "100 rows": (Process(), 1, 100),
    "30 rows": (Process(), 1, 30),
    "40 rows, 60 columns": (Process(n_columns=60), 1, 40),
    "500 independent rows": (Process(persistence=0), 1, 500),
    "500 rows, persistence 0.99": (Process(persistence=0.99), 1, 500),
    "1,000 rows, heavy tails": (Process(tail_freedom=4), 1, 1000),
    "100 groups of 8, offsets": (Process(offsets=1), 100, 8),
    "30 groups of 50, offsets": (Process(offsets=1), 30, 50),
    "8 groups of 200, offsets": (Process(offsets=1), 8, 200),
    "3 groups of 300, offsets": (Process(offsets=1), 3, 300),
}


def false_alarms(seeds: range) -> pd.DataFrame:
    rates = pd.DataFrame(np.nan, index=list(HEALTHY), columns=list(seeds))
    for label, (process, n_groups, n_rows) in HEALTHY.items():
        for seed in seeds:
            rng = np.random.default_rng([seed, 1])
            X, groups = process.draw(seed, rng, n_groups, n_rows)
            length = n_rows if n_groups > 1 else 1000
            new = process.draw(seed, rng, 6000 // length, length)
            rates.loc[label, seed] = 100 * ResidualMonitor().fit(X, groups=groups).alarms(*new).mean()
    return rates.agg(["mean", "median", "max"], axis=1)


def faults(healthy: np.ndarray, column: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """The same rows with each fault from ONSET on, for FAULT_ROWS rows. The columns' own noise is 0.5."""
    during = slice(ONSET, ONSET + FAULT_ROWS)
    added = {
        "bias 0.5": 0.5,
        "bias 5": 5.0,
        "drift to 2": np.linspace(0, 2, FAULT_ROWS),
        "noise 0.7": 0.7 * rng.normal(size=FAULT_ROWS),
        "stuck": healthy[ONSET, column] - healthy[during, column],
    }
    runs = {name: healthy.copy() for name in added}
    for name, change in added.items():
        runs[name][during, column] += change
    return runs


def detection(process: Process, n_groups: int, n_rows: int, seeds: range) -> pd.DataFrame:
    monitors = {
        "Residual": ResidualMonitor(),
        "Residual, lags=0": ResidualMonitor(lags=0),
        "Residual, scales=(4,)": ResidualMonitor(scales=(4,)),
        "Residual, scales=()": ResidualMonitor(scales=()),
        "Residual, baseline_rows=0": ResidualMonitor(baseline_rows=0),
        "PCA 3": PCAMonitor(3),
        "PCA 3, smoothing 0.1": PCAMonitor(3, smoothing=0.1),
    }
    records = []
    for seed in seeds:
        rng, column = np.random.default_rng([seed, 2]), seed % process.n_columns
        X, groups = process.draw(seed, rng, n_groups, n_rows)
        healthy = process.draw(seed, rng, 30, ONSET + FAULT_ROWS)
        runs = faults(process.draw(seed, rng, 1, 700)[0], column, rng)
        for label, monitor in monitors.items():
            threshold = np.quantile(monitor.fit(X, groups=groups).anomaly_score(*healthy), 0.99)
            over = {name: monitor.anomaly_score(run)[ONSET:] > threshold for name, run in runs.items()}
            blamed = [monitor.contributions(run)[ONSET:][:FAULT_ROWS].mean(axis=0).argmax() for run in runs.values()]
            records.append(
                {"monitor": label}
                | {name: 100 * np.mean(~each[:FAULT_ROWS]) for name, each in over.items()}
                | {"column named": 100 * np.mean(np.equal(blamed, column))}
                | {"rows to recover": np.argmin([*over["bias 5"][FAULT_ROWS:], False])}
            )
    return pd.DataFrame(records).groupby("monitor", sort=False).mean()


def speed(n_rows: int, n_columns: int) -> str:
    X, _ = Process(n_columns).draw(FIRST_SEED, np.random.default_rng(0), 1, n_rows)
    start = perf_counter()
    monitor = ResidualMonitor().fit(X)
    fitted = perf_counter()
    monitor.anomaly_score(X)
    scored = perf_counter()
    stream = monitor.stream()
    for row in X[:500]:
        stream.update(row)
    return (
        f"{n_rows} x {n_columns}: fit {fitted - start:.1f} s, {1e6 * (scored - fitted) / n_rows:.0f} us a row in "
        f"batch, {1e3 * (perf_counter() - scored) / 500:.2f} ms a row streamed"
    )


def main(repeats: int) -> None:
    seeds = range(FIRST_SEED, FIRST_SEED + repeats)
    print("Percent of new healthy rows that alarm, over the fits", false_alarms(seeds).round(2).to_string(), sep="\n")
    for title, *setting in [
        ("1,000 rows", Process(20), 1, 1000),
        ("30 groups of 300, offsets", Process(20, offsets=1), 30, 300),
    ]:
        print(
            f"\nPercent missed at 1 % false alarms: {title}", detection(*setting, seeds).round().to_string(), sep="\n"
        )
    print("", speed(500, 52), speed(500 * repeats, 120), sep="\n")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 40)
