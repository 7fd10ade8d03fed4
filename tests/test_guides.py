"""The three guides, followed as they are printed."""

import json
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture
def follow(tmp_path, tmp_path_factory, monkeypatch):
    """Runs a page's blocks in order, in a folder that holds only the examples, and gives millbench's exit codes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("MILLBENCH_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "examples-cache"))
    Path("examples").symlink_to(ROOT / "examples")

    def call(program, *arguments):
        if program == "python":
            monkeypatch.setattr(sys, "argv", list(arguments))
            runpy.run_path(arguments[0], run_name="__main__")
        elif program == "millbench":
            if "standard" in arguments:  # too slow; test_docs.py has it parsed
                return
            monkeypatch.setattr(sys, "argv", [program, *arguments, *["--jobs", "1"] * (arguments[0] in ("run", "vet"))])
            with pytest.raises(SystemExit) as stop:
                runpy.run_module("millbench.cli", run_name="__main__")
            yield stop.value.code
        else:
            subprocess.run([program, *arguments], check=True)

    def follow(page):
        codes, text = [], (ROOT / "docs/guides" / page).read_text(encoding="utf-8")
        for language, code in re.findall(r"```(sh|python)\n(.*?)\n```", text, re.DOTALL):
            if language == "python":
                exec(code, {})
            else:
                for line in code.replace("\\\n", "").splitlines():
                    codes += call(*shlex.split(line))
        return codes

    yield follow
    sys.modules.pop("detect", None)


def read(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def test_a_developer_finds_the_worst_case_and_loses_to_residual(follow, capsys):
    assert follow("developer-guide.md") == [0, 0, 0, 0, 1]
    assert re.search(r"^\w+ [\d.]+ [\d.]+$", capsys.readouterr().out, re.MULTILINE)


def test_the_ci_gate_passes_the_same_method_and_blocks_the_spoilt_one(follow):
    subprocess.run(["git", "init", "--quiet"], check=True)
    assert follow("ci-guide.md") == [0, 0, 0, 0, 1]
    assert "got worse" in Path("millbench-out/comparison.md").read_text(encoding="utf-8")
    assert Path(".github/workflows/millbench.yml").is_file()


def test_a_plant_ends_in_the_verdict_that_the_guide_shows(follow, capsys):
    assert follow("plant-guide.md") == [0, 0, 0, 1]
    errors = read("demo/mill/calibration.json")["errors"]["held_out"]
    assert errors["f7_force_pct"]["rms"] < 3 and errors["fdt_k"]["rms"] < 5
    verdicts = read("demo/verdict/vetting.json")["verdicts"]
    quiet = {each["condition"]: each["outcome"] for each in verdicts if each["criterion"] == 2}
    assert quiet == {"nominal": "pass", "dead_sensors": "fail", "own_coils": "undecided"}
    out = capsys.readouterr().out
    assert "pls-all fails." in out and "raise test_campaigns" in out and "export more campaigns" in out
    assert "Alarm load" in Path("demo/verdict/vetting.html").read_text(encoding="utf-8")
    assert "a stretch of the bar was chilled" in Path("demo/coils/diagnosis-H26-0064.html").read_text(encoding="utf-8")

    assert follow("diagnose.md") == []  # its Python example, on the coils just imported
    assert capsys.readouterr().out.strip() == "f7_bending_kn"
