"""The guide's commands, run as they are printed, from example exports to the verdict."""

import json
import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
GUIDE = (ROOT / "docs" / "plant-guide.md").read_text(encoding="utf-8")


def test_the_walk_through_ends_in_the_verdict_that_it_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MILLBENCH_CACHE_DIR", str(tmp_path / "cache"))
    Path("examples").symlink_to(ROOT / "examples")
    codes = []
    for command in re.findall(r"```sh\n(.*?)\n```", GUIDE, re.DOTALL):
        program, *arguments = shlex.split(command.replace("\\\n", ""))
        if program == "python":
            monkeypatch.setattr(sys, "argv", arguments)
            runpy.run_path(arguments[0], run_name="__main__")
            continue
        monkeypatch.setattr(sys, "argv", [program, *arguments, *["--jobs", "1"] * (arguments[0] == "vet")])
        with pytest.raises(SystemExit) as stop:
            runpy.run_module("millbench.cli", run_name="__main__")
        codes.append(stop.value.code)
    assert codes == [0, 0, 1]

    errors = json.loads(Path("demo/mill/calibration.json").read_text())["errors"]["held_out"]
    assert errors["f7_force_pct"]["rms"] < 3 and errors["fdt_k"]["rms"] < 5
    verdicts = json.loads(Path("demo/verdict/vetting.json").read_text())["verdicts"]
    quiet = {each["condition"]: each["outcome"] for each in verdicts if each["criterion"] == 2}
    assert quiet == {"nominal": "pass", "dead_sensors": "fail", "own_coils": "undecided"}
    assert "pls-all fails." in capsys.readouterr().out
    assert "Alarm load" in Path("demo/verdict/vetting.html").read_text(encoding="utf-8")
