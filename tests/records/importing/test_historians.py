"""Exports of historians and loggers, taken through their drafts as a user would."""

import numpy as np
import pandas as pd
import pytest

from millbench.records.errors import InputError

SIGNALS = '[[source]]\nkind = "signals"\n'
TIMES = pd.date_range("2026-03-14 08:00", periods=40, freq="1s")
NOISE = np.random.default_rng(0).normal(size=40).round(2)
SERIES = {"oil": (50.125 + NOISE).round(3).tolist(), "air": (5.125 + NOISE[::-1]).round(3).tolist()}


def readings():
    return [(time, tag, value) for tag, values in SERIES.items() for time, value in zip(TIMES, values, strict=True)]


def assert_whole(result):
    assert {name: result.values(name)[0] for name in result.data.line.channels} == SERIES


def test_a_long_file_without_a_header_keeps_its_first_row(imported, drafted):
    files = {"pi.csv": "".join(f"{tag},{time:%d-%b-%Y %X},{value},Good,bar\n" for time, tag, value in readings())}
    assert_whole(imported(files, drafted(files)))


def test_annotations_that_come_again_are_neither_tags_nor_qualities(imported, drafted):
    head = "#group,false,false,true\n#datatype,dateTime:RFC3339,double,string\n,_time,_value,_field\n"
    rows = [f",{time:%FT%TZ},{value},{tag}\n" for time, tag, value in readings()]
    files = {"influx.csv": "".join([head, *rows[:40], "\n", head, *rows[40:]])}
    draft = drafted(files)
    assert '"string"' not in draft
    assert_whole(imported(files, draft))


def test_a_tag_is_named_by_several_columns_sooner_than_by_a_number(imported, drafted):
    keys = [(pump, tag) for pump in ("east", "west") for tag in SERIES]
    rows = (
        f"{number},{time},{pump},{tag},{value + number}\n"
        for number, (pump, tag) in enumerate(keys)
        for time, value in zip(TIMES, SERIES[tag], strict=True)
    )
    files = {"a.csv": "table,stamp,pump,field,value\n" + "".join(rows)}
    assert imported(files, drafted(files)).values("west.air")[0] == pytest.approx(np.add(SERIES["air"], 3))


def test_null_in_the_other_column_of_values_is_no_value(imported, drafted):
    whole = [("1", time, f"{at * 7 % 11},NULL") for at, time in enumerate(TIMES)]
    rows = [*whole, *((str(len(tag) + ord(tag[0])), time, f"NULL,{value}") for time, tag, value in readings())]
    lines = (f"{tag},{cells},{time.value // 10**6}\n" for tag, time, cells in rows)
    files = {"a.csv": "tagid,intvalue,floatvalue,t_stamp\n" + "".join(lines)}
    result = imported(files, drafted(files))
    assert result.values("114") == [SERIES["oil"]] and result.values("1") == [[at * 7 % 11 for at in range(40)]]


def test_a_column_named_time_is_offered_the_unit_that_its_counts_show(imported, drafted):
    files = {"a.csv": "name,time,value\n" + "".join(f"{tag},{time.value},{value}\n" for time, tag, value in readings())}
    assert_whole(imported(files, drafted(files)))


def test_readings_are_not_put_on_the_times_of_another_column(imported):
    def trend(step):
        rows = (f"{TIMES[at]};{SERIES['oil'][at]};{TIMES[at * step]};{SERIES['air'][at]}\n" for at in range(20))
        return {"a.csv": "oil time;oil;air time;air\n" + "".join(rows)}

    mapping = SIGNALS + 'decimal = "."\ncolumns = { "oil time" = "time" }\n'
    assert imported(trend(1), mapping).values("air") == [SERIES["air"][:20]]
    with pytest.raises(InputError, match="'air time': holds other times"):
        imported(trend(2), mapping)
    source = SIGNALS + 'decimal = "."\nunlisted = "leave"\ncolumns = { "@ time" = "time", @ = { input = true } }\n'
    result = imported(trend(2), source.replace("@", "oil") + source.replace("@", "air"))
    assert result.values("air")[0][::2] == SERIES["air"][:10]


@pytest.mark.parametrize(
    ("header", "row"),
    [("X_Value\toil\tX_Value\tair", "{0}\t{1}\t{0}\t{2}\n"), ("X_Value\toil\tair", "\t{1}\t{2}\n")],
)
def test_a_loggers_settings_are_no_samples_with_many_columns_of_time_or_none(imported, drafted, header, row):
    settings = "Date\t2026/03/14\nTime\t08:00:00\n\nSamples\t40\t40\nX_Dimension\tTime\tTime\nX0\t0\t0\n***End***\n"
    rows = (row.format(at / 4, *values) for at, values in enumerate(zip(*SERIES.values(), strict=True)))
    files = {"a.txt": f"{settings}{header}\tComment\n{''.join(rows)}"}
    draft = drafted(files).replace('kind = "?"', 'sample_period_s = 0.25\nkind = "signals"')
    assert_whole(
        imported(files, draft.replace('unit = "?"', 'unit = "s"').replace("files =", 'decimal = "."\nfiles ='))
    )


