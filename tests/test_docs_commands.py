"""The commands that the reference pages set apart are run, with a tiny suite in place of the built-in ones."""

import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from millbench import Scenario, simulate
from millbench.benchmarks.conformance.kit import SUITE

ROOT = Path(__file__).parent.parent
# Timings and clusters have tests of their own, as have the scripts that print studies. See also test_guides.py.
NOT_RUN = re.compile(r"millbench speed|--scheduler|python (?!examples/(blind_vendor|plant_exports))")
PAGES = {
    path.name: lines
    for path in sorted((ROOT / "docs").rglob("*.md"))
    if (
        lines := [
            line
            for line in re.findall(r"^    ((?:millbench|python) [^[\n]*)$", path.read_text("utf-8"), re.MULTILINE)
            if not NOT_RUN.search(line)
        ]
    )
}
PLANT_PAGES = ("importing.md", "calibration.md", "diagnose.md", "vetting.md")  # each goes on from the first


def first_block(page, language):
    return re.search(rf"```{language}\n(.*?)```", next((ROOT / "docs").rglob(page)).read_text("utf-8"), re.DOTALL)[1]


@pytest.fixture
def call(tmp_path, tmp_path_factory, monkeypatch):
    """Gives a command's exit code, in a folder with the files that the pages leave to the reader."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MILLBENCH_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "examples-cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    shutil.copytree(ROOT / "examples/own_methods", tmp_path, dirs_exist_ok=True)
    Path("scenario.toml").write_text(first_block("scenarios.md", "toml"))
    rows = (f"c{coil},{coil // 5},{900 + coil % 7},{int(coil % 7 > 4)}\n" for coil in range(100))
    Path("coils.csv").write_text("coil,campaign,width_mm,label\n" + "".join(rows))
    Path("tiny.toml").write_text('methods = ["pls", "residual", "kg-bayes", "logistic"]\n' + SUITE.read_text())

    def call(line):
        line = re.sub(
            r"^millbench (run|experiment|export|blind export)( standard| quick)?(?= --|$)",
            r"millbench \1 tiny.toml",
            line,
        )
        program, *words = shlex.split(line.replace("--jobs 8", "--jobs 2"), comments=True)
        if program == "python":
            monkeypatch.setattr(sys, "argv", words)
            runpy.run_path(str(ROOT / words[0]), run_name="__main__")
            return 0
        one_job = words[0] in ("run", "experiment", "export", "vet", "blind") and "--jobs" not in words
        monkeypatch.setattr(sys, "argv", [program, *words, *["--jobs", "1"] * one_job])
        with pytest.raises(SystemExit) as stop:
            runpy.run_module("millbench.cli", run_name="__main__")
        return stop.value.code

    return call


@pytest.mark.parametrize("page", sorted(PAGES.keys() - {*PLANT_PAGES, "compare.md", "commands.md"}))
def test_a_page_can_be_followed(page, call):
    assert {line: code for line in PAGES[page] if (code := call(line))} == {}


def test_runs_are_compared(call):
    assert [call(f"millbench run suite.toml --out {out}") for out in ("baseline", "new")] == [0, 0]
    assert [call(line) for line in PAGES["compare.md"]] == [0, 1]  # the example is no match for the oracle


def test_the_list_of_commands_can_be_followed(call, reference_data):
    Path("path").mkdir()
    Path("path/to").symlink_to(reference_data)
    assert {line: code for line in PAGES["commands.md"] if (code := call(line))} == {}


def test_a_plant_goes_from_page_to_page(call):
    Path("plant").symlink_to("demo/plant")
    Path("tonight").symlink_to("demo/plant")
    for seed, name in enumerate(("first", "second")):
        simulate(Scenario(mill="hsm1580", product="q345b-3.00x866", coils=1, sample_period_s=0.2), name, seed=seed)
    Path("vendor.py").write_text(Path("detect.py").read_text().replace("ForceSpread", "Monitor"))
    shutil.copy(ROOT / "examples/criteria.toml", ".")
    codes = {page: [call(line) for line in PAGES[page]] for page in PLANT_PAGES}
    # The draft of a mapping exits with 2, and a method that cannot isolate fails its vetting.
    assert list(codes.values()) == [[0, 2, 0], [0], [0] * 5, [1]]
