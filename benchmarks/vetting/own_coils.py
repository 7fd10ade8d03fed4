"""Two trials on a plant's own coils: replayed as recorded, and with simulated faults added."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from millbench.benchmarks.runner.coil_exam import write_exam
from millbench.benchmarks.runner.entrants import Entrant
from millbench.benchmarks.runner.exam import Exam
from millbench.benchmarks.runner.keys import digest
from millbench.benchmarks.runner.sources import Prepared, given_source
from millbench.benchmarks.runner.split import Split
from millbench.benchmarks.runner.subject import Material
from millbench.benchmarks.subjects.monitoring import MONITORING, prepare
from millbench.benchmarks.vetting.trials import Bench, Trial
from millbench.records.data_set import DataSet
from millbench.scenarios.plant.added_faults import add_faults
from millbench.scenarios.plant.healthy import roles_in_time
from millbench.simulator.spec import MillSpec


@dataclass(frozen=True)
class OwnCoils:
    replay: Trial  # its cases are in rolling order
    added_faults: Trial
    period_s: float
    left_out: dict[str, int]  # of the coils with added faults, by reason


def try_own_coils(bench: Bench, data: str | Path, mill: MillSpec, entrants: Sequence[Entrant]) -> OwnCoils:
    """Methods learn from the same coils in both trials. They meet the plant's gaps too, as they would when live."""
    assert bench.suite.data is not None
    adding = partial(bench.on_progress, "Adding faults to the plant's coils")
    added = add_faults(data, mill, bench.suite.data, bench.scratch / "added", bench.seed, adding)
    source = given_source(added.data.folder)
    material = prepare(source.data, bench.suite, bench.seed, allow_gaps=True)
    with_faults = bench.scored("own_coils", [Prepared(MONITORING, source, material)], entrants)

    recorded = given_source(data)
    recorded.data.line = source.data.line  # which has the mill's influence coefficients
    later = [coil for coil, role in roles_in_time(recorded.data).items() if role == "test"]
    roles = Split(material.details.coils | {"test": later}, dict(recorded.data.coils["campaign"].astype(str)), {}, {})
    write = partial(_in_rolling_order, recorded.data, roles, bench.seed, bench.suite.show_gauges)
    replayed = Prepared(
        MONITORING,
        replace(recorded, key=digest(recorded.key, source.key)),
        Material(recorded.data, roles.census(), {("detect",): write}),
    )
    detectors = [entrant.on(["detect"]) for entrant in entrants if "detect" in entrant.tracks]
    replay = bench.scored("replay", [replayed], detectors)
    return OwnCoils(replay, with_faults, recorded.data.line.sample_period_s, added.left_out)


def _in_rolling_order(data: DataSet, roles: Split, seed: int, show_gauges: bool, path: Path) -> Exam:
    exam = write_exam(data, roles, seed, show_gauges, path, allow_gaps=True)
    cases = {case.coil: case for case in exam.cases}
    return replace(exam, cases=[cases[coil] for coil in roles.coils["test"]])
