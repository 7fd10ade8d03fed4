import subprocess
import sys
from pathlib import Path

import pytest

from millbench.records.scratch import scratch_folder

HOLDER = """
import pathlib, sys
from millbench.records.scratch import scratch_folder
with scratch_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "half").write_text("written")
    print(folder, flush=True)
    input()
"""


def test_a_killed_process_s_folder_is_cleared_and_a_running_one_s_is_not(tmp_path):
    (tmp_path / ".millbench-mine").mkdir()
    command = [sys.executable, "-c", HOLDER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        held = Path(holder.stdout.readline().strip())
        with scratch_folder(tmp_path) as outer:
            with scratch_folder(tmp_path) as inner:
                pass
            assert (held / "half").exists() and outer.exists() and not inner.exists()
        holder.kill()
    with scratch_folder(tmp_path):
        assert not held.exists()
    assert [path.name for path in tmp_path.iterdir()] == [".millbench-mine"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_named(tmp_path):
    with pytest.raises(OSError, match="No space left") as failure, scratch_folder(tmp_path):
        Path("/dev/full").write_text("a coil")
    assert failure.value.filename == str(tmp_path) and not list(tmp_path.iterdir())
