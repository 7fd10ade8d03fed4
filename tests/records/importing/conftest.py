from dataclasses import dataclass
from itertools import count

import pytest

from millbench.records.data_set import DataSet
from millbench.records.importing.exports import MappingNeededError, import_exports
from millbench.records.importing.report import ImportReport
from millbench.records.truth import Truth


@dataclass
class Imported:
    data: DataSet
    report: ImportReport

    @property
    def truth(self):
        return Truth(self.data.folder)

    @property
    def unused(self):
        return (self.data.folder / "import-unused.csv").read_text(encoding="utf-8-sig").splitlines()[1:]

    def values(self, channel):
        return [coil.signals[channel].tolist() for coil in self.data.read()]


@pytest.fixture
def imported(tmp_path):
    """Writes files from text or bytes, and imports them. The mapping is given without its first line."""
    runs = count()

    def run(files, mapping=None):
        (folder := tmp_path / f"run{next(runs)}").mkdir()
        for name, content in files.items():
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        if mapping is not None:
            (folder / "map.toml").write_text(f"format = 1\n{mapping}", encoding="utf-8")
        report = import_exports([folder / name for name in files], folder / "out", mapping and folder / "map.toml")
        return Imported(DataSet(folder / "out"), report)

    return run


@pytest.fixture
def drafted(tmp_path):
    """The draft that these files get when they are imported without a mapping, without its format."""
    runs = count()

    def run(files):
        (folder := tmp_path / f"draft{next(runs)}").mkdir()
        for name, content in files.items():
            (folder / name).write_text(content, encoding="utf-8")
        with pytest.raises(MappingNeededError):
            import_exports([folder], folder / "out")
        return (folder / "out" / "mapping.toml").read_text(encoding="utf-8").replace("format = 1", "")

    return run
