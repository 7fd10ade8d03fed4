"""The manual's examples run, and it names what a user can set."""

import re
from pathlib import Path

import pytest

from millbench.scenarios import Scenario, simulate
from millbench.scenarios.scenario import ScenarioFault
from millbench.simulator import spec
from millbench.simulator.faults import fault_types

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language):
    found = re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)
    assert found
    return found


def test_the_scenario_and_data_set_examples_run_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scenario.toml").write_text(blocks("scenarios.md", "toml")[0])
    simulate("scenario.toml", "data", seed=1)
    names = {}
    for name in ("scenarios.md", "mill-files.md", "data-sets.md"):
        for code in blocks(name, "python"):
            exec(code, names)
    recorded_iu = names["truth"].quality(names["last"])["flatness_iu"].mean()
    assert names["again"].quality["flatness_iu"].mean() < recorded_iu - 5


@pytest.mark.parametrize(
    ("name", "models"),
    [
        ("scenarios.md", [Scenario, ScenarioFault]),
        ("mill-files.md", [model for model in spec.Section.__subclasses__() if model.__module__ == spec.__name__]),
    ],
)
def test_every_key_is_documented(name, models):
    words = set(re.findall(r"\w+", page(name)))
    assert {key for model in models for key in model.model_fields} - words == set()


def test_the_gallery_shows_every_fault_as_it_is_described_today():
    gallery = page("gallery/README.md").replace("\\", "")
    for kind in fault_types().values():
        assert f"## {kind.name}\n\n{kind.description}" in gallery


@pytest.mark.parametrize("path", [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")], ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\(([^)#:]+)[#)]", path.read_text(encoding="utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []
