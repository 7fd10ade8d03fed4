"""The exams of the explain and prescribe tracks, whose truth comes from rolling coils again."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from millbench.benchmarks.runner.exam import Exam, exam_of
from millbench.benchmarks.shape.defective_coils import only_faults, to_explain, to_prescribe_for
from millbench.benchmarks.shape.exams import coil_cases
from millbench.benchmarks.shape.tables import ShapeTables
from millbench.records.data_set import DataSet
from millbench.scenarios.rerolling import can_reroll
from millbench.scenarios.shape_study import ShapeStudy

_Questions = Callable[[], Iterable[tuple[str, object, object]]]  # coil, question, truth


def rerolled_exams(
    data: DataSet, tables: ShapeTables, study: ShapeStudy, seed: int
) -> dict[tuple[str, ...], partial[Exam]]:
    """None, unless the test coils with a defect can all be rolled again."""
    folder = data.folder.resolve()
    if not can_reroll(folder, tables.test.query("defective")["coil"].unique()):
        return {}
    questions: dict[str, _Questions] = {
        "explain": partial(to_explain, folder, tables, study.segments, study.explained_segments),
        "prescribe": partial(to_prescribe_for, folder, tables, study.segments, study.oracle_rolls),
    }
    return {(track,): partial(_exam, folder, tables, seed, asked) for track, asked in questions.items()}


def _exam(folder: Path, tables: ShapeTables, seed: int, questions: _Questions, path: Path) -> Exam:
    cases, by_coil = coil_cases(tables, seed), {coil: (question, truth) for coil, question, truth in questions()}
    for coil, fault in only_faults(folder).iterrows():
        if coil in cases:
            cases[coil] = replace(cases[coil], fault=fault["fault"], severity=fault["severity"])
    asked = ((case, *by_coil[coil]) for coil, case in cases.items() if coil in by_coil)
    return exam_of(path, (tables.line, tables.training, tables.shared_predictor()), asked)