@pytest.mark.parametrize("codes", [(10, 20), (101, 102, 103, 101), ("", "", "", 7)])
def test_codes_of_any_size_are_kept_from_methods(imported, codes):
    state = np.repeat(codes, 40 // len(codes))
    recording = pd.DataFrame({"time_s": range(40), "oil": SERIES["oil"], "state": state})
    assert imported({"a.csv": recording.to_csv(index=False)}, SIGNALS).data.line.channels == ["oil"]


def test_a_tables_verdict_of_two_codes_is_no_feature_as_a_few_widths_are(imported):
    table = pd.DataFrame({"coil": [f"K{at}" for at in range(12)], "x1": [900, 1200, 1500] * 4, "x2": [10, 20] * 6})
    assert {"x1", "x2"} & set(imported({"a.csv": table.to_csv(index=False)}).data.coils) == {"x1"}


def test_a_total_may_have_a_name_of_two_letters(imported):
    rows = "".join(f"K{at},S235,{1200 + at}\n" for at in range(5))
    assert len(imported({"a.csv": f"coil,grade,width_mm\n{rows}SD,,16\n"}).data.coils) == 5


STATIONS = """
[[source]]
kind = "signals"
files = "{coil}_F1.csv"
columns = { P = { name = "f1_force_kn", unit = "kN" }, S = { name = "f1_gap_mm", unit = "mm" } }
derived = { f1_bending_kn = { mean = ["OS", "DS"], unit = "kN" } }
[[source]]
kind = "signals"
files = "{coil}_FDT.csv"
columns = { T = { name = "fdt_c", unit = "degC" } }
"""


def station(hour, **columns):
    return pd.DataFrame({"time": TIMES + pd.Timedelta(hours=hour), **columns}).to_csv(index=False)


def test_a_coil_may_lack_a_tag_or_a_stations_rows(imported):
    files = {
        "A_F1.csv": station(0, P=9000, OS=500, DS=700),
        "A_FDT.csv": "time,T\n",
        "B_F1.csv": station(1, P=9000, S=20, OS=500),
        "B_FDT.csv": station(1, T=880),
        "C_FDT.csv": station(2, T=880),
    }
    result = imported(files, STATIONS)
    firsts = [[own[0] for own in result.values(name)] for name in ("f1_gap_mm", "f1_bending_kn", "fdt_c")]
    np.testing.assert_equal(firsts, [[np.nan, 20], [600, np.nan], [np.nan, 880]])
    assert len(result.data.line.channels) == 4
    for said in ("A_F1.csv: lacks 'f1_gap_mm'", "A_FDT.csv: has no rows", "Coil 'C' is NOT imported"):
        assert said in result.report.text()


@pytest.mark.parametrize(("second", "lacking"), [({"S": 20}, "P"), ({"P": 9000}, "S")])
def test_a_force_and_a_tag_that_no_file_has_must_be_there(imported, second, lacking):
    files = {"A_F1.csv": station(0, P=9000, OS=5, DS=7), "B_F1.csv": station(1, OS=5, DS=7, **second)}
    with pytest.raises(InputError, match=f"has no column '{lacking}'"):
        imported(files, STATIONS)


@pytest.mark.parametrize("key", ["Spray flow", "Spray flow [m³/h]"])
def test_a_column_is_found_even_if_the_guessed_encoding_garbles_its_unit(imported, key):
    files = {"a.csv": "time_s;Spray flow [m³/h]\n0;10.5\n1;11.5\n".encode("cp1252")}
    mapping = SIGNALS + f'columns = {{ "{key}" = {{ name = "isc1_flow_m3h", unit = "m³/h" }} }}'
    assert imported(files, mapping + '\nencoding = "cp1250"').values("isc1_flow_m3h") == [[10.5, 11.5]]
    assert imported(files, mapping).values("isc1_flow_m3h") == [[10.5, 11.5]]


def test_readings_lost_at_the_bite_do_not_give_the_next_stands_load_to_another_bar(imported):
    first, second = [0] * 5 + [np.nan] * 3 + [9000] * 22 + [0] * 10, [0] * 7 + [8000] * 25 + [0] * 8
    result = imported({"a.csv": station(0, f1_force_kn=first, f2_force_kn=second)}, SIGNALS)
    assert result.values("f2_force_kn")[0][:24] == [8000] * 24
