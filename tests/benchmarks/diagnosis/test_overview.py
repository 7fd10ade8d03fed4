import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from millbench import InputError, Scenario, diagnose_all, simulate
from millbench.benchmarks.diagnosis import pages
from millbench.benchmarks.diagnosis.overview import rows, trends
from millbench.benchmarks.diagnosis.overview.figures import coil_figures
from millbench.cli import main
from millbench.records.coil import Coil


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    fault = {"name": "bending_error", "stand": 7, "start_s": 20.0, "coils": [23]}
    scenario = Scenario(mill="hsm1580", product="q345b-3.00x866", coils=24, sample_period_s=0.5, faults=[fault])
    return simulate(scenario, tmp_path_factory.mktemp("overview"))


def table_of(*coils):
    return rows.table_of([rows.coil_row(str(number), *each) for number, each in enumerate(coils)], range(len(coils)))


@pytest.mark.parametrize(
    ("words", "starts"), [("6, 14, 22", ["06:00", "14:00", "22:00"]), ("19:30 7:30", ["07:30", "19:30"])]
)
def test_each_coil_is_in_the_shift_that_began_last_by_the_plants_clock(words, starts):
    zone, first = ZoneInfo("Europe/Berlin"), datetime(2026, 3, 28, tzinfo=UTC)  # the clocks go forward next day
    moments = [first + timedelta(minutes=30 * step) for step in range(150)]
    table = table_of(*(({"clock_s": each.timestamp(), "is_utc": True}, None) for each in moments))
    found = rows.in_plant_time(table, rows.shift_starts_h(words), zone)
    for moment, (_, row) in zip(moments, found.iterrows(), strict=True):
        began = clock = moment.astimezone(zone).replace(tzinfo=None)
        while f"{began:%H:%M}" not in starts:
            began -= timedelta(minutes=30)
        assert (row["start"], row["shift_start"], row["shift"][:5]) == (clock, began, f"{began:%H:%M}")


@pytest.mark.parametrize("words", ["", "6, 25", "early", "7:75", "6.5"])
def test_shifts_that_are_no_times_are_refused(words):
    with pytest.raises(InputError, match="when the shifts start"):
        rows.shift_starts_h(words)


@pytest.mark.parametrize("zone", ["Asia/Shanghai", None])
def test_a_start_with_the_plants_zone_or_with_none_stays_as_it_reads(data, zone):
    coil = data.coil(data.coils.index[0])
    figures = coil_figures(data.line, Coil("a", {"start": pd.Timestamp("2026-03-01 23:10", tz=zone)}, coil.signals))
    row = rows.in_plant_time(table_of((figures, None)), [6.0], ZoneInfo("America/Chicago")).iloc[0]
    assert row["start"] == pd.Timestamp("2026-03-01 23:10")


def test_without_a_zone_the_clock_is_the_machines(monkeypatch):
    table = table_of(({"clock_s": datetime(2026, 7, 1, tzinfo=UTC).timestamp(), "is_utc": True}, None))
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        start = rows.in_plant_time(table, [6.0])["start"].iloc[0]
    time.tzset()
    assert start == pd.Timestamp("2026-07-01 09:00")


def test_figures_are_the_bodys_means_less_their_targets(data):
    signals = pd.DataFrame({"f1_force_kn": [0] * 4 + [11_000.0] * 8, "thickness_mm": [0] * 6 + [3.02] * 4 + [9] * 2})
    figures = coil_figures(data.line, Coil("a", {"thickness_mm": 3.0, "f1_setup_force_kn": 10_000}, signals))
    assert figures == {"thickness_error_um": 20.0, "f1_force_error_pct": 10.0, "ordered_mm": 3.0}


def test_peoples_word_goes_first_and_coils_without_a_verdict_do_not_count():
    fault, bad = ({"verdict": each, "cause": "a", "channel": "f2_gap_mm"} for each in ("fault", "out of tolerance"))
    cleared, two = {"symptom": "", "causes": []}, {"symptom": "", "causes": ["b", "c"], "suggested": "a"}
    table = table_of(
        *(({}, fault), ({}, fault, two), ({}, fault, cleared), ({}, bad, cleared)),
        *(({}, {"verdict": "sound"}, two), ({}, {"verdict": "no verdict"}), ({}, None), ({}, None, None, True)),
    )
    assert table["is_abnormal"].tolist() == [True, True, False, True, True, False, False, True]
    assert trends.headline(table.iloc[:1]).endswith("Most frequent: a, on 1 coil.")
    causes = ["a", "b", "c", "F2 gap (cause not named)", "b", "c", "not diagnosed yet"]
    assert trends.cause_counts(table).to_dict() == Counter(causes)
    assert trends.headline(table) == "Abnormal: 5 of 6 coils (83.3 %). No verdict: 2 coils."


def test_all_coils_are_diagnosed_and_none_against_itself(data, tmp_path, monkeypatch):
    diagnose, judged = pages.Diagnoser.diagnose, []

    def spy(diagnoser, coil):
        judged.append(coil.id)
        assert coil.id not in diagnoser.coils
        return diagnose(diagnoser, coil)

    monkeypatch.setattr(pages.Diagnoser, "diagnose", spy)
    monkeypatch.setattr(pages, "_FOLDS", 2)
    table = diagnose_all(data.folder, tmp_path).table
    assert sorted(judged) == sorted(data.coils.index) and table["coil"].tolist() == data.coils.index.tolist()
    assert table.loc[23, ["verdict", "place"]].tolist() == ["out of tolerance", "F7"]
    written = {f"diagnosis-{coil}.html" for coil in table.loc[table["is_abnormal"], "coil"]}
    assert {path.name for path in tmp_path.iterdir()} == {"overview.html", *written} and len(written) < 12


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--coil", "a"], "Leave out --all"),
        (["--time-zone", "Asia/Shangai"], "Asia/Shanghai"),
        (["--save", "fit.bin"], "no one fit"),
        ([], "not overwritten"),
    ],
)
def test_bad_options_are_refused_before_any_work(data, tmp_path, capsys, monkeypatch, options, words):
    if not options:
        (tmp_path / "overview.html").write_text("mine")
    monkeypatch.setattr("sys.argv", ["millbench", "diagnose", str(data.folder), "--all", f"--out={tmp_path}", *options])
    with pytest.raises(SystemExit) as ended:
        main()
    assert ended.value.code == 2 and words in " ".join(capsys.readouterr().err.split())
