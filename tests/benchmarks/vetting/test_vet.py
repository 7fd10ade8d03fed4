import json
import shutil

import pandas as pd
import pytest

from millbench.benchmarks.calibration.folder import calibrate_to_folder
from millbench.benchmarks.vetting.vet import vet
from millbench.records.data_set import DataSet
from millbench.scenarios import Scenario, simulate

SMALL = """
title = "<script>alert(1)</script>"
mill = "hsm1580"
references = []
[data]
training_campaigns = 1
limit_campaigns = 1
test_campaigns = 5
coils_per_campaign = 2
products = 1
faults = ["bearing_drag"]
sample_period_s = 0.4
"""
QUIET = '[[criteria]]\ntrack = "detect"\nmetric = "false_alarm_rate"\nat_most = 0.7\n'
# It never alarms, and notes what it is shown.
SPY = """
import json
import shutil
import numpy as np
from millbench.methods.answers import Detection

def note(kind, line, coil):
    body = coil.signals.iloc[50:80]
    with open({log!r}, "a") as file:
        seen = dict(kind=kind, mill=line.name, product=coil.facts["product"], stay=coil.facts["furnace_time_min"])
        seen |= dict(noise=body["f1_shift_mm"].diff().std())
        seen |= dict(dead=int((coil.signals.filter(regex="^(?!.*_trim_)").nunique() == 1).sum()))
        seen |= dict(channels=len(body.columns), force=body["f1_force_kn"].mean())
        print(json.dumps(seen, default=float), file=file)

class Spy:
    def fit(self, line, training, limits):
        self.line, Spy.seen = line, []
        note("fit", line, training[0])

    def detect(self, coil):
        first_time, Spy.seen = coil.id not in Spy.seen, [*Spy.seen, coil.id]
        if first_time and coil.signals["f7_force_kn"].iloc[-1] < 1000 and coil.signals["time_s"].iloc[-1] > 40:
            note("test", self.line, coil)
        return Detection(np.zeros(len(coil.signals)), np.zeros(len(coil.signals), bool))
"""


@pytest.fixture
def spied(tmp_path):
    def call(criteria, **options):
        (tmp_path / "spy.py").write_text(SPY.format(log=str(tmp_path / "log")))
        (tmp_path / "criteria.toml").write_text(criteria)
        found = vet(tmp_path / "criteria.toml", [f"{tmp_path / 'spy.py'}:Spy"], tmp_path / "out", **options)
        log = pd.read_json(tmp_path / "log", lines=True)
        return found, [each for _, each in log.groupby((log["kind"] == "fit").cumsum())]

    return call


def test_each_condition_changes_the_test_coils_and_only_another_mill_the_training(spied, tmp_path, open_page):
    cause = '[[criteria]]\ntrack = "cause"\nmetric = "top1"\nat_least = 0.9\nconditions = ["nominal"]\n'
    found, logs = spied(SMALL + QUIET + cause)
    learnt, (nominal, noisy, dead, worn, unseen, other) = [log.iloc[0] for log in logs], [log[1:] for log in logs]
    assert all(each.equals(learnt[0]) for each in learnt[:5]) and learnt[5]["mill"] == "hsm2250"
    assert noisy["noise"].mean() == pytest.approx(2 * nominal["noise"].mean(), rel=0.15)
    assert (dead["dead"] == 2).all() and (nominal["dead"] == 0).all()
    assert worn["force"].mean() < 0.98 * nominal["force"].mean()
    assert learnt[0]["product"] in set(nominal["product"]) - set(unseen["product"])
    assert set(other["mill"]) == {"hsm2250"}

    reasons = ["fail: it is no better than chance"] * 6 + ["fail: it gives no such answer"]
    assert [each.reason for each in found.verdicts] == reasons
    assert json.loads((tmp_path / "out" / "vetting.json").read_text())["outcomes"] == {"Spy": "fail"}
    page = (tmp_path / "out" / "vetting.html").read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and "//" not in page
    assert "could have tuned on them" in page and "its main file" in found.provenance["method Spy"]
    assert "every coil is simulated" in open_page(tmp_path / "out" / "vetting.html").inner_text(".banner + p")


