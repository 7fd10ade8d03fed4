"""Files as people save them give what a clean one gives, or a message that names the cause."""

import io
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import array

from millbench.records.errors import InputError
from millbench.records.importing import files, text_table
from millbench.records.importing.numbers import parse_numbers
from millbench.records.importing.units import conversion

MAPPING = """[[source]]
kind = "signals"
[source.columns]
"Zeit" = { name = "time", unit = "s" }
"Walzkraft Gerüst 1" = { name = "f1_force_kn", unit = "tf" }
"辊缝" = { name = "f1_gap_mm", unit = "mm" }
"""
HEAD = "Zeit;Walzkraft Gerüst 1;辊缝\n"
BODY = "0,0;2413,5;19,4\n0,1;2400;19,25\n0,2;1234,75;-0,5\n"
CLEAN = HEAD + BODY
POINTS = CLEAN.replace(",", ".")
SAVED = {
    "semicolons": CLEAN,
    "commas": POINTS.replace(";", ","),
    "tabs": CLEAN.replace(";", "\t"),
    "bars": POINTS.replace(";", "|"),
    "spaces": 'Zeit  "Walzkraft Gerüst 1"  辊缝\n' + BODY.replace(";", "   "),
    "quoted decimal commas": "".join('"' + line.replace(";", '","') + '"\n' for line in CLEAN.splitlines()),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "gb18030": CLEAN.encode("gb18030"),
    "old line ends": CLEAN.replace("\n", "\r"),
    "titles": "sep=;\nShift report;;\nPrinted;12.03.2026;\n;;\n" + CLEAN,
    "empty rows": HEAD + "\n" + BODY.replace("\n", "\n;;\n \n"),
    "capitals": CLEAN.upper(),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "padded cells": CLEAN.replace(";", " ; "),
    "closing separators": HEAD + BODY.replace("\n", ";\n"),
    "header again": CLEAN.replace("0,2;", HEAD + "0,2;"),
    "thousands": CLEAN.replace("2413", "2.413").replace("2400", "2.400").replace("1234", "1 234"),
    "typed signs and units": CLEAN.replace("-0,5", "\u22120,5 mm"),
    "units in brackets": "Zeit [s];Walzkraft Gerüst 1 (tf);辊缝\n" + BODY,
    "newest first": HEAD + "".join(reversed(BODY.splitlines(keepends=True))),
    "iba": f"Time;[0:0];[0:1]\n{HEAD}sec;tf;mm\n\nsome_key;-1\nother;x\n\n{BODY}",
    "iba with empty units": f"Time;[0:0];[0:1]\n{HEAD};;\n\n{BODY}",
}


def assert_clean(result):
    assert result.values("time_s") == [[0.0, 0.1, 0.2]]
    assert result.values("f1_force_kn") == [pytest.approx(np.array([2413.5, 2400, 1234.75]) * 9.80665)]
    assert result.values("f1_gap_mm") == [pytest.approx([19.4, 19.25, -0.5])]


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_text_reads_the_same_however_it_was_saved(imported, content):
    assert_clean(imported({"c1.txt": content}, MAPPING))


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-12T23:59:59.{}00000+09:00",
        "2026-03-12 23:59:59,{}",
        "12.03.2026 23:59:59.{}",
        "3/13/2026 11:59:59.{} PM",
        "2026/3/12 23:59:59.{}",
        "2026年3月12日 23:59:59.{}",
        "12 Mar 2026 23:59:59.{}",
        "23:59:59,{}",
        "1773330000,{}",
    ],
)
def test_times_read_the_same_however_they_are_written(imported, written):
    rows = [written.format(tenth) + line[3:] for tenth, line in enumerate(BODY.splitlines(keepends=True))]
    assert_clean(imported({"c1.txt": HEAD + "".join(rows)}, MAPPING))


def test_a_clock_counts_on_through_midnight(imported):
    result = imported({"c1.csv": "time,fdt_c\n23:59:58,880\n23:59:59,881\n00:00:00,882\n"})
    assert result.values("time_s") == [[0, 1, 2]] and result.values("fdt_c") == [[880, 881, 882]]


