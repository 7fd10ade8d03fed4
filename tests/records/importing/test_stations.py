"""A file for each station, on its own clock, and channels that the mapping derives."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.importing.exports import import_exports, write_draft
from millbench.records.importing.mapping import read_mapping

START = pd.Timestamp("2026-03-12 08:00")
EXAMPLES = Path(__file__).parents[3] / "examples" / "real-coils"
# When each station sees the head, for how long, and how many readings it takes.
STATIONS = {
    "rdt_c": (-40, 10, 50),
    "f1_force_kn": (0, 40, 100),
    "f2_force_kn": (8, 39, 300),
    "thickness_mm": (9, 39, 200),
}
LEVELS = {"rdt_c": 1000, "f1_force_kn": 20_000, "f2_force_kn": 9000, "thickness_mm": 3}


def station(channel, bite_s, coil):
    """Each reading tells its coil, and its share of the bar's length."""
    head_s, lasts_s, count = STATIONS[channel]
    share = np.linspace(0, 1, count)
    time = START + pd.to_timedelta((bite_s + head_s + share * lasts_s).round(3), "s")
    return pd.DataFrame({"time": time, channel: LEVELS[channel] * (1 + (coil + share) / 10)})


def sources(pattern):
    return "".join(f'[[source]]\nkind = "signals"\nfiles = "{pattern.format(name)}"\n' for name in STATIONS)


def saved(layout, pitch_s):
    tables = {(name, coil): station(name, coil * pitch_s, coil) for name in STATIONS for coil in range(3)}
    if layout == "a file for each coil":
        files = {f"H{coil}_{name}.csv": table.to_csv(index=False) for (name, coil), table in tables.items()}
        return files, sources("{{coil}}_{}.csv")
    files = {f"{name}.csv": pd.concat(tables[name, coil] for coil in range(3)).to_csv(index=False) for name in STATIONS}
    return files, "[line]\nsample_period_s = 0.1\n" + sources("{}.csv")


@pytest.mark.parametrize("pitch_s", [47, 200])
@pytest.mark.parametrize("layout", ["a file for each coil", "one file"])
def test_every_station_is_imported_whole_and_the_rougher_follows_the_steel(imported, layout, pitch_s):
    result = imported(*saved(layout, pitch_s))
    assert str(result.report).endswith("Every row was used.") and len(result.data.coils) == 3
    for number, coil in enumerate(result.data.read()):
        signals = coil.signals.set_index("time_s")
        for channel, (head_s, lasts_s, _) in STATIONS.items():
            head_s, lasts_s = (0, 40) if channel == "rdt_c" else (head_s, lasts_s)
            seen = signals[channel][signals[channel] != 0]
            assert seen.unique() == pytest.approx(station(channel, 0, number)[channel].to_numpy(), rel=1e-6)
            assert (seen.index[0], seen.index[-1]) == pytest.approx((head_s, head_s + lasts_s), abs=0.14)
            share = (seen / LEVELS[channel] - 1) * 10 - number
            assert share.to_numpy() == pytest.approx((seen.index - head_s) / lasts_s, abs=0.025)


def test_the_first_stands_own_clock_runs_on_until_the_last_station_is_empty(imported):
    files, mapping = saved("one file", 200)
    result = imported(files, mapping.partition("0.1\n")[2])
    assert [own[-1] for own in result.values("time_s")] == pytest.approx([48] * 3, abs=0.5)
    assert "a later reading came before the next sample" in str(result.report)


def test_stands_that_never_pause_are_joined_without_their_neighbours(imported):
    time_s = np.arange(0, 200, 0.5)

    def stand(name, delay_s):
        bars = sum(
            (9000 + bar) * ((time_s >= at) & (time_s < at + 30))
            for bar, at in enumerate(np.arange(3) * 38 + 5 + delay_s)
        )
        return pd.DataFrame(
            {"time": START + pd.to_timedelta(time_s, "s"), f"{name}_force_kn": bars, f"{name}_gap_mm": 9}
        )

    files = {"f1.csv": stand("f1", 0).to_csv(index=False), "f7.csv": stand("f7", 12).to_csv(index=False)}
    result = imported(files, "".join(f'[[source]]\nkind = "signals"\nfiles = "{name}"\n' for name in files))
    for name in ("f1_force_kn", "f7_force_kn"):
        assert [[each for each in own if each] for own in result.values(name)] == [
            [9000 + bar] * 60 for bar in range(3)
        ]
    assert not np.isnan(np.concatenate(result.values("f1_gap_mm"))).any()


def test_an_entry_pyrometer_in_a_wide_file_follows_the_steel(imported):
    time_s = np.arange(0, 100, 0.5)
    fet_c = np.where((time_s >= 10) & (time_s < 50), 1000 + time_s - 10, 0)
    frame = pd.DataFrame({"time_s": time_s, "f1_force_kn": 9000 * ((time_s >= 25) & (time_s < 65)), "fet_c": fet_c})
    (values,) = imported({"pda.csv": frame.to_csv(index=False)}).values("fet_c")
    assert values[:80] == pytest.approx(1000 + np.arange(80) / 2) and not any(values[80:])


def test_a_missing_station_is_left_empty_and_a_stray_one_is_listed(imported):
    files, mapping = saved("a file for each coil", 200)
    files["H9_thickness_mm.csv"] = files.pop("H0_thickness_mm.csv")
    result = imported(files, mapping)
    assert [np.isnan(own).all() for own in result.values("thickness_mm")] == [True, False, False]
    assert result.unused == ["H9_thickness_mm.csv,2,201,,,it belongs to no coil"]


