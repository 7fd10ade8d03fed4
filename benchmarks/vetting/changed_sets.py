"""Changing an evaluation set: learning from another, with dead sensors, or with only what a plant records."""

import pickle
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from millbench.benchmarks.tracks.evaluation_set import EvaluationSet, Writer, write_eval_set
from millbench.benchmarks.tracks.track import Case
from millbench.benchmarks.vetting.criteria import Stress
from millbench.methods.causes import Ledger
from millbench.records.coil import Coil
from millbench.records.digests import digest
from millbench.records.line import Line
from millbench.simulator.recorder.corruptions import dead

Change = Callable[[Case, Any], Any]  # of a case's question


@dataclass(frozen=True)
class Recorded:
    """What a plant records. A method must not be vetted on simulated channels that it will never get."""

    channels: Collection[str]
    facts: Collection[str]

    def of(self, item: Any) -> Any:
        match item:
            case Line():
                return item.with_only(self.channels, gauges=self._kept(item.gauges))
            case Coil():
                facts = {name: value for name, value in item.facts.items() if name in self.facts}
                return Coil(item.id, facts, item.signals[["time_s", *self._kept(item.signals.columns)]])
            case Case():
                return replace(item, channels=self._kept(item.channels))
            case Ledger():
                return replace(item, cases=[replace(case, coil=self.of(case.coil)) for case in item.cases])
            case list():
                return list(map(self.of, item))
        return item

    def _kept(self, channels: Collection[str]) -> tuple[str, ...]:
        return tuple(name for name in channels if name in self.channels)


@dataclass
class DeadSensors:
    """Each block of campaigns loses its own channels. A frozen one holds a usual value from the block's first coil."""

    stress: Stress
    seed: int
    _readings: dict[int, dict[str, float]] = field(default_factory=dict)

    def __call__(self, case: Case, question: Coil | pd.DataFrame) -> Coil | pd.DataFrame:
        rows = question.signals if isinstance(question, Coil) else question
        if case.block not in self._readings:
            sensors = [name for name in rows.columns if name != "time_s" and "_trim_" not in name]
            order = sorted(sensors, key=lambda name: digest(self.seed, case.block, name))
            held = rows[order[: self.stress.dead_sensors]].median()
            self._readings[case.block] = held.map(partial(dead, reading=self.stress.dead_reading)).to_dict()
        rows = rows.assign(**self._readings[case.block])
        return replace(question, signals=rows) if isinstance(question, Coil) else rows


def reworked(
    tested: Writer, learnt: Writer | None, recorded: Recorded | None, change: Change | None, path: Path
) -> EvaluationSet:
    """The questions of ``tested``, after what ``learnt`` has to learn from."""
    shown = recorded.of if recorded else lambda item: item
    eval_set = tested(path.with_suffix(".tested"))
    line, *training_data = pickle.loads(eval_set.training_data())
    real_ids = eval_set.real_ids
    if learnt is not None:
        other = learnt(path.with_suffix(".learnt"))
        known, *training_data = pickle.loads(other.training_data())
        line = line.model_copy(update={"influence": known.influence | line.influence})
        real_ids = other.real_ids | real_ids
        other.path.unlink()

    def questions() -> Iterator[tuple[Case, object, object]]:
        for case, (pickled, truth) in zip(eval_set.cases, eval_set.questions(eval_set.cases), strict=True):
            question = shown(pickle.loads(pickled))
            yield shown(case), change(case, question) if change else question, truth

    changed = write_eval_set(path, (shown(line), *map(shown, training_data)), questions())
    eval_set.path.unlink()
    return replace(changed, real_ids=real_ids)
