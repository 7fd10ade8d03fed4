import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from millbench.cli.app import app

WORKFLOW = Path(__file__).parents[2] / "examples/ci/millbench.yml"
SUITE = """
mills = ["hsm1580"]
methods = ["mine.py:Mine"]
tracks = ["isolate"]
[data]
training_campaigns = 1
limit_campaigns = 1
test_campaigns = 8
coils_per_campaign = 2
faults = ["temperature_dip"]
sample_period_s = 0.4
products = 1
"""
METHOD = """
from millbench.methods.answers import Isolation

class Mine:
    def fit(self, line, training, limits):
        self.channels = ["{}"]

    def isolate(self, coil):
        return Isolation(self.channels, [])
"""


def test_actionlint_finds_nothing():
    if not shutil.which("actionlint"):
        pytest.skip("needs actionlint on the PATH")
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_it_installs_the_pinned_libraries_and_first_torch_for_the_processor():
    torch, rest = (line for line in WORKFLOW.read_text().splitlines() if "pip install" in line)
    assert torch.endswith("/whl/cpu torch") and rest.endswith("requirements.txt")
    assert all("--constraint constraints.txt" in line for line in (torch, rest))


def test_its_actions_run_on_node_24():
    first_on_node_24 = {"checkout": 5, "setup-python": 6, "cache": 5, "upload-artifact": 6}
    first_on_node_24 |= {"upload-pages-artifact": 5, "deploy-pages": 5}
    used = dict(re.findall(r"uses: actions/(\S+)@v(\d+)", WORKFLOW.read_text()))
    assert len(used) == WORKFLOW.read_text().count("uses:")
    assert not [name for name, major in used.items() if int(major) < first_on_node_24[name]]


def test_its_commands_pass_the_same_method_and_block_a_broken_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MILLBENCH_CACHE_DIR", str(tmp_path / "cache"))
    run, compare = map(shlex.split, re.findall(r"run: millbench (.*)", WORKFLOW.read_text()))
    run += ["--jobs", "1"]
    Path("suite.toml").write_text(SUITE)
    Path("mine.py").write_text(METHOD.format("fet_c"))
    assert CliRunner().invoke(app, run).exit_code == 0
    Path("baseline").mkdir()
    for name in ("scorecard.json", "cases.parquet"):
        shutil.copy(Path("millbench-out", name), "baseline")
    assert CliRunner().invoke(app, compare).exit_code == 0

    Path("mine.py").write_text(METHOD.format("f1_speed_mps"))
    assert CliRunner().invoke(app, run).exit_code == 0  # into the folder that compare has written to
    blocked = CliRunner().invoke(app, compare)
    assert blocked.exit_code == 1 and "got worse: temperature_dip" in blocked.stdout
    assert all(Path(path).exists() for path in re.findall(r"millbench-out/[\w.]+", WORKFLOW.read_text()))
