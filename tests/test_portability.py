"""What an installation meets on other machines: other Pythons and systems, CRLF checkouts, nowhere to write."""

import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import metadata, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
# numba looks for a writable folder when a kernel is declared. Root may write anywhere, so the refusal is staged.
READ_ONLY = """
import importlib, sys
import numba.core.caching

def refuse(locator):
    raise PermissionError

numba.core.caching._CacheLocator.ensure_cache_path = refuse
for name in sys.argv[1:]:
    importlib.import_module(name)

from millbench.methods import lcss_risk
print(lcss_risk([1.0, 2.0, 3.0], [1.0, 2.0, 3.0], 0.1))
"""


def allowed(lines, name, **environment):
    found = (Requirement(line) for line in lines if not line.startswith("#"))
    (only,) = (each for each in found if each.name == name and (not each.marker or each.marker.evaluate(environment)))
    return only.specifier


def test_no_python_is_allowed_that_autogluon_refuses():
    ours, its = SpecifierSet(PROJECT["requires-python"]), SpecifierSet(metadata("autogluon.tabular")["Requires-Python"])
    assert not [minor for minor in range(30) if f"3.{minor}" in ours and f"3.{minor}" not in its]


@pytest.mark.parametrize("system", ["Linux", "Darwin", "Windows"])
def test_torch_is_bounded_and_pinned_as_autogluon_asks(system):
    ours = allowed(PROJECT["dependencies"], "torch", platform_system=system)
    (pin,) = allowed((ROOT / "constraints.txt").read_text().splitlines(), "torch", platform_system=system)
    asked = [each for each in map(Requirement, requires("autogluon.tabular")) if each.name == "torch"]
    its = [each.specifier for each in asked if each.marker.evaluate({"platform_system": system, "extra": "all"})]
    assert its and pin.version in ours
    assert all(version in each for version in ours.filter(f"2.{minor}.0" for minor in range(30)) for each in its)


@pytest.mark.parametrize(
    ("name", "broken"), [("typer", "0.18.0"), ("networkx", "3.3"), ("pint", "0.24.3"), ("pydantic", "2.9.2")]
)
def test_releases_that_are_known_not_to_work_are_refused(name, broken):
    assert broken not in allowed(PROJECT["dependencies"], name)


def test_a_checkout_on_windows_keeps_the_bytes_that_checksums_are_of(tmp_path):
    shutil.copy(ROOT / ".gitattributes", tmp_path)
    shutil.copytree(ROOT / "results/quick", tmp_path / "quick")
    alone = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
    for command in ("init", "add .", "checkout-index --all --prefix=windows/"):
        git = ["git", "-c", "core.autocrlf=true", *command.split()]
        subprocess.run(git, cwd=tmp_path, env=alone, check=True, capture_output=True)
    for path in (ROOT / "results/quick").iterdir():
        assert (tmp_path / "windows/quick" / path.name).read_bytes() == path.read_bytes(), path.name


def test_kernels_compile_where_no_folder_is_writable():
    sources = (path for package in ("methods", "simulator", "benchmarks") for path in (ROOT / package).rglob("*.py"))
    compiled = [path for path in sources if any(word in path.read_text() for word in ("numba", "_kernel"))]
    names = [".".join(("millbench", *path.relative_to(ROOT).with_suffix("").parts)) for path in compiled]
    assert len(names) > 10
    done = subprocess.run([sys.executable, "-c", READ_ONLY, *names], capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, "0.0"), done.stderr
