"""Runs of another process, each with a fault in it, from their files to a scorecard."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from millbench.benchmarks.run import run
from millbench.records.errors import InputError
from millbench.records.importing.exports import import_exports

CLOCK = """
import numpy as np
from millbench.methods.answers import Detection

class Clock:
    def fit(self, line, training, limits=()):
        pass

    def detect(self, coil):
        time_s = coil.signals["time_s"].to_numpy()
        return Detection(time_s, time_s > 1e9)
"""


def imported(files, tmp_path, rule='columns.anomaly = "label"'):
    (mapping := tmp_path / "map.toml").write_text(f'format = 1\n[[source]]\nkind = "signals"\n{rule}')
    import_exports([files], tmp_path / "data", mapping)
    return tmp_path / "data"


@pytest.fixture
def runs(tmp_path):
    (folder := tmp_path / "runs").mkdir()
    for number in range(8):
        frame = pd.DataFrame(np.random.default_rng(number).normal(size=(300, 3)), columns=["a", "b", "c"])
        frame.loc[200:, "a"] += 9
        frame.assign(time_s=np.arange(300), anomaly=frame.index >= 200).to_csv(folder / f"{number}.csv", index=False)
    return folder


def test_the_time_before_each_fault_serves_as_healthy_and_a_clock_earns_nothing(runs, tmp_path):
    (tmp_path / "clock.py").write_text(CLOCK)
    methods = ["pca", "pls", f"{tmp_path / 'clock.py'}:Clock"]
    card = run(data=imported(runs, tmp_path), out=tmp_path / "out", tracks=["detect"], methods=methods, cache=False)
    missed = {name: card.scorecard.row("detect", name, "all", "missed_rate").value for name in ("zscore", "Clock")}
    assert missed["zscore"] < 0.02 and missed["Clock"] > 0.95 and not card.scorecard.failures


def test_runs_without_labels_are_refused_with_the_remedy(runs, tmp_path):
    with pytest.raises(InputError, match=r'no coil has a label.*"label"'):
        run(data=imported(runs, tmp_path, ""), out=tmp_path / "out", tracks=["detect"], methods=["pca"], cache=False)


def test_skab(tmp_path):
    if not (folder := Path(os.environ.get("MILLBENCH_REFERENCE_DATA", "none"), "skab")).is_dir():
        pytest.skip("MILLBENCH_REFERENCE_DATA has no skab")
    data = imported(folder, tmp_path, 'columns = { datetime = "time", anomaly = "label" }')
    card = run(data=data, out=tmp_path / "out", tracks=["detect"], methods=["pca"], cache=False).scorecard
    assert card.row("detect", "oracle", "all", "missed_rate").value == 0 and not card.failures
