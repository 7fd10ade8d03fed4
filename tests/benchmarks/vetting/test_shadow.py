import json
from datetime import date
from hashlib import sha256

import numpy as np
import pandas as pd
import pytest

from millbench import DataSet, InputError, Scenario, Truth, simulate, vet_alarm_log
from millbench.benchmarks.vetting.alarm_log import LogFormat, read_alarm_log

CRITERIA = """
[[criteria]]
track = "detect"
metric = "detection_rate"
at_least = 0.5
[[criteria]]
track = "detect"
metric = "false_alarm_rate"
at_most = 0.3
[[criteria]]
track = "isolate"
metric = "top1"
at_least = 0.5
"""
FIRST = pd.Timestamp("2026-03-29 00:30", tz="UTC")  # Berlin's clocks are put forward half an hour later


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    fault = {"name": "bending_error", "stand": 7, "start_s": 20.0, "coils": [2]}
    scenario = Scenario(mill="hsm1580", coils=3, campaigns=8, sample_period_s=0.5, keep_twins=False, faults=[fault])
    data = simulate(scenario, tmp_path_factory.mktemp("plant"))
    starts = FIRST + pd.to_timedelta(150 * np.arange(len(data.coils)), "s")
    data.coils.assign(start=starts).reset_index().to_parquet(data.folder / "coils.parquet")
    return DataSet(data.folder)


@pytest.fixture(scope="module")
def alarms(plant):
    """Each fault from 2 s after its onset, and three blips of one sample on the first coil."""
    faults = Truth(plant.folder).faults
    rows = [(each.coil, "f7_bending_kn", 22.0, each.active_s[0][1] + 0.01) for each in faults.itertuples()]
    rows += [(plant.coils.index[0], "<b>looper</b>", at, at + 0.2) for at in (5.1, 10.0, 15.0)]
    return pd.DataFrame(rows, columns=["coil", "tag", "start", "end"])


def stamped(alarms, plant):
    starts = plant.coils["start"][alarms["coil"]].reset_index(drop=True)
    return alarms.assign(**{name: starts + pd.to_timedelta(alarms[name], "s") for name in ("start", "end")})


def as_german_events(alarms, plant, path):
    events = stamped(alarms, plant).melt("tag", ["start", "end"], "state", "time").sort_values("time", ascending=False)
    local = events["time"].dt.tz_convert("Europe/Berlin").dt.strftime("%d.%m.%Y %H:%M:%S,%f")
    table = {"Zeit": local, "Meldung": events["tag"], "Zustand": events["state"].map({"start": "KOMMT", "end": "GEHT"})}
    pd.DataFrame(table).to_csv(path, sep=";", index=False, encoding="utf-16")
    keys = (
        'time = "Zeit"\ntag = "Meldung"\nstate = "Zustand"\non = ["kommt"]\noff = ["geht"]\ntime_zone = "Europe/Berlin"'
    )
    return f"[alarm_log]\n{keys}\n"


def by_coil(alarms, plant, path):
    alarms.rename(columns={"start": "start_s", "end": "End_s"}).to_csv(path, index=False)


def by_stamp(alarms, plant, path):
    stamped(alarms, plant).drop(columns="coil").to_csv(path, index=False)


def vetted(tmp_path, plant, keys=None):
    (tmp_path / "criteria.toml").write_text((keys or "") + CRITERIA)
    return vet_alarm_log(tmp_path / "criteria.toml", tmp_path / "log.csv", plant.folder, tmp_path / "out")


@pytest.mark.parametrize("write", [by_coil, by_stamp, as_german_events])
def test_a_log_is_scored_sample_by_sample_in_any_form(write, alarms, plant, tmp_path):
    found = vetted(tmp_path, plant, write(alarms, plant, tmp_path / "log.csv"))
    faults = Truth(plant.folder).faults
    active = np.array([(each[0][1] - 20) // 0.5 + 1 for each in faults["active_s"]])
    healthy = sum(len(coil.signals) for coil in plant.read() if coil.id not in set(faults["coil"]))
    assert [each.value for each in found.verdicts] == pytest.approx([np.mean(1 - 4 / active), 3 / healthy, 1], abs=1e-6)
    load = json.loads((tmp_path / "out/vetting.json").read_text())["conduct"]["log log.csv"]["shadow_run"]["load"]
    assert (load["alarms"], load["chattering"], load["by_period"][:2]) == (11, 1, [4, 2])
    page = (tmp_path / "out/vetting.html").read_text()
    assert "ISA-18.2" in page and "&lt;b&gt;looper" in page and "Every fault here is simulated" not in page


def test_the_page_says_when_and_on_which_data(alarms, plant, tmp_path, open_page):
    by_coil(alarms, plant, tmp_path / "log.csv")
    days = {date.today()}
    vetted(tmp_path, plant)
    days.add(date.today())
    page = open_page(tmp_path / "out/vetting.html")
    opening = page.inner_text(".banner + p")
    assert any(f"Vetted on {day}" in opening for day in days)
    assert f"{plant.folder.name}, 24 simulated coils of hsm1580" in opening and "rolled from 2026-03-29" in opening
    assert sha256((plant.folder / "signals.parquet").read_bytes()).hexdigest() in page.inner_text("main")
    assert "a flood starts" in page.inner_text(".chart") and page.locator("main b").count() == 0


def test_a_log_that_is_always_on_passes_nothing(plant, tmp_path):
    (tmp_path / "log.csv").write_text("time,state\n2026-03-27T00:00:00Z,on\n2026-03-27T00:00:01Z,ack\n")
    found = vetted(tmp_path, plant)
    assert "pass" not in {each.outcome for each in found.verdicts}
    assert found.conduct["log log.csv"]["shadow_run"].load.stale == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("raised,cleared\n1,2", "needs the columns start and end"),
        ("start,end\n1,2", "have no date"),
        ("coil,start,end\nK9,1,2", "the coil 'K9'"),
        ("start,end\n2026-03-29 00:31:00,2026-03-29 00:32:00", "Set time_zone"),
        ("start,end\n2026-03-29 00:31:00Z,2026-03-29 00:30:00Z", "row 2: the alarm ends before"),
        ("start,end\n2025-03-29 00:31:00Z,2025-03-29 00:32:00Z", "Check both clocks"),
        ("time,state\n2026-03-29 00:31:00Z,on\n2026-03-29 00:32:00Z,maybe", "row 3: the state 'maybe'"),
        ("time,state\n2026-03-29 00:31:00Z,on\n2026-03-29 00:32:00Z,off\nsoon,on", "not a time"),
        ("time,state\n01/02/2026 10:00:00,on", r"under \[alarm_log\]"),
    ],
)
def test_a_doubtful_log_is_refused(text, message, plant, tmp_path):
    (tmp_path / "log.csv").write_text(text + "\n")
    with pytest.raises(InputError, match=message):
        vetted(tmp_path, plant)


def test_states_may_be_numbers_and_may_be_repeated(tmp_path):
    (path := tmp_path / "log.csv").write_text("coil,time_s,state\nA,1,0\nA,2,1\nA,3,1\nB,3,1\nA,4,0\n")
    found, _ = read_alarm_log(path, LogFormat())
    assert found.to_numpy().tolist() == [["alarm", "A", 2, 4], ["alarm", "B", 3, np.inf]]
