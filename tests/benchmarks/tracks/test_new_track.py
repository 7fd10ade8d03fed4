"""One new folder makes a track that every command knows."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
TRACK = """
from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.tracks.track import AnswerForm, Family, Track

def score(cases, answers):
    hits = [float(said == truth) for truth, said in answers]
    return [{"right": hit, "lead": 2 * hit - 1} for hit in hits]

METRICS = Metric("right", "right", "hits", proof="lead"), Metric("lead", "lead", "correlation", chance=0.0)
FORM = AnswerForm((), {}, {"faulty": "flag"}, lambda rows, coil: bool(rows["faulty"].iloc[0]), "", whole_coils=True)
SORT = Track(
    "sort", METRICS, lambda case: True, lambda method, coil, line: method.sort(coil), lambda case, truth: truth, score,
    FORM, budget_s=7.0, fit=None, baselines=(),
)
FAMILY = Family(__name__, "data", (SORT,))
"""
DATA = """
from functools import partial
from millbench.benchmarks.tracks.evaluation_set import TrackData, write_eval_set
from millbench.benchmarks.tracks.split import split
from millbench.benchmarks.tracks.track import Case

def prepare(data, suite, seed):
    roles = split(data, seed)
    questions = [
        (Case(coil.id, "k", place % 5, len(coil.signals), "any"), coil, coil.id in roles.labels)
        for place, coil in enumerate(data.read(roles.coils["test"]))
    ]
    write = partial(write_eval_set, training_data=(data.line,), questions=questions)
    return TrackData(data, roles.summary(), {("sort",): write})
"""
USE = """
import json, pandas as pd, millbench
from pathlib import Path
from millbench.benchmarks.speed.scaling import shares
from millbench.benchmarks.vetting.criteria import Criterion

class Sorter:
    def sort(self, coil):
        return bool(coil.signals[["u", "v"]].mean().max() > 0.7)

done = millbench.run(out="out", data=DATA, tracks="sort", methods=Sorter)
[folder] = millbench.blind_export("quick", "tasks", "key", tracks=["sort"], data=DATA)
answers = [(coil.id, Sorter().sort(coil)) for coil in millbench.DataSet(folder / "test").read()]
pd.DataFrame(answers, columns=["coil", "faulty"]).to_csv("sort.csv", index=False)
blind = millbench.blind_score("sort.csv", "key", "blind")
print(json.dumps([
    done.scorecard.row("sort", "Sorter", "all", "right").value,
    blind.scorecard.row("sort", "vendor", "all", "right").value,
    millbench.compare("out", "out").gates[0].verdict,
    Criterion(track="sort", metric="right", at_least=0.9).rule,
    shares(Path("out/timings.json"))[-1].most_s,
]))
"""


def test_it_is_run_reported_compared_set_blind_and_timed(toy_data, tmp_path):
    package = tmp_path / "site" / "millbench"
    shutil.copytree(ROOT / "api", package)
    shutil.copytree(ROOT / "benchmarks", package / "benchmarks")
    for name in ("methods", "records", "scenarios", "simulator"):
        (package / name).symlink_to(ROOT / name)
    (folder := package / "benchmarks/tracks/sorting").mkdir()
    (folder / "__init__.py").write_text(TRACK)
    (folder / "data.py").write_text(DATA)
    done = subprocess.run(
        [sys.executable, "-c", f"DATA = {str(toy_data())!r}\n{USE}"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(package.parent)},
        capture_output=True,
        text=True,
    )
    assert not done.returncode, done.stderr
    assert json.loads(done.stdout) == [1, 1, "unchanged", "sort: right ≥ 0.9", 7]
    assert 'id="sort"' in (tmp_path / "out/report.html").read_text("utf-8")
