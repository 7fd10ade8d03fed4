from pathlib import Path

import pytest

import millbench.scenarios.mills

HEAD = 'mill = "hsm1580"\nproduct = "q345b-3.00x866"\n'


@pytest.fixture
def scenario_file(tmp_path):
    def write(text, head=HEAD):
        path = tmp_path / "scenario.toml"
        path.write_text(head + text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def mill_text():
    return (Path(millbench.scenarios.mills.__file__).parent / "hsm1580.toml").read_text()
