from pathlib import Path

import pytest

from millbench.benchmarks import code_version


def digests():
    cached = code_version.rolling_digest, code_version.installation, code_version.code_digest
    for function in cached:
        function.cache_clear()
    found = code_version.rolling_digest(), code_version.code_digest()
    for function in cached:
        function.cache_clear()
    return found


@pytest.mark.parametrize(
    ("edited", "rolls_again"),
    [
        ("methods/monitoring/limits.py", False),
        ("methods/temperature/fdt_graph.toml", False),
        ("benchmarks/tracks/monitoring/detect.py", False),
        ("simulator/kernel/stand.py", True),
        ("scenarios/study.py", True),
    ],
)
def test_any_edit_scores_again_but_only_one_to_the_mill_rolls_again(monkeypatch, edited, rolls_again):
    before, file_digest = digests(), code_version.file_digest
    path = Path(code_version.__file__).parents[1] / edited
    monkeypatch.setattr(code_version, "file_digest", lambda each: "edited" if each == path else file_digest(each))
    assert [old != new for old, new in zip(before, digests(), strict=True)] == [rolls_again, True]


@pytest.mark.parametrize(
    ("library", "changed"), [("unrelated", [False, False]), ("xgboost", [False, True]), ("numba", [True, True])]
)
def test_only_a_library_that_can_change_a_figure_counts(tmp_path, monkeypatch, library, changed):
    before = digests()
    (information := tmp_path / f"{library}-99.dist-info").mkdir()
    (information / "METADATA").write_text(f"Name: {library}\nVersion: 99\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert [old != new for old, new in zip(before, digests(), strict=True)] == changed
