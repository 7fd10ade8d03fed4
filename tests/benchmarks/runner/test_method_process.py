import os

import psutil
import pytest

from millbench.benchmarks.runner.method_host import MethodHost
from millbench.benchmarks.runner.method_process import MethodProcess
from millbench.benchmarks.runner.user_code import locate

# Each misbehaves as it is imported. The limit is 0.6 GB, and none takes more than 1.
CASES = {
    "memory": "kept = [b'x' * 10**8 for _ in range(8)]; time.sleep(600)",
    "timeout": "while True: time.sleep(1)",
    "died": "import ctypes, resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); ctypes.string_at(0)",
    "crash": "np.empty(10**17)",
}


def trouble_of(path, timeout_s):
    with MethodProcess(memory_gb=0.6) as process:
        return process.call(MethodHost.load, *locate(f"{path}:Plain"), dict(os.environ), timeout_s=timeout_s)


@pytest.mark.parametrize("kind", CASES)
def test_every_end_names_the_line_where_the_method_was(method_file, kind):
    error = trouble_of(method_file(CASES[kind]), 2 if kind == "timeout" else 60)
    assert error.kind == kind and 'mine.py", line 16' in error.trace


def test_processes_that_a_method_starts_count_and_end_with_it(method_file, tmp_path):
    greedy = "import time; kept = b'x' * 7 * 10**8; time.sleep(600)"
    code = f"""
    import subprocess, sys
    helper = subprocess.Popen([sys.executable, "-c", {greedy!r}])
    open({str(tmp_path / "pid")!r}, "w").write(str(helper.pid))
    helper.wait()
    """
    assert trouble_of(method_file(code), 60).kind == "memory"
    helpers = [each for each in psutil.process_iter() if each.pid == int((tmp_path / "pid").read_text())]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(helpers, timeout=1)[1])


@pytest.mark.parametrize("ending", ["pass", "os._exit(1)"])
def test_temporary_files_that_a_method_keeps_end_with_it(method_file, tmp_path, ending):
    code = f"""
    import pathlib, subprocess, sys, tempfile
    helper = subprocess.check_output([sys.executable, "-c", "import tempfile; print(tempfile.mkdtemp())"], text=True)
    pathlib.Path({str(tmp_path / "folders")!r}).write_text(helper + tempfile.mkdtemp())
    {ending}
    """
    trouble_of(method_file(code), 60)
    assert [os.access(folder, os.F_OK) for folder in (tmp_path / "folders").read_text().splitlines()] == [False] * 2
