import pandas as pd
import pytest

from millbench.benchmarks.blind.sheets import read_sheet
from millbench.benchmarks.tracks import TRACKS
from millbench.records.errors import InputError

HEAD = "coil,time_s,score,alarm\n"


def read(tmp_path, text):
    (path := tmp_path / "detect.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_sheet(path, TRACKS["detect"].form, {"c1"}).reset_index(drop=True)


@pytest.mark.parametrize(
    "text",
    [
        HEAD + "c1,0,0.30000000000000004,0\nc1,0.5,inf,1\n",
        "\ufeffCoil;Time_s;Score;Alarm\r\nc1;0;0,30000000000000004;FALSE\r\n;;;\r\nc1;0,5;Inf;TRUE\r\n",
        '"","coil","time_s","score","alarm"\n"1","c1",0,3.0000000000000004e-01,no\n"2","c1",0.5,Inf,yes\n\n',
        "alarm\t score\tcoil\ttime_s\nfalse\t 0.30000000000000004\tc1 \t0\ntrue\tinf\tc1\t.5",
    ],
)
def test_csv_as_programs_and_spreadsheets_save_it_equals_parquet(tmp_path, text):
    table = pd.DataFrame({"coil": "c1", "time_s": [0, 0.5], "score": [0.1 + 0.2, float("inf")], "alarm": [False, True]})
    table.set_index(["coil", "time_s"]).to_parquet(tmp_path / "detect.parquet")
    assert read(tmp_path, text).equals(read_sheet(tmp_path / "detect.parquet", TRACKS["detect"].form, {"c1"}))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "is not a table"),
        ("coil,time_s,alarm\n", "has no column 'score'"),
        ("coil,time_s,score,Score,alarm\n", "more than one column 'score'"),
        (HEAD + 'c1,0,1,0\n\nc1,1,"1,234",0\n', "line 4: score is '1,234'"),
        (HEAD + "c1,0,1,maybe\n", "line 2: alarm is 'maybe'"),
        (HEAD + "c1,0,1,5,0\n", "is not a table"),
        (HEAD + "c1,,1,0\n", "line 2: time_s is empty"),
        (HEAD + "c1,0,1,0\nc2,0,1,0\n", "line 3: 'c2' is no coil"),
        (HEAD + "c1,0,1,0\nc1,0.0,2,0\n", "line 3: an earlier row"),
        (HEAD.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_sheet_names_the_place(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, text)
