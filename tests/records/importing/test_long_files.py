"""Files with a row for each tag and time."""

import numpy as np
import pandas as pd
import pytest

from millbench.records.errors import InputError
from millbench.records.importing import long_form, spool, tag_readings, text_table

LONG = '[[source]]\nkind = "signals"\n{}\n[source.columns]\ntime = "time"\ntag = "tag"\nvalue = "value"\n'
START = pd.Timestamp("2026-03-17 08:00")


def wide(samples=40):
    values = np.random.default_rng(0).normal([55, 180, 12], 1, (samples, 3)).round(2)
    return pd.DataFrame(values, START + pd.to_timedelta(np.arange(samples), "s"), ["Oil", "Pump", "Amps"])


def long(frame):
    return frame.rename_axis("time").reset_index().melt("time", var_name="tag")


@pytest.fixture(params=["at once", "in small parts"])
def _parts(request, monkeypatch):
    if request.param == "in small parts":
        monkeypatch.setattr(text_table, "BLOCK_CHARACTERS", 300)
        monkeypatch.setattr(spool, "MOST_BYTES_IN_MEMORY", 500)
        monkeypatch.setattr(long_form, "WINDOW_READINGS", 8)
        for module in (long_form, tag_readings):
            monkeypatch.setattr(module, "MARK_EVERY", 2)


ORDERS = {
    "by tag": lambda rows: {"a.csv": rows},
    "by time": lambda rows: {"a.csv": rows.sort_values("time", kind="stable")},
    "newest first": lambda rows: {"a.csv": rows.sort_values("time", kind="stable")[::-1]},
    "a file for each tag": lambda rows: {f"{tag}.csv": own for tag, own in rows.groupby("tag")},
    "staggered": lambda rows: {
        "a.csv": rows.assign(time=rows["time"] + pd.to_timedelta(rows.index // 40 * 300, "ms")).sort_values("time")
    },
}


@pytest.mark.usefixtures("_parts")
@pytest.mark.parametrize("order", ORDERS)
def test_a_long_file_gives_the_table_that_it_was_made_from(imported, order):
    files = {name: rows.to_csv(index=False) for name, rows in ORDERS[order](long(wide())).items()}
    result = imported(files, LONG.format(""))
    (coil,) = result.data.read()
    assert coil.signals[["Oil", "Pump", "Amps"]].to_numpy().tolist() == wide().to_numpy().tolist()
    assert coil.signals["time_s"].tolist() == list(range(40)) and str(result.report).endswith("Every row was used.")


def test_a_tag_is_held_until_its_next_reading_and_a_bad_one_ends_that(imported):
    rows = [(0, "A", 1.5, 192), (0, "B", 7.5, 192), (1, "A", 2.5, 192), (2, "A", 9.5, 0), (3, "A", 4.5, 192)]
    files = {"a.csv": "time [s],tag,value,q\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)}
    with pytest.raises(InputError, match='holds "192", "0"'):
        imported(files, LONG.format("") + 'q = "quality"')
    result = imported(files, LONG.format("good = [192]") + 'q = "quality"')
    assert np.nan_to_num(result.values("A")).tolist() == [[1.5, 2.5, 0, 4.5]] and result.values("B") == [[7.5] * 4]
    assert result.unused == ["a.csv,5,5,value,0,its quality is not good"]
    limited = imported(files, LONG.format("good = [192]\nhold_s = 1") + 'q = "quality"')
    assert np.isnan(limited.values("B")).tolist() == [[False, False, True, True]]


def test_tags_are_mapped_converted_and_cut_as_columns_are(imported):
    frame = wide(60).assign(OS=np.repeat([0, 500, 0, 600, 0], [5, 20, 10, 20, 5]), Id=np.repeat(["H1", "H2"], 30))
    tags = '[source.tags]\nId = "coil"\nAmps = ""\n[source.derived]\nf1_force_kn = { sum = ["OS", "DS"], unit = "tf" }'
    result = imported({"a.csv": long(frame.assign(DS=frame["OS"])).to_csv(index=False)}, LONG.format("") + tags)
    assert result.data.coils.index.tolist() == ["H1", "H2"] and "Amps" not in result.data.line.channels
    assert [own[0] for own in result.values("f1_force_kn")] == pytest.approx([9806.65, 11767.98])


@pytest.mark.parametrize("order", ["by tag", "by time", "staggered"])
def test_a_long_file_is_never_read_as_a_wide_one_and_its_draft_works(imported, drafted, order):
    rows = ORDERS[order](long(wide()))["a.csv"].set_axis(["ts", "point", "reading"], axis=1)
    files = {"a.csv": rows.assign(status="Good").to_csv(index=False)}
    with pytest.raises(InputError, match="a row for each tag and time"):
        imported(files, '[[source]]\nkind = "signals"\ncolumns = { ts = "time" }')
    assert imported(files, drafted(files)).values("Pump") == [wide()["Pump"].tolist()]


def test_historians_layouts_are_drafted_rightly(imported, drafted):
    rows = long(wide())
    stamps = rows["time"].dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    influx = "#group,false,false,true,false,false,true\n#datatype,string,long,dateTime:RFC3339,dateTime,double,string\n"
    influx += "#default,_result,,,,,\n,result,table,_start,_time,_value,_field\n"
    influx += "".join(
        f",,{at // 40},{stamps[0]},{stamps[at]},{row.value},{row.tag}\n" for at, row in enumerate(rows.itertuples())
    )
    ignition = pd.DataFrame(
        {"tagid": rows.index // 40 + 7, "intvalue": None, "floatvalue": rows["value"], "dataintegrity": 192}
    ).assign(t_stamp=rows["time"].astype("int64") // 10**6)
    for content, channel in (
        (influx, "Pump"),
        (ignition.sort_values("t_stamp", kind="stable").to_csv(index=False), "8"),
    ):
        result = imported({"a.csv": content}, drafted({"a.csv": content}).replace('["?"]', "[192]"))
        assert result.values(channel) == [wide()["Pump"].tolist()] and len(result.data.line.channels) == 3


def test_winccs_layout_is_drafted_rightly(imported, drafted):
    rows = ORDERS["by time"](long(wide()))["a.csv"]
    days = (rows["time"] - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    log = {"VarName": rows["tag"], "TimeString": rows["time"].dt.strftime("%d.%m.%Y %X"), "VarValue": rows["value"]}
    content = pd.DataFrame(log | {"Validity": 1, "Time_ms": days * 1e6}).to_csv(index=False, sep=";", decimal=",")
    files = {"a.csv": content + '"$RT_OFF$";"17.03.2026 08:00:39";0;2;46098333784,72\n'}
    result = imported(files, drafted(files).replace('["?"]', "[1]"))
    assert result.data.line.channels == ["Oil", "Pump", "Amps"] and result.values("time_s") == [list(range(40))]


@pytest.mark.parametrize("zone", ["", 'time_zone = "Europe/Berlin"'])
@pytest.mark.parametrize("order", ["by tag", "by time"])
def test_the_end_of_summer_time_mixes_no_readings(imported, zone, order):
    frame = wide().set_axis(pd.date_range("2026-10-24 22:00", periods=40, freq="10min", tz="UTC"))
    rows = ORDERS[order](long(frame))["a.csv"]
    rows = rows.assign(time=rows["time"].dt.tz_convert("Europe/Berlin").dt.tz_localize(None))
    result = imported({"a.csv": rows.to_csv(index=False)}, LONG.format(zone))
    assert result.values("Amps") == [frame["Amps"].tolist()] and set(np.diff(result.values("time_s")[0])) == {600}
