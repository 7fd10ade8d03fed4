"""``millbench diagnose`` as a function: from data sets to a page for each coil."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from millbench.benchmarks.diagnosis import saving
from millbench.benchmarks.diagnosis.diagnoser import DEFAULT_MONITOR, PAGE_TITLE, CoilDiagnosis, Diagnoser
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError, did_you_mean

_HEAD_BYTES = 1000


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
) -> dict[Path, CoilDiagnosis]:
    """Diagnoses these coils, or the last one, against the ``reference`` or else the data set's other coils."""
    data_set = DataSet(data)
    wanted = [_coil_id(data_set, coil) for coil in coils] or [data_set.coils.index[-1]]
    paths = {coil: _page_path(Path(out), coil) for coil in wanted}
    if save is not None:
        saving.check_savable(Path(save))
    if fitted is None:
        others = data_set if reference is None else DataSet(reference)
        # Another data set may number its coils in the same way.
        without = wanted if others.folder.samefile(data_set.folder) else ()
        diagnoser = Diagnoser(
            others, without=without, mill=mill, monitor=monitor or DEFAULT_MONITOR, graph=graph, seed=seed, lazy=True
        )
    elif any(each is not None for each in (reference, mill, monitor, graph)):
        raise InputError(
            f"{fitted}: is fitted already. Leave out --fitted, or --reference, --mill, --monitor and --graph."
        )
    else:
        diagnoser = saving.load(fitted, trust)
    diagnoser.check_line(data_set)
    if save is not None:
        diagnoser.learn()
        saving.save(diagnoser, save)
    found = {}
    for coil in data_set.read(wanted):
        found[paths[coil.id]] = diagnosis = replace(diagnoser.diagnose(coil), profile=data_set.profile(coil.id))
        saving.write_whole(paths[coil.id], diagnosis.html())
    return found


def _coil_id(data: DataSet, given: str) -> str:
    ids = {coil.casefold(): coil for coil in data.coils.index}
    if given not in data.coils.index and given.strip().casefold() not in ids:
        raise InputError(f"{data.folder}: has no coil {given!r}. {did_you_mean(given, ids)}")
    return given if given in data.coils.index else ids[given.strip().casefold()]


def _page_path(out: Path, coil: str) -> Path:
    """An id stays text: it cannot name another folder."""
    name = re.sub(r"[^\w.-]", lambda odd: quote(odd[0], safe="").replace("~", "%7E"), coil)
    if (path := out / f"diagnosis-{name}.html").exists():
        with path.open("rb") as file:
            if f"<title>{PAGE_TITLE}".encode() not in file.read(_HEAD_BYTES):
                raise InputError(
                    f"{path}: is no diagnosis, so it is not overwritten. Move it, or choose another --out."
                )
    return path
