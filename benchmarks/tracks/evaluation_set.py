"""What a method learns from, and each case's question and truth, kept in a file so that memory stays small."""

import pickle
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO

from millbench.benchmarks.tracks.track import Case
from millbench.records.data_set import DataSet
from millbench.records.line import Line

_Place = tuple[int, int]  # offset and length in the set's file


@dataclass(frozen=True)
class EvaluationSet:
    """An index to one scratch file, which is written once and read for every method."""

    mill: str
    blocks: int
    cases: list[Case]  # in the order that methods meet them
    path: Path
    training_place: _Place
    places: dict[str, tuple[_Place, _Place]]  # by case: its question, its truth
    real_ids: dict[str, str] = field(default_factory=dict)  # by the alias that methods know a coil by

    def with_paths(self, moved: Callable[[Path], Path]) -> "EvaluationSet":
        return replace(self, path=moved(self.path))

    def with_real_ids(self, message: str) -> str:
        """A method's message, as the owner of the data can use it."""
        return re.sub(r"\w+", lambda word: self.real_ids.get(word[0], word[0]), message)

    def training_data(self) -> bytes:
        """The arguments of the fit, pickled. The first is the line."""
        with self.path.open("rb") as file:
            return _read(file, self.training_place)

    def questions(self, cases: Sequence[Case]) -> Iterator[tuple[bytes, Any]]:
        """Each case's pickled question, for the method, and its truth, for the scoring."""
        with self.path.open("rb") as file:
            for case in cases:
                question, truth = self.places[case.coil]
                yield _read(file, question), pickle.loads(_read(file, truth))


Writer = Callable[[Path], EvaluationSet]


@dataclass(frozen=True)
class TrackData:
    """One data set, made ready for a family of tracks."""

    data: DataSet
    summary: dict[str, Any]  # campaigns and coils by role, faulty_test_coils and left_out
    # Each is written only when a result is not in the cache. A key holds the tracks that share the set, and so a fit,
    # and a name for the set if a track has several.
    eval_sets: Mapping[tuple[str, ...], Writer]
    details: Any = None  # for the family's pictures


def write_eval_set(
    path: Path, training_data: tuple[Line, *tuple[object, ...]], questions: Iterable[tuple[Case, object, object]]
) -> EvaluationSet:
    """From the arguments of the fit, and each case with its question and its truth, in the order to ask them.

    ``training_data`` is written last, so ``questions`` may still add to it.
    """
    cases, places = [], {}
    with path.open("wb") as file:
        for case, question, truth in questions:
            cases.append(case)
            places[case.coil] = _write(file, question), _write(file, truth)
        training_place = _write(file, training_data)
    blocks = 1 + max((case.block for case in cases), default=0)
    return EvaluationSet(training_data[0].name, blocks, cases, path, training_place, places)


def _write(file: BinaryIO, item: object) -> _Place:
    return file.tell(), file.write(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))


def _read(file: BinaryIO, place: _Place) -> bytes:
    file.seek(place[0])
    return file.read(place[1])
