from pathlib import Path

import pytest

from millbench.benchmarks.runner import keys


def digests():
    return keys.rolling_digest.__wrapped__(), keys.code_digest.__wrapped__()


@pytest.mark.parametrize(
    ("edited", "rolls_again"),
    [
        ("methods/monitoring/limits.py", False),
        ("methods/temperature/fdt_graph.toml", False),
        ("benchmarks/tracks/detect.py", False),
        ("simulator/kernel/stand.py", True),
        ("scenarios/study.py", True),
    ],
)
def test_any_edit_scores_again_but_only_one_to_the_mill_rolls_again(monkeypatch, edited, rolls_again):
    before, file_digest = digests(), keys.file_digest
    path = Path(keys.__file__).parents[2] / edited
    monkeypatch.setattr(keys, "file_digest", lambda each: "edited" if each == path else file_digest(each))
    assert [old != new for old, new in zip(before, digests(), strict=True)] == [rolls_again, True]


@pytest.mark.parametrize(
    ("library", "changed"), [("unrelated", [False, False]), ("lightgbm", [False, True]), ("numba", [True, True])]
)
def test_only_a_library_that_can_change_a_figure_counts(tmp_path, monkeypatch, library, changed):
    before = digests()
    (information := tmp_path / f"{library}-99.dist-info").mkdir()
    (information / "METADATA").write_text(f"Name: {library}\nVersion: 99\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert [old != new for old, new in zip(before, digests(), strict=True)] == changed
