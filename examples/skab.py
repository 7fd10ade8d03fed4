"""The residual monitor against simple detectors on SKAB, the Skoltech Anomaly Benchmark, which is a real pump rig.

python examples/skab.py FOLDER

FOLDER holds any of its labelled CSV files, in subfolders too. By its protocol, a detector learns from each file's first
400 rows, and the alarms on all other rows are pooled.
"""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from millbench.methods import PCAMonitor, ResidualMonitor

TRAINING_ROWS = 400
DEVELOPMENT = ("valve1_0", "valve1_2", "other_1", "other_9")  # the only files looked at while constants were chosen

Detector = Callable[[pd.DataFrame, pd.DataFrame], Iterable[bool]]


def z_score(limit: float, span: int) -> Detector:
    return lambda X, new: ((new - X.mean()) / X.std()).ewm(span=span).mean().abs().max(axis=1) > limit


DETECTORS: dict[str, Detector] = {
    "Residual": lambda X, new: ResidualMonitor().fit(X).alarms(new),
    "PCA": lambda X, new: PCAMonitor().fit(X).alarms(new),
    "z-score over 4": z_score(4, span=1),
    "z-score over 8": z_score(8, span=1),
    "Smoothed z-score over 3": z_score(3, span=20),
    "Always": lambda X, new: np.ones(len(new), bool),
}


def verdicts(folder: Path, detector: Detector) -> pd.DataFrame:
    """A row for each tested sample, with its file, its label and the alarm."""
    found = []
    for path in sorted(folder.rglob("*.csv")):
        if "anomaly" in (rows := pd.read_csv(path, sep=";", index_col="datetime")):
            X, faulty = rows.drop(columns=["anomaly", "changepoint"]), rows["anomaly"].to_numpy()[TRAINING_ROWS:] > 0
            alarm = list(detector(X[:TRAINING_ROWS], X[TRAINING_ROWS:]))
            name = f"{path.parent.name}_{path.stem}" if path.stem.isdigit() else path.stem
            found.append(pd.DataFrame({"file": name, "faulty": faulty, "alarm": alarm}))
    return pd.concat(found, ignore_index=True)


def figures(rows: pd.DataFrame) -> pd.Series:
    faulty, alarm = rows["faulty"], rows["alarm"]
    f1 = 2 * (faulty & alarm).sum() / (faulty.sum() + alarm.sum())
    return pd.Series({"F1": f1, "false alarms": alarm[~faulty].mean(), "missed": 1 - alarm[faulty].mean()})


def main(folder: Path) -> None:
    found = {name: verdicts(folder, detector) for name, detector in DETECTORS.items()}
    ours = found["Residual"]
    parts = {"development": ours["file"].isin(DEVELOPMENT), "others": ~ours["file"].isin(DEVELOPMENT)}
    for title, chosen in {**parts, "all": ours["file"].notna()}.items():
        if chosen.any():
            table = pd.DataFrame({name: figures(rows[chosen]) for name, rows in found.items()}).T
            print(f"\nFiles: {title}", table.round(3).to_string(), sep="\n")
    print("\nResidual, by file", ours.groupby("file")[["faulty", "alarm"]].apply(figures).round(3), sep="\n")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not any(Path(sys.argv[1]).rglob("*.csv")):
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    main(Path(sys.argv[1]))