def test_iba_without_names_or_times_is_mapped_by_id(imported):
    mapping = '[[source]]\nkind = "signals"\nsample_period_s = 0.1\n[source.columns]\n"[0:0]" = "f1_force_kn"\n'
    body = "".join(line[4:] for line in BODY.splitlines(keepends=True))
    assert_clean(imported({"c1.txt": "[0:0];[0:1]\ntf;mm\n\n" + body}, mapping + '"[0:1]" = "f1_gap_mm"'))


def test_windows_1252_keeps_its_accents(imported):
    result = imported({"t.csv": "coil;grade;Qualité;fdt_c [°C]\nA;Würfel;1,5;880\nB;Würfel;2;881\n".encode("cp1252")})
    assert result.data.coils.loc["A", ["grade", "Qualité", "fdt_c"]].tolist() == ["würfel", 1.5, 880]


def test_a_first_accent_far_down_a_file_is_read_as_utf_8(imported):
    rows = "".join(f"A{number},plain steel,Checked by operator\n" for number in range(8_000))
    result = imported({"t.csv": f"coil,grade,Remarks\n{rows}B,Würfel,none\n"})
    assert result.data.coils.loc["B", "grade"] == "würfel"


def test_parquet_and_workbooks_read_as_text_does(imported):
    frame = pd.read_csv(io.StringIO(CLEAN), sep=";", decimal=",")
    assert_clean(imported({"c1.parquet": frame.to_parquet()}, MAPPING))
    frame["Zeit"] = pd.Timestamp("2026-03-12") + pd.to_timedelta(frame["Zeit"], "s")
    assert_clean(imported({"c1.parquet": frame.to_parquet()}, MAPPING))
    frame.to_excel(saved := io.BytesIO(), engine="xlsxwriter", index=False, startrow=2, startcol=1)
    assert_clean(imported({"c1.xlsx": saved.getvalue()}, MAPPING))


