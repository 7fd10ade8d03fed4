import os
import shutil
import subprocess
import sys
from pathlib import Path

import millbench.simulator

# The steady model's kernel lives in one file and inlines flow stress from another.
PROGRAM = """
from millbench.scenarios.mills import load_mill
from millbench.simulator import steady
from millbench.simulator.mill import Mill

force_kn = Mill(load_mill("hsm1580")).nominal("q345b-3.00x866").schedule["force_kn"][0]
print(force_kn, sum(steady.roll_steady.stats.cache_hits.values()), steady.__file__)
"""


def test_kernels_are_cached_until_a_helper_in_another_file_is_edited(tmp_path):
    copy = tmp_path / "millbench" / "simulator"
    shutil.copytree(Path(millbench.simulator.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))

    def run():
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True, check=True
        )
        force_kn, hits, path = done.stdout.strip().split(maxsplit=2)
        assert Path(path).parent == copy
        return float(force_kn), int(hits)

    (compiled_kn, first_hits), (cached_kn, second_hits) = run(), run()
    assert (first_hits, second_hits) == (0, 1) and cached_kn == compiled_kn

    helper = copy / "physics" / "flow_stress.py"
    helper.write_text(helper.read_text().replace("9.80665", "10.8"))
    assert run()[0] > 1.05 * compiled_kn
