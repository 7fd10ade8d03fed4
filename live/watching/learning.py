"""Which coils the detector and the diagnosis learn from, and when they learn again."""

from dataclasses import dataclass
from pathlib import Path

from millbench.benchmarks.diagnosis.watching import (
    as_watched,
    has_every_channel,
    most_held,
    training_and_limits,
    watched_line,
)
from millbench.benchmarks.tracks.shown_coils import shown_coil
from millbench.live.store.store import Store
from millbench.records import truth
from millbench.records.coil import Coil
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.roles import ROLES
from millbench.scenarios.plant.healthy import evenly_spaced, healthy_coils

OWN_COIL_COUNTS = (12, 24, 48, 96)  # a line without a reference learns from its own coils when it has this many
_MOST_COILS = 200


@dataclass
class Reference:
    """Without a ``given`` data set, it is the store."""

    store: Store
    given: Path | None = None

    @property
    def folder(self) -> Path:
        return (self.given or self.store.folder).absolute()

    def edition(self) -> int:
        """It rises when there is more to learn from, and is 0 while there is too little."""
        return 1 if self.given else sum(self.store.finished_count() >= count for count in OWN_COIL_COUNTS)


def check_reference(data: DataSet, line: Line) -> None:
    theirs, ours = data.line.sample_period_s, line.sample_period_s
    if not data.has_signals or data.line.stand_count != line.stand_count or abs(theirs - ours) > 0.1 * ours:
        raise InputError(
            f"{data.folder}: has {data.line.stand_count} stands sampled every {theirs:g} s, and the line "
            f"{line.stand_count} every {ours:g} s. Give a reference from the same mill, recorded in the same way."
        )


def training_data(data: DataSet, channels: list[str]) -> tuple[Line, list[Coil], list[Coil]]:
    """As in a run, if the data set gives roles. Otherwise its healthy coils, less those that look faulty."""
    roles = dict(truth.Truth(data.folder).coils["role"].dropna()) if data.has_truth else {}
    healthy = [coil for coil in healthy_coils(data) if not roles or roles.get(coil) in ("train", "limits")]
    if not healthy:
        raise InputError(f"{data.folder}: has no healthy coil to learn from. Give some with --reference.")
    coils = list(data.read(healthy if roles else evenly_spaced(healthy, min(_MOST_COILS, most_held(data)))))
    line = data.line.with_only(channels)
    if not roles:
        from millbench.benchmarks.diagnosis.screening import Screen  # it loads residual, which takes a second

        line = watched_line(line, coils)
        screen = Screen(line, coils)
        coils = [
            as_watched(line, coil) for coil in coils if has_every_channel(line, coil) and not screen.looks_faulty(coil)
        ]
        roles = {coil.id: role for role, own in zip(ROLES, training_and_limits(coils), strict=False) for coil in own}
    training, limits = (
        [shown_coil(coil, coil.id, line.channels) for coil in coils if roles[coil.id] == role]
        for role in ("train", "limits")
    )
    return line, training, limits
