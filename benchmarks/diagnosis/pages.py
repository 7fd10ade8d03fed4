"""``millbench diagnose`` as a function: from data sets to a page for each coil, and an overview of many."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from millbench.benchmarks.diagnosis import saving
from millbench.benchmarks.diagnosis.diagnoser import DEFAULT_MONITOR, PAGE_TITLE, CoilDiagnosis, Diagnoser
from millbench.benchmarks.diagnosis.overview.collecting import OVERVIEW_FILE, Overview, plant_zone
from millbench.benchmarks.diagnosis.overview.page import OVERVIEW_TITLE
from millbench.benchmarks.diagnosis.overview.rows import ABNORMAL
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError, did_you_mean

_HEAD_BYTES, _FOLDS = 1000, 4


def diagnose(
    data: str | Path,
    coils: Sequence[str] = (),
    out: str | Path = "millbench-out",
    *,
    reference: str | Path | None = None,
    mill: str | Path | None = None,
    monitor: str | None = None,
    graph: Path | None = None,
    seed: int = 0,
    save: str | Path | None = None,
    fitted: str | Path | None = None,
    trust: bool = False,
    shifts: str | None = None,
    time_zone: str | None = None,
) -> dict[Path, CoilDiagnosis]:
    """Diagnoses these coils, or the last one, against the ``reference`` or else the data set's other coils.

    Several coils also get an overview.
    """
    data_set, out = DataSet(data), Path(out)
    wanted = [_coil_id(data_set, coil) for coil in coils] or [data_set.coils.index[-1]]
    paths = {coil: _page_path(out, coil) for coil in wanted}
    overview = _overview(data_set, out, shifts, time_zone) if len(paths) > 1 else None
    found, zone = {}, plant_zone(time_zone)
    for diagnosis in _Learning(reference, mill, monitor, graph, seed, save, fitted, trust).diagnoses(data_set, wanted):
        found[path := paths[diagnosis.coil.id]] = diagnosis
        saving.write_whole(path, diagnosis.html(zone))
        if overview:
            overview.add(diagnosis, path)
    if overview:
        overview.write()
    return found


def diagnose_all(
    data: str | Path,
    out: str | Path = "millbench-out",
    *,
    reference: str | Path | None = None,
    mill: str | Path | None = None,
    monitor: str | None = None,
    graph: Path | None = None,
    seed: int = 0,
    save: str | Path | None = None,
    fitted: str | Path | None = None,
    trust: bool = False,
    shifts: str | None = None,
    time_zone: str | None = None,
) -> Overview:
    """Writes the overview of every coil, and a page for each abnormal one.

    No coil is its own reference. Without other coils to compare with, each quarter is held against the other three.
    """
    data_set, out = DataSet(data), Path(out)
    learning = _Learning(reference, mill, monitor, graph, seed, save, fitted, trust)
    overview, paths = _overview(data_set, out, shifts, time_zone), {c: _page_path(out, c) for c in data_set.coils.index}
    zone = plant_zone(time_zone)
    folds = min(_FOLDS, len(paths)) if learning.is_from(data_set) else 1
    if save is not None and folds > 1:
        raise InputError(f"--all fits {folds} times on {data}, so there is no one fit to save. Give a --reference.")
    for fold in range(folds):
        for diagnosis in learning.diagnoses(data_set, list(paths)[fold::folds]):
            path = paths[diagnosis.coil.id]
            if has_page := diagnosis.summary.verdict in ABNORMAL or path.exists():  # an old page must not stay
                saving.write_whole(path, diagnosis.html(zone))
            overview.add(diagnosis, path if has_page else None)
    overview.write()
    return overview


@dataclass(frozen=True)
class _Learning:
    reference: str | Path | None
    mill: str | Path | None
    monitor: str | None
    graph: Path | None
    seed: int
    save: str | Path | None
    fitted: str | Path | None
    trust: bool

    def is_from(self, data: DataSet) -> bool:
        """Another data set may number its coils in the same way, so only the folder tells."""
        return self.fitted is None and DataSet(self.reference or data.folder).folder.samefile(data.folder)

    def diagnoses(self, data: DataSet, wanted: Sequence[str]) -> Iterator[CoilDiagnosis]:
        if self.save is not None:
            saving.check_savable(Path(self.save))
        diagnoser = self._diagnoser(data, wanted)
        diagnoser.check_line(data)
        if self.save is not None:
            diagnoser.learn()
            saving.save(diagnoser, self.save)
        for coil in data.read(wanted):
            yield replace(diagnoser.diagnose(coil), profile=data.profile(coil.id))

    def _diagnoser(self, data: DataSet, wanted: Sequence[str]) -> Diagnoser:
        if self.fitted is None:
            return Diagnoser(
                data if self.reference is None else DataSet(self.reference),
                without=set(wanted) if self.is_from(data) else (),
                mill=self.mill,
                monitor=self.monitor or DEFAULT_MONITOR,
                graph=self.graph,
                seed=self.seed,
                lazy=True,
            )
        if any(each is not None for each in (self.reference, self.mill, self.monitor, self.graph)):
            raise InputError(
                f"{self.fitted}: is fitted already. Leave out --fitted, or --reference, --mill, --monitor and --graph."
            )
        return saving.load(self.fitted, self.trust)


def _overview(data: DataSet, out: Path, shifts: str | None, time_zone: str | None) -> Overview:
    return Overview(data, _own(out / OVERVIEW_FILE, OVERVIEW_TITLE), shifts, time_zone)


def _coil_id(data: DataSet, given: str) -> str:
    ids = {coil.casefold(): coil for coil in data.coils.index}
    if given not in data.coils.index and given.strip().casefold() not in ids:
        raise InputError(f"{data.folder}: has no coil {given!r}. {did_you_mean(given, ids)}")
    return given if given in data.coils.index else ids[given.strip().casefold()]


def _page_path(out: Path, coil: str) -> Path:
    """An id stays text: it cannot name another folder."""
    name = re.sub(r"[^\w.-]", lambda odd: quote(odd[0], safe="").replace("~", "%7E"), coil)
    return _own(out / f"diagnosis-{name}.html", PAGE_TITLE)


def _own(path: Path, title: str) -> Path:
    if path.exists():
        with path.open("rb") as file:
            if f"<title>{title}".encode() not in file.read(_HEAD_BYTES):
                raise InputError(
                    f"{path}: is no diagnosis, so it is not overwritten. Move it, or choose another --out."
                )
    return path
