import textwrap

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from millbench.benchmarks.runner import cache
from millbench.records.line import Line, Stage
from millbench.records.truth import COILS_SCHEMA, FAULTS_SCHEMA
from millbench.records.writing import CoilWriter, staged_data_set

SAMPLES, ONSET = 60, 20
LINE = Line(
    format=1,
    name="toy",
    origin="imported",
    sample_period_s=0.5,
    units={},
    stages=(
        Stage(name="a", channels=("u", "v", "w")),
        Stage(name="exit", channels=("quality",)),
    ),
    quality_channel="quality",
    gauges=("quality",),
)


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MILLBENCH_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "code_was_edited", lambda: False)  # saving a file must not fail a running test
    return tmp_path / "cache"


@pytest.fixture
def toy_data(tmp_path):
    """Writes a small data set whose ids, campaigns and order all give its labels away, as a plant's might.

    Each test campaign has two healthy coils, then one where u steps up by 8 and one where v steps up by 2.
    `edit(coils, faults)` may change the truth's rows before they are written.
    """

    def write(name="secret-data", test_campaigns=6, roles=True, edit=lambda coils, faults: None):
        rng = np.random.default_rng(0)
        facts, coils, faults = [], [], []
        time_s = np.arange(SAMPLES) * LINE.sample_period_s
        active_s = [[time_s[ONSET], time_s[-1]]]
        with staged_data_set(tmp_path / name, LINE) as folder, CoilWriter(folder / "signals.parquet") as signals:
            for campaign, role in enumerate(["train", "train", "limits", *["test"] * test_campaigns]):
                for place, channel in enumerate([None, None, "u", "v"] if role == "test" else [None] * 4):
                    coil = f"secret-{campaign}-{place}-{channel or 'healthy'}"
                    values = {name: rng.normal(size=SAMPLES) for name in "uvw"}
                    if channel:
                        values[channel][ONSET:] += {"u": 8, "v": 2}[channel]
                        fault = {"fault": f"step_{channel}", "severity": 1.0, "channels": [channel], "inherited": False}
                        faults.append({"coil": coil, "active_s": active_s, **fault})
                    signals.add(coil, pa.table({"time_s": time_s, **values, "quality": values["u"] + values["w"]}))
                    facts.append(
                        {"coil": coil, "campaign": f"secret-{campaign}", "coils_on_rolls": place, "width_mm": 900}
                    )
                    harm = {"harmed": channel == "u", "harmed_s": active_s if channel == "u" else []}
                    coils.append(
                        {"coil": coil, "role": role if roles else None, "fault_count": int(bool(channel)), **harm}
                    )
            edit(coils, faults)
            pq.write_table(pa.Table.from_pylist(facts), folder / "coils.parquet")
            pq.write_table(pa.Table.from_pylist(coils, COILS_SCHEMA), folder / "truth/coils.parquet")
            pq.write_table(pa.Table.from_pylist(faults, FAULTS_SCHEMA), folder / "truth/faults.parquet")
        return tmp_path / name

    return write


PLAIN_METHOD = """
import os, time
import numpy as np
from millbench.methods.answers import Detection, Isolation

class Plain:
    def fit(self, line, training, limits):
        pass

    def detect(self, coil):
        score = coil.signals["u"].to_numpy()
        return Detection(score, score > 4)

    def isolate(self, coil):
        return Isolation(["u", "w", "v"], [])
"""


@pytest.fixture
def method_file(tmp_path):
    """Writes a user's file with the class `Plain`, which watches u alone, and whatever code is given after it."""

    def write(code="", name="mine.py"):
        (tmp_path / name).write_text(PLAIN_METHOD + textwrap.dedent(code))
        return tmp_path / name

    return write
