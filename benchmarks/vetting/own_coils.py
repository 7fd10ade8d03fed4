"""Two tests on a plant's own coils: replayed as recorded, and with simulated faults added."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from millbench.benchmarks.runner.method_specs import MethodSpec
from millbench.benchmarks.runner.sources import PreparedData, given_source
from millbench.benchmarks.tracks.evaluation_set import EvaluationSet, TrackData
from millbench.benchmarks.tracks.monitoring import FAMILY
from millbench.benchmarks.tracks.monitoring.data import prepare, write_coil_set
from millbench.benchmarks.tracks.split import Split
from millbench.benchmarks.vetting.black_box import AskedOnce
from millbench.benchmarks.vetting.conditions import ConditionScores, Vetter
from millbench.records.data_set import DataSet
from millbench.records.digests import digest
from millbench.records.truth import Truth
from millbench.scenarios.plant.added_faults import add_faults
from millbench.scenarios.plant.healthy import roles_in_time
from millbench.simulator.spec import MillSpec


@dataclass(frozen=True)
class OwnCoils:
    replay: ConditionScores  # its cases are in rolling order
    added_faults: ConditionScores
    period_s: float
    left_out: dict[str, int]  # of the coils with added faults, by reason


def try_own_coils(vetter: Vetter, data: str | Path, mill: MillSpec, specs: Sequence[MethodSpec]) -> OwnCoils:
    """Methods learn from the same coils in both tests. A service meets each coil once, so its replay is shorter."""
    vetter = replace(vetter, boxes={name: AskedOnce(box) for name, box in vetter.boxes.items()})
    assert vetter.suite.data is not None
    adding = partial(vetter.on_progress, "Adding faults to the plant's coils")
    added = add_faults(data, mill, vetter.suite.data, vetter.scratch / "added", vetter.seed, adding)
    source = given_source(added.data.folder)
    track_data = prepare(source.data, vetter.suite, vetter.seed)
    with_faults = vetter.scored("own_coils", [PreparedData(FAMILY, source, track_data)], specs)

    recorded = given_source(data)
    recorded.data.line = source.data.line  # which has the mill's influence coefficients
    later = [coil for coil, role in roles_in_time(recorded.data).items() if role == "test"]
    if vetter.boxes:
        unchanged = set(added.data.coils.index) - set(Truth(added.data.folder).faults["coil"])
        later = [coil for coil in later if coil in unchanged]
    roles = Split(track_data.details.coils | {"test": later}, dict(recorded.data.coils["campaign"].astype(str)), {}, {})
    write = partial(_in_rolling_order, recorded.data, roles, vetter.seed, vetter.suite.show_gauges)
    replayed = PreparedData(
        FAMILY,
        replace(recorded, key=digest(recorded.key, source.key)),
        TrackData(recorded.data, roles.summary(), {("detect",): write}),
    )
    detectors = [spec.on(["detect"]) for spec in specs if "detect" in spec.tracks]
    replay = vetter.scored("replay", [replayed], detectors)
    return OwnCoils(replay, with_faults, recorded.data.line.sample_period_s, added.left_out)


def _in_rolling_order(data: DataSet, roles: Split, seed: int, show_gauges: bool, path: Path) -> EvaluationSet:
    eval_set = write_coil_set(data, roles, seed, show_gauges, path)
    cases = {case.coil: case for case in eval_set.cases}
    return replace(eval_set, cases=[cases[coil] for coil in roles.coils["test"]])