def test_own_coils_are_replayed_in_rolling_order_and_the_simulation_keeps_to_their_channels(
    spied, plant, tmp_path, open_page
):
    folder = shutil.copytree(plant, tmp_path / "plant")
    line = DataSet(folder).line
    stages = [s.model_copy(update={"channels": tuple(c for c in s.channels if "torque" not in c)}) for s in line.stages]
    (folder / "line.json").write_text(line.model_copy(update={"stages": tuple(stages)}).model_dump_json())

    criteria = SMALL.replace("bearing_drag", "gap_zero_error") + QUIET + 'conditions = ["own_coils"]'
    found, (added, replay, simulated) = spied(criteria, data=folder)
    assert replay["stay"][1:].tolist() == pytest.approx(DataSet(folder).coils["furnace_time_min"][10:].tolist())
    assert replay.iloc[0].equals(added.iloc[0])
    assert simulated["channels"].iloc[0] == replay["channels"].iloc[0] == 1 + len(line.channels) - 7
    assert (found.verdicts[0].value, found.verdicts[0].test_coils) == (0, 10)
    shown = open_page(tmp_path / "out" / "vetting.html").inner_text("main")
    assert "prescribe they had every simulated feature" in shown and "coils rolled since going live" in shown
    assert "The plant's data: plant, 20 simulated coils of hsm1580" in shown


# This fault shows at its own stand, and hardly elsewhere.
LENIENT = SMALL.replace("bearing_drag", "tension_too_high").replace("test_campaigns = 5", "test_campaigns = 20")
# Two coils are too few to learn what operators do.
LENIENT += 'severities = [1.0]\nrecording = "ideal"\n' + QUIET + 'conditions = ["nominal"]\n'
USELESS = """
import numpy as np
from millbench.methods.answers import Detection, Isolation

class Clock:
    def fit(self, line, training, limits):
        pass

    def detect(self, coil):
        time_s = coil.signals["time_s"].to_numpy()
        return Detection(time_s, time_s % 15 < 2)

    def isolate(self, coil):
        return Isolation(["f7_gap_mm"], [7])

class Crashes(Clock):
    def detect(self, coil):
        raise KeyError("f9_force_kn")
"""


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    scenario = Scenario(mill="hsm1580", product="q345b-3.00x866", campaigns=10, coils=2, sample_period_s=0.4)
    return simulate(scenario, tmp_path_factory.mktemp("vet") / "plant", 3).folder


@pytest.fixture
def vetted(tmp_path):
    def call(criteria, *methods, **options):
        (tmp_path / "useless.py").write_text(USELESS)
        (tmp_path / "criteria.toml").write_text(criteria)
        specs = [name if name.islower() else f"{tmp_path / 'useless.py'}:{name}" for name in methods]
        found = vet(tmp_path / "criteria.toml", specs, tmp_path / "out", **options)
        return found, (tmp_path / "out" / "vetting.html").read_text("utf-8")

    return call


def test_a_method_that_reads_no_sensor_fails_every_criterion_however_lenient(vetted):
    bounds = [("detect", "coils_caught", "at_least = 0"), ("detect", "missed_rate", "at_most = 1")]
    bounds += [("isolate", "stand_hit", "at_least = 0")]
    form = '[[criteria]]\ntrack = "{}"\nmetric = "{}"\n{}\nconditions = ["nominal"]\n'
    found, _ = vetted(LENIENT + "".join(form.format(*each) for each in bounds), "Clock", "zscore")
    reasons = {name: {each.reason for each in found.verdicts if each.method == name} for name in found.methods}
    assert reasons == {"Clock": {"fail: it is no better than chance"}, "zscore": {"pass"}}


def test_a_crash_is_said_first_and_no_alarm_is_made_up_for_it(vetted, plant):
    found, page = vetted(LENIENT.replace('["nominal"]', '["own_coils"]'), "Crashes", data=plant)
    assert found.sentence("Crashes").startswith("Crashes fails: it crashed on 10 coils (raised KeyError).")
    assert page.index("f9_force_kn") < page.index("<table")
    assert "Crashes" not in page.partition("Alarm load")[2].partition("Conditions")[0]


def test_nothing_passes_on_a_mill_that_does_not_fit_the_plant(vetted, plant, tmp_path):
    assert vetted(LENIENT, "zscore", data=plant, mill="hsm1580")[0].outcome("zscore") == "pass"
    wrong = shutil.copytree(plant, tmp_path / "in-tonnes")
    signals = pd.read_parquet(wrong / "signals.parquet")
    signals[[f"f{stand}_force_kn" for stand in range(1, 8)]] /= 9.81
    signals.to_parquet(wrong / "signals.parquet", index=False)
    calibrate_to_folder(wrong, tmp_path / "mill")
    for options in ({"data": wrong, "mill": "hsm1580"}, {"mill": str(tmp_path / "mill/mill.toml")}):
        found, page = vetted(LENIENT, "zscore", **options)
        assert [each.reason for each in found.verdicts] == ["no verdict: the mill did not pass calibration"]
        assert page.index("does not fit the plant") < page.index("<table")
