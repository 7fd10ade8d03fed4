"""The segment table as the methods of the graph and predict tracks meet it."""

from pathlib import Path
from typing import Any

import numpy as np

from millbench.benchmarks.runner.exam import Exam, exam_of
from millbench.benchmarks.runner.keys import digest
from millbench.benchmarks.scoring.jackknife import blocks_of
from millbench.benchmarks.shape.tables import ShapeTables
from millbench.benchmarks.tracks.track import Case
from millbench.records.data_set import DataSet
from millbench.records.roles import ROLES
from millbench.records.truth import Truth
from millbench.scenarios.shape_study import ShapeStudy


def census(data: DataSet, tables: ShapeTables) -> dict[str, Any]:
    counts = tables.segments.groupby("role")[["campaign", "coil"]].nunique()
    fault_counts = Truth(data.folder).coils["fault_count"].reindex(tables.test["coil"].unique())
    unused = len(data.coils) - int(counts["coil"].sum())
    return {
        "campaigns": {role: int(counts.at[role, "campaign"]) for role in ROLES},
        "coils": {role: int(counts.at[role, "coil"]) for role in ROLES},
        "faulty_test_coils": int((fault_counts > 0).sum()),
        "left_out": {"have no role or no whole row in the segment table": unused} if unused else {},
    }


def coil_cases(tables: ShapeTables, seed: int) -> dict[str, Case]:
    """A case for each test coil, in an order that tells nothing."""
    coils = tables.test.groupby("coil")["campaign"].agg(["first", "size"])
    blocks = blocks_of(coils["first"])
    cases = [Case(coil, str(campaign), blocks[campaign], size) for coil, campaign, size in coils.itertuples()]
    return {case.coil: case for case in sorted(cases, key=lambda case: digest(seed, case.coil))}


def predict_exam(tables: ShapeTables, seed: int, path: Path) -> Exam:
    by_coil = tables.test.groupby("coil")
    questions = (
        (case, rows[tables.features].reset_index(drop=True), rows["defective"].to_numpy())
        for case in coil_cases(tables, seed).values()
        for rows in [by_coil.get_group(case.coil)]
    )
    return exam_of(path, (tables.line, tables.training, tables.validation), questions)


def graph_exam(tables: ShapeTables, study: ShapeStudy, seed: int, path: Path) -> Exam:
    """A graph needs no labels and no held-out rows, so campaigns of every role are dealt into the tables."""
    rng, campaigns = np.random.default_rng(seed), tables.segments["campaign"]
    shuffled = rng.permutation(campaigns.unique())
    dealt = campaigns.map({campaign: place % study.graph_tables for place, campaign in enumerate(shuffled)})
    questions = []
    for block, rows in tables.segments.groupby(dealt):
        segments = rows[tables.features].sample(min(len(rows), study.graph_rows), random_state=rng, ignore_index=True)
        name = f"table {block + 1}"
        questions.append((Case(name, name, block, len(segments)), segments, tables.line))
    return exam_of(path, (tables.line,), questions)
