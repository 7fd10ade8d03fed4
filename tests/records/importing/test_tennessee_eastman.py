import numpy as np
import pytest

from millbench.records.errors import InputError
from millbench.records.importing.tennessee_eastman import COLUMNS, import_tennessee_eastman
from millbench.records.truth import Truth


def numbered(rows):
    return np.arange(rows)[:, None] + np.arange(52) / 100


@pytest.fixture
def files(tmp_path):
    (folder := tmp_path / "files").mkdir()
    for name, values in {"d00.dat": numbered(500).T, "d00_te.dat": numbered(960), "d07_te.dat": numbered(960)}.items():
        np.savetxt(folder / name, values, fmt="%16.7e")
    np.savetxt(folder / "d07.dat", numbered(480))
    (folder / "README.md").write_text("about")
    return folder


def test_each_file_becomes_a_coil_with_its_truth(files, tmp_path):
    data = import_tennessee_eastman([files], tmp_path / "out")
    truth = Truth(data.folder)
    assert sorted(zip(truth.coils["role"], truth.coils["fault_count"], strict=True)) == [
        ("test", 0),
        ("test", 1),
        ("train", 0),
    ]
    assert data.coils["campaign"].nunique() == 3 and truth.coils["harmed"].isna().all()
    for coil in data.read():
        assert coil.signals[COLUMNS].to_numpy() == pytest.approx(numbered(len(coil.signals)))
    (fault,) = truth.faults.itertuples()
    active = data.coil(fault.coil).signals["time_s"].between(*fault.active_s[0])
    assert fault.fault == "idv_07" and active.tolist() == [False] * 160 + [True] * 800
    inputs = [channel for channel in data.line.channels if channel not in data.line.gauges]
    assert inputs == COLUMNS[:22] + COLUMNS[41:] and data.line.quality_channel == COLUMNS[34]


def test_files_saved_on_windows_read_the_same(files, tmp_path):
    path = files / "d07_te.dat"
    content = path.read_bytes()
    path.unlink()
    (files / "D07_TE.DAT").write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n") + b"\r\n")
    data = import_tennessee_eastman(sorted(files.glob("[dD]*")), tmp_path / "out")
    assert data.coil(Truth(data.folder).faults["coil"][0]).signals[COLUMNS].to_numpy() == pytest.approx(numbered(960))


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda text: "", "has 0 rows"),
        (lambda text: "\n".join(text.splitlines()[:900]), "has 900 rows of 52"),
        (lambda text: text[:-40], "number of columns changed"),
        (lambda text: text.replace("1.0000000e+00", "nan"), "row 2 has a missing value"),
        (lambda text: "<!DOCTYPE html>\n" + text, "could not convert"),
    ],
)
def test_a_damaged_file_is_named_and_nothing_is_written(files, tmp_path, damage, complaint):
    path = files / "d07_te.dat"
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=rf"d07_te\.dat: .*{complaint}"):
        import_tennessee_eastman([files], tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("README.md", "is not a Tennessee Eastman file"),
        ("d07_te.dat", "d00.dat: is not among"),
        ("gone", "no such file"),
    ],
)
def test_other_choices_of_files_get_a_clear_message(files, tmp_path, name, complaint):
    with pytest.raises(InputError, match=complaint):
        import_tennessee_eastman([files / name], tmp_path / "out")
