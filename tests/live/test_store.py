import os
import sqlite3
import threading
from contextlib import closing
from dataclasses import replace
from functools import partial
from math import inf

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from millbench import DataSet, InputError, Truth
from millbench.benchmarks.runner.sources import given_source
from millbench.live.events import CoilEnd, CoilStart
from millbench.live.sources.replay import Replay
from millbench.live.store import database, tables
from millbench.live.store import store as store_module
from millbench.live.store.coil_table import CoilTable
from millbench.live.store.store import Store


def opened(folder, recorded, **options):
    return Store(folder, recorded.line, "one source", {}, **options)


@pytest.fixture(scope="module")
def coils(recorded, tmp_path_factory):
    replay = Replay(recorded.folder, float("inf"))
    with opened(tmp_path_factory.mktemp("unused"), recorded) as store:
        replay.open(store)
        events = [each for each in replay.events(threading.Event()) if isinstance(each, CoilStart | CoilEnd)]
    return list(zip(events[::2], events[1::2], strict=True))


def test_it_is_a_data_set_after_every_coil(recorded, coils, tmp_path):
    keys = set()
    with opened(tmp_path, recorded) as store:
        for count, pair in enumerate(coils, start=1):
            store.add(*pair)
            assert list(DataSet(tmp_path).coils.index) == list(recorded.coils.index[:count])
            keys.add(given_source(tmp_path).key)
    for ours, theirs in zip(DataSet(tmp_path).read(), recorded.read(), strict=True):
        assert ours.signals.equals(theirs.signals) and ours.facts.items() > theirs.facts.items()
    faulty = recorded.coils.index[1]
    assert Truth(tmp_path).twin(faulty).equals(Truth(recorded.folder).twin(faulty)) and len(keys) == 3
    assert Truth(tmp_path).faults["coil"].tolist() == [faulty]
    assert len(pd.read_parquet(tmp_path / "signals.parquet")) == len(
        pd.read_parquet(recorded.folder / "signals.parquet")
    )


@pytest.mark.parametrize("bound", ["bytes", "coils"])
def test_the_oldest_coils_go_at_its_bound_and_their_ledger_entries_stay(recorded, coils, tmp_path, monkeypatch, bound):
    ids = list(recorded.coils.index)
    monkeypatch.setattr(store_module, "MOST_CASES", 0)
    with opened(tmp_path, recorded) as store:
        store.add(*coils[0])
        first_gb = store.usage()["gb"]
        store.add(*coils[1])
        store.enter(ids[0], "edge_wave", ["bending_error"])
        assert Truth(tmp_path).ledger["causes"].tolist() == [["bending_error"]]
        if bound == "bytes":
            store.most_gb = store.usage()["gb"] + first_gb / 2
        else:
            monkeypatch.setattr(store_module, "MOST_COILS", 2)
        store.add(*coils[2])
        assert [row["coil"] for row in store.coils()] == ids[1:] and len(store.ledger()) == 1
        assert sum(path.stat().st_size for path in tmp_path.rglob("0*.parquet")) / 1e9 == store.usage()["gb"]
    assert list(DataSet(tmp_path).coils.index) == list(Truth(tmp_path).coils.index) == ids[1:]
    assert Truth(tmp_path).ledger.empty


@pytest.mark.parametrize("taught", ["reference", "case"])
def test_a_coil_that_teaches_the_diagnosis_outlives_the_bound_until_it_is_released(recorded, coils, tmp_path, taught):
    ids = list(recorded.coils.index)
    with opened(tmp_path, recorded, most_gb=1e-9) as store:
        store.add(*coils[0])
        store.keep(ids[0]) if taught == "reference" else store.enter(ids[0], "", ["roll_wear"])
    with opened(tmp_path, recorded) as store:
        for pair in coils[1:]:
            store.add(*pair)
        assert store.taught() == {ids[0]: () if taught == "reference" else ("roll_wear",)}
        assert [coil.id for coil in DataSet(tmp_path).read()] == [ids[0], ids[2]]
        store.keep(ids[0], False) if taught == "reference" else store.withdraw(ids[0])
        store.add(*coils[1])
        assert [coil.id for coil in DataSet(tmp_path).read()] == [ids[1]]


