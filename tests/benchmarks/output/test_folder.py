import pytest

from millbench.benchmarks.output.folder import check_out_folder, staged_out_folder
from millbench.records.errors import InputError

NAMES = ("card.md", "failures.txt")


def write(out, **texts):
    with staged_out_folder(out, NAMES) as staged:
        for name in NAMES:
            if text := texts.get(name.partition(".")[0]):
                (staged / name).write_text(text)


def test_a_run_replaces_its_own_files_and_leaves_the_rest(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write(tmp_path, card="first", failures="a crash")
    write(tmp_path, card="second")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["card.md", "millbench.sha256", "notes.txt"]
    assert ((tmp_path / "card.md").read_text(), (tmp_path / "notes.txt").read_text()) == ("second", "mine")


@pytest.mark.parametrize("name", NAMES)
def test_a_file_that_the_user_wrote_or_edited_is_never_lost(tmp_path, name):
    write(tmp_path, card="first")
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="not overwritten"):
        write(tmp_path, card="second")
    assert (tmp_path / name).read_text() == "mine"


def test_a_failed_run_leaves_the_earlier_reports(tmp_path):
    write(tmp_path, card="first")
    with pytest.raises(OSError, match="disk full"), staged_out_folder(tmp_path, NAMES) as staged:
        (staged / "card.md").write_text("half")
        raise OSError("disk full")
    assert (tmp_path / "card.md").read_text() == "first"


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        check_out_folder(tmp_path / "file" / "out", NAMES)
