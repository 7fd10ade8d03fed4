import ast
from pathlib import Path

import pytest

from millbench.benchmarks.runner import keys
from millbench.benchmarks.runner.entrants import Entrant
from millbench.benchmarks.runner.task import Task
from millbench.benchmarks.subjects import SUBJECTS
from millbench.methods.catalogue import METHODS


def test_the_pattern_finds_the_imports_that_the_parser_does():
    for module, path in keys._modules().items():
        names = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level
                names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        bearing = {name for name in names if name in keys._modules() and not name.startswith(keys._NO_BEARING)}
        assert bearing <= keys._imported(module), module


def task_keys():
    keys.code_digest.cache_clear()
    examiners = {track: subject.prepare.__module__ for subject in SUBJECTS for track in subject.tracks}
    return {
        name: Task(Entrant(name, each.target, each.tracks), "", "", examiners[each.tracks[0]], 0, False, 1, 1, 1).key
        for name in ("pls", "kg-bayes", "hybrid-notears", "autogluon", "causal-shap")
        for each in [METHODS[name]]
    }


@pytest.mark.parametrize(
    ("edited", "rerun"),
    [
        ("methods/catalogue.py", set()),
        ("methods/__init__.py", set()),
        ("benchmarks/reports/markdown.py", set()),
        ("methods/monitoring/limits.py", {"pls"}),
        ("methods/temperature/fdt_graph.toml", {"kg-bayes"}),
        ("methods/prediction/automl.py", {"autogluon"}),
        ("methods/graph/notears.py", {"hybrid-notears", "causal-shap"}),
        ("benchmarks/runner/exam.py", None),
        ("simulator/kernel/stand.py", None),
    ],
)
def test_an_edit_reruns_the_methods_that_it_can_affect(monkeypatch, edited, rerun):
    before, file_digest = task_keys(), keys.file_digest
    path = Path(keys.__file__).parents[2] / edited
    monkeypatch.setattr(keys, "file_digest", lambda each: "edited" if each == path else file_digest(each))
    after = task_keys()
    keys.code_digest.cache_clear()
    assert path.exists()
    assert {name for name in before if before[name] != after[name]} == (set(before) if rerun is None else rerun)
