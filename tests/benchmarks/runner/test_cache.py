import os

import pytest

from millbench.benchmarks import code_version as keys
from millbench.benchmarks.runner import cache as caching
from millbench.benchmarks.runner.cache import Cache
from millbench.records.errors import InputError


def add(cache, key, text="x" * 100):
    with cache.adding(key) as folder:
        (folder / "file").write_text(text)


def test_an_interrupted_entry_never_appears(tmp_path):
    cache = Cache(tmp_path)
    with pytest.raises(KeyboardInterrupt), cache.adding("a" * 32) as folder:
        (folder / "file").write_text("half")
        raise KeyboardInterrupt
    assert cache.find("a" * 32) is None and not any(cache.folder.iterdir())


def test_of_two_runs_that_write_one_entry_the_first_stays(tmp_path):
    cache = Cache(tmp_path)
    with cache.adding("a" * 32) as folder:
        (folder / "file").write_text("slow")
        add(Cache(tmp_path), "a" * 32, "quick")
    assert (cache.find("a" * 32) / "file").read_text() == "quick"


def test_pruning_drops_the_longest_unused_and_spares_what_is_in_use_or_not_ours(tmp_path):
    cache = Cache(tmp_path)
    for used_s, letter in enumerate("abcd"):
        add(cache, letter * 32)
        os.utime(cache.folder / (letter * 32), (used_s, used_s))
    (cache.folder / "notes").mkdir()
    os.utime(cache.folder / "notes", (0, 0))
    cache.find("a" * 32)
    cache.prune(most_bytes=2.5 * sum(path.stat().st_size for path in (cache.folder / ("a" * 32)).rglob("*")))
    assert sorted(path.name for path in cache.folder.iterdir()) == ["a" * 32, "d" * 32, "notes"]
    cache.prune(most_bytes=0)
    assert sorted(path.name for path in cache.folder.iterdir()) == ["a" * 32, "notes"]


def test_an_unusable_folder_names_the_remedy(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="--no-cache"):
        Cache(tmp_path / "file")


def test_a_run_during_which_millbench_was_edited_keeps_nothing(tmp_path, monkeypatch):
    source = tmp_path / "source.py"
    source.touch()
    os.utime(source, (0, 0))
    monkeypatch.setattr(keys, "sources", lambda *modules: [source])
    monkeypatch.setattr(caching, "code_was_edited", keys.code_was_edited)
    with Cache(tmp_path) as cache:
        add(cache, "a" * 32)
    with Cache(tmp_path) as cache:
        add(cache, "b" * 32)
        source.write_text("edited")
    assert [path.name for path in cache.folder.iterdir()] == ["a" * 32]


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_text("x" * 50 + "\0" * 10 + "x" * 40),
        lambda file: file.unlink(),
        lambda file: file.rename(file.with_name("other")),
    ],
    ids=["zeroed", "removed", "renamed"],
)
def test_a_damaged_entry_is_written_again(tmp_path, damage):
    add(cache := Cache(tmp_path), "a" * 32)
    damage(cache.find("a" * 32) / "file")
    folder = cache.get("a" * 32, lambda staged: (staged / "file").write_text("anew"))
    assert [path.read_text() for path in folder.iterdir()] == ["anew"]
