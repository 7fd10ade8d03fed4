import os
import pickle
import shutil
import socket
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import pytest

from millbench.benchmarks.runner.processes import Environment, workers
from millbench.benchmarks.runner.remote import caller_path, carry_out, place_of, remote_call, write_file
from millbench.records.errors import InputError


def on_worker(call, root):
    """The caller's files are gone by the time that it is carried out."""
    for place in call.files:
        write_file(root / place, [caller_path(place).read_bytes()])
        caller_path(place).unlink()
    return carry_out(call, root)


def copy_into(file, folder):
    folder.mkdir()
    shutil.copy(file, folder)


def test_files_go_out_and_come_back_without_the_callers_disk(tmp_path):
    (tmp_path / "in.txt").write_text("coil")
    _, written = on_worker(remote_call(copy_into, (tmp_path / "in.txt", tmp_path / "out")), tmp_path / "worker")
    assert {caller_path(place): content for place, content in written.items()} == {tmp_path / "out/in.txt": b"coil"}


def test_a_file_under_another_root_than_the_current_folder_is_sent(tmp_path):
    """To pathlib, two slashes start another root, as another drive does on Windows."""
    (weights := Path(f"/{tmp_path}" if os.name == "posix" else tmp_path, "weights.txt")).write_text("42")
    assert on_worker(remote_call(Path.read_text, (weights,)), tmp_path / "worker")[0] == "42"


def test_each_windows_drive_and_share_is_a_folder_of_its_own_on_the_worker():
    paths = [PureWindowsPath(anchor, "ml", "weights.npz") for anchor in ("C:/", "D:/", "//plant/models/")]
    places = [place_of(path) for path in paths]
    assert [PureWindowsPath(caller_path(place)) for place in places] == paths
    assert len({place.parts[0] for place in places}) == 3 and all(len(place.parts) == 3 for place in places)
    assert not set(":\\") & set("".join(map(str, places)))


def test_the_callers_variables_stay_at_home(tmp_path):
    call = remote_call(dict, (Environment(TOKEN="hunter2"),))
    assert b"hunter2" not in pickle.dumps(call) and carry_out(call, tmp_path)[0].keys() == os.environ.keys()


def test_a_worker_with_other_versions_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a worker has numpy .* and this machine 1\.0"):
        carry_out(replace(remote_call(int, ()), installation={"numpy": "1.0"}), tmp_path)


def test_an_address_that_is_empty_or_has_no_scheduler_is_refused(monkeypatch):
    monkeypatch.setattr(pytest.importorskip("millbench.benchmarks.runner.cluster"), "_CONNECT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in ("", f"tcp://127.0.0.1:{deaf.getsockname()[1]}"):
            with pytest.raises(InputError, match="that `dask scheduler` printed"), workers(1, address):
                pass
