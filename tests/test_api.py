import subprocess
import sys
from importlib.metadata import version

import pytest

import millbench

FUNCTIONS = "run simulate import_exports calibrate validate diagnose vet compare export load_case"
TYPES = "DataSet Truth Coil Detection Isolation Causes Advice"


def test_the_front_door_has_the_commands_and_the_types():
    assert {*FUNCTIONS.split(), *TYPES.split()} <= set(millbench.__all__) <= set(dir(millbench))
    assert millbench.__version__ == version("millbench")
    assert not hasattr(millbench, "rnu")


@pytest.mark.parametrize("name", millbench.__all__)
def test_every_name_says_what_it_is(name):
    described = getattr(millbench, name).__doc__
    assert described and not described.startswith(f"{name}("), "a dataclass's signature is no description"


def test_importing_it_loads_no_heavy_library():
    code = "import millbench, sys; print(*{'numpy', 'pandas', 'numba', 'pydantic'} & set(sys.modules))"
    assert not subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip()