def test_a_coil_is_never_both_a_reference_and_a_case(recorded, coils, tmp_path, monkeypatch):
    monkeypatch.setattr(store_module, "MOST_KEPT", 1)
    with opened(tmp_path, recorded) as store:
        first, second = (store.add(*pair)["coil"] for pair in coils[:2])
        assert store.keep(first)["kept"] is True
        with pytest.raises(InputError, match="Release one"):
            store.keep(second)
        store.enter(first, "", ["roll_wear"])
        assert store.taught() == {first: ("roll_wear",)} and not store.coil(first)["kept"]
        with pytest.raises(InputError, match="faulty, so it is no reference"):
            store.keep(first)


def test_an_entry_remembers_what_the_diagnosis_said_before_it_learnt_the_answer(recorded, coils, tmp_path):
    with opened(tmp_path, recorded) as store:
        coil = store.add(*coils[0])["coil"]
        for said in ("cold_head", "roll_wear"):
            store.amend(coil, {"summary": {"cause": said}})
            assert store.enter(coil, "", ["roll_wear"], "a note", "Li")["suggested"] == "cold_head"


def test_it_takes_starts_in_two_time_zones(recorded, coils, tmp_path):
    starts = [pd.Timestamp("2026-03-01 08:00", tz=zone) for zone in ("UTC", "Asia/Shanghai")]
    with opened(tmp_path, recorded) as store:
        for moment, (start, end) in zip(starts, coils, strict=False):
            facts = end.tables["coils.parquet"].append_column("start", pa.array([moment]))
            store.add(start, replace(end, tables={**end.tables, "coils.parquet": facts}))
    assert DataSet(tmp_path).coils["start"].tolist() == starts


def test_the_table_of_coils_follows_each_change_as_a_fresh_one_would(recorded, coils, tmp_path):
    with opened(tmp_path, recorded) as store:
        ids = list(recorded.coils.index)
        steps = [
            *(partial(store.add, *pair) for pair in coils[:2]),
            partial(store.conclude, ids[1], True, np.ones((1, 3))),
            partial(store.enter, ids[1], "", ["roll_wear"]),
            partial(setattr, store, "most_gb", 1e-9),
            partial(store.add, *coils[2]),
        ]
        for step in steps:
            step()
            pd.testing.assert_frame_equal(store.table.latest(), CoilTable(store.database).latest(), check_like=True)
        assert store.table.latest()[["coil", "cause"]].to_numpy().tolist() == [[ids[1], "roll wear"], [ids[2], ""]]


def test_scores_outlast_a_restart_with_their_peak_and_go_with_their_coil(recorded, coils, tmp_path):
    coil, scores = coils[0][0].coil, np.column_stack([np.arange(4000) / 50, np.ones(4000), np.zeros(4000)])
    scores[1234, 1:] = 9, 1
    with opened(tmp_path, recorded) as store:
        assert store.conclude(coil, True, scores) is None
        store.add(*coils[0])
        assert store.conclude(coil, True, scores)["peak_score"] == 9
    with opened(tmp_path, recorded) as store:
        assert len(store.scores(coil)) < 600 and scores[1234].tolist() in store.scores(coil).tolist()
        store.most_gb = 1e-9
        store.add(*coils[1])
        assert store.scores(coil).shape == (0, 3)