def test_a_workbook_has_a_table_on_each_sheet_and_its_errors_are_reported(imported):
    with xlsxwriter.Workbook(saved := io.BytesIO(), {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        coils, ledger = book.add_worksheet("Coils"), book.add_worksheet("Ledger")
        rows = [["March"], [], ["coil", "start", "X1"], [101, datetime(2026, 3, 2, 8), 1.234]]
        for number, row in enumerate([*rows, [102, datetime(2026, 3, 2, 9), "2,5"], [103, datetime(2026, 3, 2, 10)]]):
            coils.write_row(number, 0, row)
        coils.write_formula(5, 2, "=1/0", None, "#DIV/0!")
        ledger.write_column(0, 0, ["coil", 102])
        ledger.write_column(0, 1, ["causes", "Cold head"])
    result = imported({"l2.xlsx": saved.getvalue()})
    assert result.data.coils["X1"].to_dict() == pytest.approx({"101": 1.234, "102": 2.5, "103": np.nan}, nan_ok=True)
    assert result.data.coils.loc["102", "start"] == pd.Timestamp("2026-03-02 09:00")
    assert result.truth.ledger["causes"].tolist() == [["cold_head"]]
    assert result.unused == ['l2.xlsx:Coils,6,6,X1,#DIV/0!,"overflow, or not a number"']


@pytest.mark.parametrize("block_characters", [20, 10_000])
def test_every_unusable_cell_and_row_is_listed_with_its_place(imported, monkeypatch, block_characters):
    monkeypatch.setattr(text_table, "BLOCK_CHARACTERS", block_characters)
    rows = ["0,3;2400;*******", "0,4;2400;*******", "", "0,5;2400;19,5", "0,5;2400;9", "soon;1;2", "0,6;2400;=1+1"]
    more = ["0,7;2400;3,4e38", "0,8;2400;1,5", "0,9;2400;2,5", "1,0;2400;", "1,1;24"]
    result = imported({"c1.txt": CLEAN + "\n".join(rows + more)}, MAPPING)
    assert np.isnan(result.values("f1_gap_mm")[0]).tolist() == [0, 0, 0, 1, 1, 0, 1, 1, 0, 0, 1]
    listed = pd.read_csv(result.data.folder / "import-unused.csv", encoding="utf-8-sig")
    assert {row for each in listed.itertuples() for row in range(each.first_row, each.last_row + 1)} == {
        5,
        6,
        9,
        10,
        11,
        12,
        16,
    }
    assert "'=1+1" in listed["first_value"].tolist()
    assert result.report.empty_cells == {"辊缝": 1} and "4 cells: overflow" in str(result.report)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("coil;X1\nA;1,234\nB;2,500\n", "row 2, column 'X1': '1,234' may have decimals or thousands"),
        ("coil,start\nA,01/02/2026 08:00\n", "may start with the day or the month"),
        ("coil,start\nA,26-03-14 08:00\n", "may start or end with its year"),
        ("time,fdt_c\n12:00,880\n12:01,881\n", "or minutes and seconds"),
        ("coil;width_mm;X1\nA;1.250;3.5\nB;980;3\n", 'too small for width_mm.*decimal = ","'),
        ("time,fdt_c\n0,880\n1,881\n", "the time 0 has no unit"),
        ("time,fdt_c\nnoon,880\nlater,881\n", "holds no time that can be read"),
        ("time_s,fdt_c\n0,0,880,5\n0,1,881,5\n", "save it with semicolons"),
        ("time_s,fdt_c\n" + "0,880\n" * 5 + "1,880\n" * 5, "fractions of a second"),
        ("coil,time_s,fdt_c\nA,0,1\nA,1,1\nB,0,1\nB,1,1\nA,2,1\nA,3,1\n", "row 6: coil 'A' comes a second time"),
        ("coil,X1\nA,1\nB,2\na,3\n", "row 4: coil 'a' has other values in t.csv, row 2"),
        ("coil,X1\n2.60312E+11,1\n", "a spreadsheet has rounded"),
        ('coil,X1,note\nA,1,"open\nB,2,x\nC,3,y\n', "never closed"),
        ("coil,label\nA,prime\nB,second\n", "the label 'prime' may mean"),
        ("", "is empty"),
        ("coil,X1\n", "no rows of data"),
        (bytes(range(256)) * 9, "is not text"),
        (b"PK\x03\x04 cut short", "no workbook"),
        (b"PAR1 cut short", "not a whole Parquet file"),
        ("x" * 1_000_001, "line of more than"),
        ("a," * 5001 + "\n" + "1," * 5001, "more than 5,000 columns"),
    ],
    ids=lambda value: None if len(value) < 60 else "long",
)
def test_an_ambiguous_or_damaged_file_is_refused_with_its_cause(imported, tmp_path, content, complaint):
    with pytest.raises(InputError, match=complaint):
        imported({"t.csv": content})
    assert [path.name for path in (tmp_path / "run0").iterdir()] == ["t.csv"]


def test_the_mapping_settles_what_is_ambiguous(imported):
    settings = '[[source]]\nkind = "coils"\ndecimal = "{}"\ndate_order = "{}"'
    content = {"t.csv": "coil;start;X1\nA;01/02/2026;1,234\n"}
    coils = [imported(content, settings.format(*each)).data.coils for each in ((",", "dmy"), (".", "mdy"))]
    assert [(each["X1"].item(), each["start"].item().month) for each in coils] == [(1.234, 2), (1234, 1)]


def test_too_large_a_file_is_refused_before_it_is_read(imported, monkeypatch):
    monkeypatch.setattr(files, "LARGEST_FILE_BYTES", 10)
    with pytest.raises(InputError, match="Export it in parts"):
        imported({"c1.txt": CLEAN}, MAPPING)


@given(st.floats(-1e9, 1e9), st.sampled_from([",.3f", ".2f", ".6e", ",.0f"]), st.sampled_from(".,"))
def test_numbers_read_back_as_python_wrote_them(value, style, mark):
    written = format(value, style)
    local = written.translate(str.maketrans(".,", ",.")) if mark == "," else written
    assert parse_numbers(array([local]), mark)[0] == float(written.replace(",", ""))