def test_a_bar_that_waits_under_a_station_is_still_one_bar(imported):
    files, mapping = saved("a file for each coil", 200)
    waiting = station("rdt_c", 0, 0)
    waiting.loc[:24, "time"] -= pd.Timedelta(seconds=30)
    result = imported(files | {"H0_rdt_c.csv": waiting.to_csv(index=False)}, mapping)
    assert len(set(result.values("rdt_c")[0]) - {0}) == 50 and not result.unused


def test_the_draft_finds_the_coil_in_the_names(imported, drafted):
    files, _ = saved("a file for each coil", 200)
    assert imported(files, drafted(files)).data.coils.index.tolist() == ["H0", "H1", "H2"]


DERIVED = "coil,time_s,A,B,ok_a,ok_b,Sel,Dev\nH1,0,10,20,1,1,1,-50\nH1,1,11,23,0,1,2,0\nH1,2,12,26,0,0,3,75\n"


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ('sum = ["A", "B"]', [30, 34, 38]),
        ('mean = ["A", "B"]', [15, 17, 19]),
        ('difference = ["A", "B"]', [-10, -12, -14]),
        ('first = ["A", "B"], valid = ["ok_a", "ok_b"]', [10, 23, np.nan]),
        ('choice = { 1 = "A", 2 = "B" }, by = "Sel"', [10, 23, np.nan]),
        ('mean = ["A", "B"], valid = "ok_b"', [15, 17, np.nan]),
        ('first = ["A", "B"], within = [11000, 30000]', [20, 11, 12]),
    ],
)
def test_the_forms_of_a_derived_channel(imported, rule, expected):
    mapping = f'[[source]]\nkind = "signals"\nunlisted = "leave"\nderived.stroke_um = {{ {rule}, unit = "mm" }}'
    result = imported({"a.csv": DERIVED}, mapping)
    assert result.values("stroke_um") == [pytest.approx(np.array(expected) * 1000, nan_ok=True)]


def test_a_deviation_is_added_to_the_order(imported):
    files = {"a.csv": DERIVED, "coils.csv": "coil,thickness_mm\nH1,3.5\n"}
    signals = (
        '[[source]]\nkind = "signals"\nfiles = "a.csv"\n[source.columns]\nDev = { name = "thickness_mm", unit = "um"'
    )
    coils = ' }\n[[source]]\nkind = "coils"\nfiles = "coils.csv"'
    result = imported(files, signals + ', plus = "thickness_mm", valid = "ok_b"' + coils)
    assert result.values("thickness_mm") == [pytest.approx([3.45, 3.5, np.nan], nan_ok=True)]
    with pytest.raises(InputError, match='add plus = "thickness_mm"'):
        imported(files, signals + coils)
    with pytest.raises(InputError, match="which nothing gives"):
        imported(files, signals + ', plus = "thickness_mm" }')


@pytest.mark.parametrize("rule", ['sum = ["A"], mean = ["B"]', 'choice = { 1 = "A" }', 'eval = "A + B"', 'sum = ["Z"]'])
def test_a_wrong_form_is_refused(imported, rule):
    with pytest.raises(InputError, match=r"just one of|unknown key|has no column 'Z'"):
        imported({"a.csv": DERIVED}, f'[[source]]\nkind = "signals"\nderived.x = {{ {rule} }}')


@pytest.fixture
def real_coils():
    if not (folder := Path(os.environ.get("MILLBENCH_REFERENCE_DATA", "none"), "real-coils")).is_dir():
        pytest.skip("MILLBENCH_REFERENCE_DATA has no real-coils")
    return folder


@pytest.mark.parametrize("line", ["1580", "2250"])
def test_the_real_coils_come_in_whole(real_coils, tmp_path, line):
    report = import_exports([real_coils / line], tmp_path, EXAMPLES / f"{line}.toml")
    assert not [reason for reason in report.unused if reason.startswith("rows")]
    for coil in DataSet(tmp_path).read():
        signals = coil.signals
        for stand in range(1, 8):
            recorded = pd.read_csv(real_coils / line / f"{coil.id}_F{stand}.csv").filter(like="TLRLFCFBK").iloc[:, 0]
            assert set(signals[f"f{stand}_force_kn"]) - {0} == set(recorded.astype(np.float32))
        body = signals[signals["time_s"].between(20, 55)]
        assert body["thickness_mm"].mean() == pytest.approx(coil.facts["thickness_mm"], abs=0.02)
        assert body["rdt_c"].mean() > body["fet_c"].mean() > body["fdt_c"].mean() > 850
        # Mass flow: what enters F2 leaves F7.
        flows = body["f2_entry_thickness_mm"] * body["f1_speed_mps"], body["thickness_mm"] * body["f7_speed_mps"]
        assert flows[0].mean() == pytest.approx(flows[1].mean(), rel=0.08)


@pytest.mark.parametrize("described", [False, True])
@pytest.mark.parametrize("line", ["1580", "2250"])
def test_a_draft_of_the_real_tags_offers_nothing_wrong(real_coils, tmp_path, line, described):
    paths = [real_coils / line, *[real_coils / "tags.csv"] * described]
    draft, known = read_mapping(write_draft(paths, tmp_path)), read_mapping(EXAMPLES / f"{line}.toml")
    right = {(key, rule.name) for source in known.source for key, rule in source.columns.items()}
    signals = [source for source in draft.source if source.kind == "signals"]
    offered = {(key, rule.name) for source in signals for key, rule in source.columns.items() if key != "time"}
    alike = {(key, name) for key, name in offered if key.endswith(("_WBFCFBK", "F7XFLT"))}
    assert offered - right - alike == set() and (len(offered) > 5) == described
    assert {source.files for source in signals} == {source.files for source in known.source[1:]}
