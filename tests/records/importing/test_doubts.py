"""Nothing is guessed in silence: layouts, labels under other names, impossible values, wordings, clocks and text."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.importing import text_table
from millbench.records.importing.exports import import_exports
from millbench.records.importing.suggestions import suggest

SIGNALS, COILS = '[[source]]\nkind = "signals"\n', '[[source]]\nkind = "coils"\nfiles = "coils.csv"\n'
START = pd.Timestamp("2026-03-17 08:00")
OIL = np.random.default_rng(0).normal(55, 1, 30).round(2).tolist()


def run(**columns):
    return pd.DataFrame({"time": START + pd.to_timedelta(np.arange(30), "s"), "oil": OIL, **columns}).to_csv(
        index=False
    )


def rows(pattern):
    return "".join(pattern.format(at=at, half=at / 2, oil=oil) + "\n" for at, oil in enumerate(OIL))


UNKNOWN = {
    "no header": (rows("2026-03-17 08:00:{at:02},{oil},1{oil}"), "column_2"),
    "no header, in seconds": (rows("{half},{oil},1{oil}"), "column_2"),
    "milliseconds since 1970": ("t_stamp,hpu/oil,hpu/bar\n" + rows("17737344{at:02}000,{oil},1{oil}"), "hpu/oil"),
    "an unknown heading": ("Data e ora;Olio\n" + rows("17.03.2026 08:00:{at:02};{oil}"), "Olio"),
    "a date and a clock": ("Tag;Ora;Olio\n" + rows("17.03.2026;08:00:{at:02};{oil}"), "Olio"),
    "a logger's settings": (
        "Logger\t\nVersion\t2\n\t\nChannels\t2\t\t\nSamples\t30\t30\t\nUnit\tdegC\tbar\t\n***End***\t\t\t\n"
        "X_Value\tOil\tPump\tComment\n" + rows("{half}\t{oil}\t1{oil}"),
        "Oil",
    ),
}


@pytest.mark.parametrize("layout", UNKNOWN)
def test_a_series_that_is_not_understood_gets_a_draft_that_reads_it(imported, drafted, layout):
    content, channel = UNKNOWN[layout]
    result = imported({"a.txt": content}, drafted({"a.txt": content}).replace('unit = "?"', 'unit = "s"'))
    assert result.values(channel) == [OIL]


def test_a_table_without_times_or_ids_is_a_question(imported, drafted):
    files = {"a.csv": "oil,bar\n" + rows("{oil},1{oil}")}
    with pytest.raises(InputError, match=r"kind: .*not '\?'"):
        imported(files, drafted(files))


def test_runs_and_samples(imported, drafted):
    lines = [f"{fault},{each},{at + 1},{OIL[at]}\n" for fault in (0, 3, 4) for each in (1, 2) for at in range(8)]
    files = {"te.csv": "fault,run,sample,level\n" + "".join(lines)}
    mapping = drafted(files).replace('"?", scale = 1', '"min", scale = 3') + 'fault = "label"'
    result = imported(files, mapping.replace("cut =", "sound = [0]\nfault_from_s = 360\ncut ="))
    assert result.values("time_s") == [list(range(0, 1440, 180))] * 6 and result.data.line.channels == ["level"]
    assert result.truth.faults["fault"].tolist() == ["fault_3"] * 2 + ["fault_4"] * 2
    assert result.truth.faults["active_s"][0][0].tolist() == [360, 1260]
    with pytest.raises(InputError, match='cut = "restart"'):
        imported(files, SIGNALS + 'columns.sample = { name = "time", unit = "s" }')


def test_labels_of_samples_become_intervals(imported):
    files = {"a.csv": run(anomaly=np.repeat([0, 1, 0, 1], [10, 5, 12, 3])), "b.csv": run(anomaly=0.0)}
    result = imported(files, SIGNALS + 'columns.anomaly = "label"')
    assert [each.tolist() for each in result.truth.faults["active_s"][0]] == [[10, 14], [27, 29]]
    assert result.truth.coils["fault_count"].tolist() == [1, 0] and list(result.data.coil("a").signals) == [
        "time_s",
        "oil",
    ]


@pytest.mark.parametrize(
    "later", [[0] * 20 + [1] * 10, [0] * 9 + [17] * 21, [False] * 5 + [True] * 25, [None] * 25 + [1] * 5]
)
def test_a_flag_of_any_name_is_no_input_until_the_mapping_says_so(imported, later):
    files = {"a.csv": run(zustand=later[0]), "b.csv": run(zustand=later)}
    result = imported(files)
    assert list(result.data.coil("b").signals) == ["time_s", "oil"] and "Every row" not in str(result.report)
    assert imported(files, SIGNALS + "columns.zustand = { input = true }").data.line.channels == ["oil", "zustand"]


def test_row_numbers_and_verdicts_are_no_inputs(imported):
    assert imported({"a.csv": run(n=np.arange(30) + 4711)}).data.line.channels == ["oil"]
    verdicts = ["OK"] * 20 + ["NG"] * 10
    table = pd.DataFrame({"coil": [f"H{at}" for at in range(30)], "X1": OIL, "label": verdicts, "Nr": np.arange(1, 31)})
    table = table.assign(scrap=np.repeat([0, 1], [20, 10]), verdict=verdicts, whole=np.arange(30) * 7 % 31 + 800)
    result = imported({"coils.csv": table.sample(frac=1, random_state=0).to_csv()}, COILS)
    assert result.data.coils.columns.tolist() == ["campaign", "X1", "whole"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("coil,thickness_mm\nA,3.25\nB,3250\n", "row 3, column 'thickness_mm': 3250 mm is too large.*unit was taken"),
        ("coil,width_mm\nA,-1500\n", "-1500 mm is too small"),
        ("time_s,f1_speed_mps\n0,600\n1,610\n2,620\n", "600 m/s is too large"),
        ('coil,X1,note,label\nA,1,"12 inch,OK\nB,2,x,OK\nC,3,5" crack,NG\nD,4,y,OK\n', "quotation mark in row 2"),
        ('coil,X1,note,label\nA,1,"12 inch,OK\nB,2,5",NG\n', "quotation mark in row 2"),
        ("time,oil\n" + "".join(f"2026-03-17 08:00:0{at // 5},5{at}.5\n" for at in range(20)), "sample_period_s = 0.2"),
        ("coil,X1\nK1,1.5\nK1,2.5\n", 'pieces = "number"'),
        ("coil,X1\nH01,1.5\nH02,2.5\nH03,7.5\nNight shift,99\n", r'skip = \["Night shift"\]'),
    ],
)
def test_what_cannot_be_right_is_refused_with_its_remedy(imported, content, complaint):
    with pytest.raises(InputError, match=complaint):
        imported({"t.csv": content})


def test_a_spike_is_listed_and_a_remark_may_have_two_lines(imported):
    result = imported({"a.csv": run(fdt_c=[880] * 29 + [5000])})
    assert result.unused == ["a.csv,31,31,fdt_c,5000.0,no mill has this value"]
    assert len(imported({"t.csv": 'coil,X1,note,X2\nA,1,"two,\nlines",4\nB,2,x,5\n'}).data.coils) == 2


@pytest.mark.parametrize("totals", ["Итого,3.5,3600,\n", "Toplam:,11,3600,x\nOrtalama (3),3.667,1200,x\n", "합계,,,\n"])
def test_totals_are_told_by_their_cells_in_any_language(imported, totals):
    result = imported({"t.csv": "coil,X1,width_mm,grade\nH1,1,1000,a\nH2,3,1200,b\nH3,7,1400,c\n" + totals})
    assert result.data.coils.index.tolist() == ["H1", "H2", "H3"] and "a total or a remark" in result.unused[0]


def test_a_ledger_that_would_mark_most_coils_is_a_question(imported):
    files = {"coils.csv": "coil,X1\nH1,1.5\nH2,2.5\nH3,3.5\n", "ledger.csv": "coil,causes\nH1,geen\nH2,geen\nH3,koud\n"}
    ledger = COILS + '[[source]]\nkind = "ledger"\nfiles = "ledger.csv"\n'
    with pytest.raises(InputError, match='"geen", "koud" may each name a fault'):
        imported(files, ledger)
    assert imported(files, ledger + 'sound = "geen"').truth.ledger["coil"].tolist() == ["H3"]


def test_two_machines_in_one_file_are_not_taken_for_a_clock_that_was_set_back(imported, drafted):
    files = {"a.csv": run(amps=OIL[::-1], pump="A") + run(amps=OIL, pump="B").partition("\n")[2]}
    with pytest.raises(InputError, match='If it tells coils apart, name it "coil"'):
        imported(files, SIGNALS)
    assert imported(files, drafted(files)).data.coils.index.tolist() == ["A", "B"]


def test_a_ledgers_wordings_are_shown_and_the_user_says(imported, drafted):
    files = {
        "coils.csv": "coil,X1\nH1,1.5\nH2,2.5\nH3,3.5\n",
        "ledger.csv": "coil,symptom,causes\nH1,geen,\nH2,cold head,late bar\nH3,nee,nee\n",
    }
    ledger = COILS + '[[source]]\nkind = "ledger"\nfiles = "ledger.csv"\n'
    with pytest.raises(InputError, match='"geen", "nee" may each name a fault'):
        imported(files, ledger)
    draft = drafted(files)
    assert '"geen", "cold head", "nee", "late bar"' in draft
    with pytest.raises(InputError, match="replace the"):
        imported(files, draft)
    assert imported(files, draft.replace('["?"]', '["geen", "Nee"]')).truth.ledger["coil"].tolist() == ["H2"]


@pytest.mark.parametrize(
    ("pieces", "kept"), [("first", {"K1": 1.5}), ("last", {"K1": 2.5}), ("number", {"K1": 1.5, "K1-2": 2.5})]
)
def test_a_coil_in_pieces(imported, pieces, kept):
    mapping = f'[line]\ncampaign_coils = 1\n{COILS}pieces = "{pieces}"'
    coils = imported({"coils.csv": "coil,X1\nK1,1.5\nK1,2.5\n"}, mapping).data.coils
    assert coils["X1"].to_dict() == kept and coils["campaign"].nunique() == 1


def test_the_same_name_in_two_folders(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "1.csv").write_text(run())
    import_exports([tmp_path / "a", tmp_path / "b"], tmp_path / "out")
    assert DataSet(tmp_path / "out").coils.index.tolist() == ["a/1", "b/1"]


def test_a_tag_that_is_mostly_words_or_only_in_a_later_file_is_kept(imported):
    result = imported({"a.csv": run(bar=["No Data"] * 26 + OIL[:4]), "b.csv": run(bar=OIL, amps=OIL)}, SIGNALS)
    assert result.values("bar")[0][26:] == OIL[:4] and result.values("amps")[1] == OIL
    assert result.unused == ['a.csv,2,27,bar,No Data,"overflow, or not a number"']


@pytest.mark.parametrize("block_characters", [200, 100_000])
@pytest.mark.parametrize("setting", ["", 'time_zone = "Europe/Berlin"'])
@pytest.mark.parametrize("step", ["10min", "1h"])
@pytest.mark.parametrize("written", ["%Y-%m-%d %H:%M:%S", "%d.%m.%Y;%H:%M:%S"])
def test_the_end_of_summer_time(imported, monkeypatch, block_characters, setting, step, written):
    monkeypatch.setattr(text_table, "BLOCK_CHARACTERS", block_characters)
    times = pd.date_range("2026-10-24 22:30", periods=30, freq=step, tz="UTC").tz_convert("Europe/Berlin")
    lines = "".join(f"{time.strftime(written)};{oil}\n" for time, oil in zip(times, OIL, strict=True))
    result = imported({"a.csv": "date;" * (";" in written) + "time;oil\n" + lines}, SIGNALS + setting)
    assert result.values("oil") == [OIL] and set(np.diff(result.values("time_s")[0])) == {pd.Timedelta(step).seconds}


@pytest.mark.parametrize("block_characters", [300, 100_000])
@pytest.mark.parametrize("back_s", [1.3, 3, 20, 3600])
@pytest.mark.parametrize("cut", ["file", "force"])
def test_a_clock_that_is_set_back_keeps_every_row_in_its_place(imported, monkeypatch, block_characters, back_s, cut):
    monkeypatch.setattr(text_table, "BLOCK_CHARACTERS", block_characters)
    time_s = np.arange(32) - back_s * (np.arange(32) >= 14)
    frame = pd.DataFrame(
        {"time": START + pd.to_timedelta(time_s, "s"), "oil": [0, *OIL, 0], "f1_force_kn": [0, *[9000] * 30, 0]}
    )
    result = imported({"a.csv": frame.to_csv(index=False, date_format="%F %T.%f")}, SIGNALS + f'cut = "{cut}"')
    assert result.values("oil")[0][:30] == OIL and result.values("time_s")[0][:30] == list(range(30))
    assert result.data.coils["start"].item() == START + pd.Timedelta(seconds=1)


@pytest.mark.parametrize(
    ("encoding", "headings"),
    [
        ("cp949", ["압연 하중", "출측 온도"]),
        ("cp1251", ["Усилие прокатки", "Температура"]),
        ("cp932", ["圧延荷重", "仕上温度"]),
        ("cp1252", ["Walzkraft Gerüst", "Öl (°C)"]),
    ],
)
def test_headings_keep_their_letters_above_pages_of_numbers(imported, encoding, headings):
    content = ";".join(["time_s", *headings]) + "\n" + "".join(f"{at};{at}.5;1.{at}\n" for at in range(20_000))
    channels = imported({"a.csv": content.encode(encoding)}, SIGNALS).data.line.channels
    assert channels == [heading.removesuffix(" (°C)") for heading in headings]


def test_a_late_accent(imported):
    content = "coil,grade\n" + "".join(f"A{at},plain steel of the usual kind\n" for at in range(40_000)) + "B1,Würfel\n"
    assert imported({"t.csv": content.encode("cp1252")}).data.coils["grade"].iloc[-1] == "würfel"


@pytest.mark.parametrize(
    "heading", ["F3 Top Lubrication Flow", "FDT metal detect", "F1 looper force", "F2 WR Cooling Flow"]
)
def test_a_name_must_explain_every_word(heading):
    assert suggest(heading, "signals") is None and suggest("Profile wedge", "signals") == "wedge_um"


def test_a_draft_goes_by_descriptions_and_values(drafted):
    tags = "tag,text\nT1,F1 Total Rolling Force [kN]\nT2,FDT\nT3,F2 gap [kN]\nT4,ISC1 Flow [m3/h]\n"
    draft = drafted({"a.csv": run(T1=20_000, T2=np.arange(30) % 2, T3=OIL, T4=OIL), "tags.csv": tags})
    offered = [line.partition("  #")[0] for line in draft.splitlines() if line.startswith('"T')]
    assert offered == [
        '"T1" = { name = "f1_force_kn", unit = "kN" }',
        '"T4" = { name = "isc1_flow_m3h", unit = "m3/h" }',
    ]


CELLS = st.sampled_from(["number"] * 6 + ["", "n/a", "*****"])
STEPS = st.sampled_from([1] * 12 + [0, -3, 40])
SPOILED = st.sampled_from([""] * 12 + ["short", "long", "comment", "no time", "empty"])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(STEPS, st.booleans(), CELLS, SPOILED), min_size=12, max_size=60),
    st.sampled_from(["file", "force", "side", "long"]),
    st.sampled_from([150, 100_000]),
)
def test_every_cell_is_in_the_data_set_or_in_the_list(lines, layout, block_characters):
    """Each cell's value is its row's number, so the data set shows which came through."""
    written, time_s = ["time,f1_force_kn,mark" if layout != "long" else "time,tag,mark"], 0
    for row, (step_s, flag, cell, spoiled) in enumerate([(1, True, "number", "")] * 6 + lines, start=2):
        time_s += step_s
        second = "AB"[flag] if layout == "long" else 9000 * (row % 20 < 12)
        line = f"{START + pd.Timedelta(seconds=time_s)},{second},{row + 0.5 if cell == 'number' else cell}"
        changes = {"short": line.rpartition(",")[0], "long": line + ",1", "comment": "# " + line, "empty": ""}
        written.append((changes | {"no time": "soon" + line[19:]}).get(spoiled, line))
    mapping = SIGNALS + {"long": 'columns = { tag = "tag", mark = "value" }'}.get(layout, f'cut = "{layout}"')
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_table, "BLOCK_CHARACTERS", block_characters)
        (folder := Path(scratch, "in")).mkdir()
        if layout == "side":
            (folder / "main.csv").write_text(run())
            mapping = f'{SIGNALS}files = "main.csv"\ncut = "file"\n{SIGNALS}files = "a.csv"'
        (folder / "a.csv").write_text("\n".join(written) + "\n")
        (folder / "m.toml").write_text("format = 1\n" + mapping)
        try:
            report = import_exports([folder], out := Path(scratch, "out"), folder / "m.toml")
        except InputError:
            return
        signals, listed = pd.read_parquet(out / "signals.parquet"), pd.read_csv(out / "import-unused.csv")
    came = {int(value) for value in signals.filter(regex="^(mark|A|B)$").stack()}
    unused = {row for each in listed.itertuples() for row in range(each.first_row, each.last_row + 1)}
    has_cell = {row for row, line in enumerate(written[1:], start=2) if line.count(",") > 1 and line[-1] != ","}
    assert has_cell <= came | unused and not came & unused
    assert ("Every row was used" in str(report)) == (not unused)
