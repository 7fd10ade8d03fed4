"""Each command on an input of the usual size and, if it takes one, on ten times as much."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from millbench.benchmarks.speed.importing import write_export
from millbench.benchmarks.speed.processes import cost_of_command
from millbench.benchmarks.speed.rows import TIMES, Budget, Growth, Step
from millbench.benchmarks.speed.starting import compile_simulator

COILS, CAMPAIGNS, EXPORT_MB = 40, 5, 30
_VETTED_COILS, _VETTED_CAMPAIGNS = 100, 25  # fewer do not tell a method from chance
_SCENARIO = (
    'mill = "hsm1580"\nproduct = "q345b-3.00x866"\nsample_period_s = 0.1\ncoils = {coils}\ncampaigns = {count}\n'
)
_DATA = """
[data]
training_campaigns = 2
limit_campaigns = 2
test_campaigns = {count}
coils_per_campaign = {coils}
sample_period_s = 0.2
products = 1
"""
_SUITE = 'mills = ["hsm1580"]\nmethods = ["pls"]\ntracks = ["detect", "isolate"]\n' + _DATA
_CRITERIA = (
    'conditions = ["nominal"]\n[[criteria]]\ntrack = "detect"\nmetric = "false_alarm_rate"\nat_most = 1\n' + _DATA
)
_OWN_METHOD = """
from millbench.methods.answers import Detection


class Hot:
    def fit(self, line, training, limits):
        self.limit_c = max(coil.signals["fet_c"].max() for coil in training)

    def detect(self, coil):
        score = coil.signals["fet_c"].fillna(0).to_numpy()
        return Detection(score, alarm=score > self.limit_c)
"""


def _write_coils(
    name: str, text: str, folder: Path, times: int, coils: int = COILS, campaigns: int = CAMPAIGNS
) -> None:
    (folder / name).write_text(text.format(coils=coils // campaigns, count=campaigns * times), encoding="utf-8")


def _write_export(folder: Path, times: int) -> None:
    write_export(folder / "export", EXPORT_MB * times)


def _write_answers(folder: Path, _: int) -> None:
    """Any scores will do that a coil's cut copy repeats."""
    files = (path for part in ("test", "cut") for path in folder.glob(f"tasks/*/{part}/signals.parquet"))
    samples = pd.concat(pd.read_parquet(path, columns=["coil", "time_s"]) for path in files)
    samples.assign(score=np.sin(samples["time_s"]), alarm=False).to_parquet(folder / "detect.parquet", index=False)


@dataclass(frozen=True)
class _Command:
    line: str
    unit: str
    prepare: Callable[[Path, int], None] | None = None
    size: int = COILS
    needed_memory_growth: int = 1


# In order, since one's output is another's input.
_SIZED = (
    _Command("simulate scenario.toml --out data", "coils", partial(_write_coils, "scenario.toml", _SCENARIO)),
    _Command("calibrate data --out mill", "coils"),
    _Command("validate --data data --out replayed", "coils"),
    _Command("diagnose data --out pages", "coils"),
    _Command("import export --out imported", "MB", _write_export, EXPORT_MB),
    _Command("run suite.toml --out run --jobs 1", "test coils", partial(_write_coils, "suite.toml", _SUITE)),
    _Command("compare run run", "test coils"),
    _Command("leaderboard run --out board", "test coils"),
    _Command("experiment suite.toml --grid pls.n_components=[2,4] --out experiment --jobs 1", "test coils"),
    _Command("export suite.toml --out exported --jobs 1", "test coils"),
    _Command("blind export suite.toml --out tasks --key key --jobs 1", "test coils"),
    # It holds the answers whole.
    _Command("blind score detect.parquet --key key --jobs 1", "test coils", _write_answers, needed_memory_growth=TIMES),
    _Command(
        "vet criteria.toml --method residual --out vet --jobs 1",
        "test coils",
        partial(_write_coils, "criteria.toml", _CRITERIA, coils=_VETTED_COILS, campaigns=_VETTED_CAMPAIGNS),
        _VETTED_COILS,
    ),
)
_UNSIZED = (
    "list faults",
    "list methods",
    "examples --out examples",
    "check own.py:Hot",
    "validate --out validation",
    "roll-stack --mill hsm1580 --stand 7 --width 1200 --out stack",
    "gallery --out gallery",
)


def steps(scratch: Path) -> list[Step]:
    compile_simulator(scratch)
    (scratch / "own.py").write_text(_OWN_METHOD, encoding="utf-8")
    return [
        *(partial(_growth, command, scratch) for command in _SIZED),
        *(partial(_once, line, scratch) for line in _UNSIZED),
    ]


def _growth(command: _Command, scratch: Path) -> list[Growth]:
    costs = []
    for times in (1, TIMES):
        (folder := scratch / str(times)).mkdir(exist_ok=True)
        if command.prepare:
            command.prepare(folder, times)
        costs.append(cost_of_command(command.line, folder))
    small, large = costs
    sizes = f"{command.size:,} and {TIMES * command.size:,} {command.unit}"
    return [Growth(_name(command.line), sizes, small, large, TIMES, command.needed_memory_growth)]


def _once(line: str, scratch: Path) -> list[Budget]:
    cost = cost_of_command(line, scratch)
    return [Budget(_name(line), cost.seconds, cost.peak_mb)]


def _name(line: str) -> str:
    return " ".join(line.split()[: 2 if line.startswith(("blind", "list", "validate --data")) else 1])
