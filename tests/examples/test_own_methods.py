import re
import runpy
from pathlib import Path

import pytest

from millbench.benchmarks.conformance import checks_for
from millbench.benchmarks.tracks import TRACKS

FOLDER = Path(__file__).parents[2] / "examples/own_methods"


@pytest.mark.parametrize("track", TRACKS)
def test_the_example_of_each_track_keeps_its_rules(track, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("MILLBENCH_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "examples-cache"))
    example = runpy.run_path(FOLDER / f"{track}.py")
    checks = checks_for(example[re.search(rf"{track}\.py:(\w+)", example["__doc__"])[1]])
    assert {check.track for check in checks} == {track}
    for check in checks:
        check()