def test_a_store_of_the_first_format_opens_whole(recorded, coils, tmp_path):
    with closing(sqlite3.connect(tmp_path / "live.sqlite")) as old:
        old.executescript(f"{database._FIRST_FORMAT} PRAGMA user_version = 1;")
        old.executescript("""INSERT INTO ledger VALUES ('A', 'edge_wave', '["roll_wear"]', 5.0)""")
        alert = "(?, 'A', 1, 2, 'fet_c', 'fet_c', NULL, '[]', '', 3, 'low', 'A', 1, NULL, 9, 'Ann', NULL, 'alarm', ?)"
        old.executemany(
            f"INSERT INTO alerts VALUES {alert}", [(1, None), (2, 1)]
        )  # the second was merged, and unlisted
        old.commit()
    with opened(tmp_path, recorded) as store:
        (kept,) = store.database.rows("SELECT * FROM alerts")
        assert kept.items() >= {"id": 1, "channel": "fet_c", "acknowledged_s": 9, "effects": []}.items()
        store.add(*coils[0])
        assert store.entry("A").items() >= {"causes": ["roll_wear"], "entered_s": 5.0, "note": ""}.items()


def test_a_coil_that_a_crash_left_half_written_is_cleared(recorded, coils, tmp_path):
    def crash(*_):
        raise SystemExit

    with opened(tmp_path, recorded) as store:
        store.add(*coils[0])
        store.database.save_state = crash
        with pytest.raises(SystemExit):
            store.add(*coils[1])
    with opened(tmp_path, recorded) as store:
        assert len(store.coils()) == len(DataSet(tmp_path).coils) == len(Truth(tmp_path).coils) == 1
        assert Truth(tmp_path).faults.empty and len(list(tmp_path.rglob("000000002-*"))) == 0
        store.add(*coils[1])
    assert len(list(DataSet(tmp_path).read())) == 2


def test_a_restart_keeps_the_bound_that_was_last_given(recorded, tmp_path):
    for given, expected in ((None, 10), (500.0, 500), (None, 500), (inf, inf), (None, inf), (1.0, 1)):
        with opened(tmp_path, recorded, most_gb=given) as store:
            assert store.most_gb == expected


def test_an_old_database_does_not_cost_the_coils_that_came_after_it(recorded, coils, tmp_path):
    with opened(tmp_path, recorded) as store:
        store.add(*coils[0])
    old = (tmp_path / "live.sqlite").read_bytes()
    with opened(tmp_path, recorded) as store:
        for pair in coils[1:]:
            store.add(*pair)
    (tmp_path / "live.sqlite").write_bytes(old)
    with pytest.raises(InputError, match="does not list"):
        opened(tmp_path, recorded)
    assert len(list(DataSet(tmp_path).read())) == 3


def test_a_listed_coil_does_not_show_by_its_size_that_it_has_a_twin(recorded, coils, tmp_path):
    with opened(tmp_path, recorded) as store:
        coil = (added := store.add(*coils[1]))["coil"]
        for row in (added, store.conclude(coil, True, np.ones((1, 3))), store.coil(coil), *store.coils()):
            assert set(row) == {
                "number",
                "coil",
                "start_s",
                "end_s",
                "order",
                "alarm",
                "peak_score",
                "diagnosis",
                "kept",
            }


def test_it_takes_no_folder_that_is_not_its_own(recorded, tmp_path):
    with pytest.raises(InputError, match="no live line wrote"):
        opened(recorded.folder, recorded)
    with opened(tmp_path, recorded), pytest.raises(InputError, match="in use by another"):
        opened(tmp_path, recorded)
    with pytest.raises(InputError, match="another source"):
        Store(tmp_path, recorded.line, "another", {})
    sqlite3.connect(tmp_path / "live.sqlite").execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(InputError, match="Upgrade"):
        opened(tmp_path, recorded)


def test_a_file_is_synced_before_its_rename_and_its_folders_after(tmp_path, monkeypatch):
    path, synced = tmp_path / "truth/twins/part", []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append((os.fstat(descriptor).st_ino, path.exists())))
    tables.write_whole(tmp_path, path, b"rows")
    assert synced == [(each.stat().st_ino, each != path) for each in (path, *path.parents[:3])]
