import os
import shutil
import socket
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import pytest

from millbench.benchmarks.runner.parcel import caller_path, carry_out, pack, place_of, unpack, worker_root
from millbench.benchmarks.runner.processes import Environment, workers
from millbench.records.errors import InputError


def test_files_go_out_and_come_back_without_the_callers_disk(tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / "in.txt").write_text("coil")
    parcel = pack(shutil.copytree, (home, home.with_name("out")))
    parcel = replace(parcel, files=pack(print, ([{"deep": home / "in.txt"}],)).files)
    contents = [[caller_path(place).read_bytes()] for place in parcel.files]
    shutil.rmtree(home)
    with worker_root(parcel, contents, tmp_path) as root:
        outcome = carry_out(parcel, Path(root))
    assert unpack(*outcome) == tmp_path / "out" and (tmp_path / "out/in.txt").read_text() == "coil"


def test_a_file_under_another_root_than_the_current_folder_is_sent(tmp_path):
    """To pathlib, two slashes start another root, as another drive does on Windows."""
    (weights := Path(f"/{tmp_path}" if os.name == "posix" else tmp_path, "weights.txt")).write_text("42")
    parcel = pack(Path.read_text, (weights,))
    contents = [[caller_path(place).read_bytes()] for place in parcel.files]
    weights.unlink()
    with worker_root(parcel, contents, tmp_path) as root:
        assert unpack(*carry_out(parcel, Path(root))) == "42"


def test_each_windows_drive_and_share_is_a_folder_of_its_own_on_the_worker():
    paths = [PureWindowsPath(anchor, "ml", "weights.npz") for anchor in ("C:/", "D:/", "//plant/models/")]
    places = [place_of(path) for path in paths]
    assert [PureWindowsPath(caller_path(place)) for place in places] == paths
    assert len({place[0] for place in places}) == 3 and not set(":/\\") & set("".join(sum(places, ())))


def test_the_callers_variables_stay_at_home(tmp_path):
    parcel = pack(dict, (Environment(TOKEN="hunter2"),))
    assert b"hunter2" not in parcel.call and unpack(*carry_out(parcel, tmp_path)).keys() == os.environ.keys()


def test_a_worker_with_other_versions_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a worker has numpy .* and this machine 1\.0"):
        carry_out(replace(pack(int, ()), installation={"numpy": "1.0"}), tmp_path)


def test_an_address_that_is_empty_or_has_no_scheduler_is_refused(monkeypatch):
    monkeypatch.setattr(pytest.importorskip("millbench.benchmarks.runner.cluster"), "_CONNECT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in ("", f"tcp://127.0.0.1:{deaf.getsockname()[1]}"):
            with pytest.raises(InputError, match="that `dask scheduler` printed"), workers(1, address):
                pass
