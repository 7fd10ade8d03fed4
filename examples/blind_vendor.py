"""A vendor's side of a blind test, which needs nothing from millbench.

python examples/blind_vendor.py TASKS detect.csv
"""

import sys
from pathlib import Path

import pandas as pd


def scores(coils):
    """How restless the forces are, from each sample and the nine before it."""
    signals = pd.read_parquet(coils / "signals.parquet")
    forces = signals.filter(like="_force_kn").groupby(signals["coil"]).ffill().fillna(0)  # recorders have gaps
    steps = forces.groupby(signals["coil"]).diff().abs()
    restless = steps.groupby(signals["coil"]).rolling(10).median().droplevel(0).max(axis=1).fillna(0)
    return signals[["coil", "time_s"]].assign(score=restless)


def main(tasks, answers):
    tables = []
    for mill in sorted(Path(tasks).glob("detect*")):
        limit = scores(mill / "limits")["score"].quantile(0.99)
        tables += [table.assign(alarm=table["score"] > limit) for table in map(scores, (mill / "test", mill / "cut"))]
    pd.concat(tables).to_csv(answers, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