@pytest.mark.parametrize(
    ("unit", "wanted", "value", "expected"),
    [
        ("tf", "kN", 1, 9.80665),
        ("mn", "kN", 1, 1000),
        ("KN", "kN", 1, 1),
        ("kip", "kN", 1, 4.448222),
        ("°F", "degC", 212, 100),
        ("K", "degC", 1000, 726.85),
        ("℃", "degC", 5, 5),
        ("N/mm²", "MPa", 3, 3),
        ("l/min", "m3/h", 1000, 60),
        ("mil", "um", 1, 25.4),
        ("m3/min", "m3/h", 1, 60),
        ("m³/s", "m3/h", 1, 3600),
        ("cm3/s", "m3/h", 1000, 3.6),
        ("kgf/mm2", "MPa", 1, 9.80665),
        ("gpm", "m3/h", 1000, 227.124707),
        ("Grad", "deg", 23, 23),
        ("t", "kN", 1, None),
        ("rpm", "m/s", 1, None),
        ("9**9**9", "mm", 1, None),
    ],
)
def test_units_convert_by_their_definitions_or_not_at_all(unit, wanted, value, expected):
    if expected is None:
        with pytest.raises(ValueError, match=r"Give|Write"):
            conversion(unit, wanted)
    else:
        factor, offset = conversion(unit, wanted)
        assert value * factor + offset == pytest.approx(expected)


@pytest.mark.parametrize(
    ("written", "order"),
    [("26-03-04", "ymd"), ("26/3/4", "ymd"), ("04.03.26", "dmy"), ("4-Mar-26", "dmy"), ("3/4/26", "mdy")],
)
def test_a_year_of_two_digits_is_where_the_mapping_says(imported, written, order):
    mapping = f'[[source]]\nkind = "coils"\ndate_order = "{order}"'
    coils = imported({"t.csv": f"coil,start\n1,{written} 08:00\n"}, mapping).data.coils
    assert coils["start"].item() == pd.Timestamp("2026-03-04 08:00")


@pytest.mark.parametrize(("unit", "times", "step_s"), [("hh:mm", "12:00 12:01", 60), ("mm:ss", "59:59.5 00:00.5", 1)])
def test_a_clock_of_two_parts_is_read_in_its_unit(imported, unit, times, step_s):
    mapping = f'[[source]]\nkind = "signals"\ncolumns = {{ time = {{ name = "time", unit = "{unit}" }} }}'
    content = "time,fdt_c\n" + "".join(f"{time},880\n" for time in times.split())
    assert imported({"t.csv": content}, mapping).values("time_s") == [[0, step_s]]


def test_a_twelve_hour_clock_beside_a_date(imported):
    rows = "1,3/14/2026,12:10:00 AM\n2,3/14/2026,12:10 pm\n3,3/14/2026,1:30:00 PM\n"
    starts = imported({"t.csv": "coil,date,start\n" + rows}).data.coils["start"]
    assert starts.dt.strftime("%d %H:%M").tolist() == ["14 00:10", "14 12:10", "14 13:30"]


def test_the_remedy_for_thousands_among_decimal_points_works(imported):
    result = imported(
        {"t.csv": "coil;width_mm;X1\nA;1.250;3.5\nB;980;3\n"}, '[[source]]\nkind = "coils"\ndecimal = ","'
    )
    assert result.data.coils[["width_mm", "X1"]].to_numpy().tolist() == [[1250, 3.5], [980, 3]]


def test_a_recorders_marks_for_a_lost_reading_are_noted_unless_they_are_listed(imported):
    files = {"t.csv": "time_s,X1\n0,880\n1,-9999\n2,32767\n"}
    assert all(f"missing = [{marker}]" in str(imported(files).report) for marker in (-9999, 32767))
    assert "kept as a" not in str(imported(files, '[[source]]\nkind = "signals"\nmissing = [-9999, 32767]').report)


def test_rows_that_look_like_comments_are_listed(imported):
    result = imported({"t.csv": "coil,X1\n# 1,5\n2,5\n# remark\n3,5\n4,5\n"})
    assert result.unused == ["t.csv,2,2,,# 1 5,a comment", "t.csv,4,4,,# remark,a comment"]
