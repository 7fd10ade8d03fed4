import numpy as np
import pandas as pd
import pytest

from millbench.benchmarks.tracks.monitoring.data import write_coil_set
from millbench.benchmarks.tracks.shown_coils import shown_coil
from millbench.benchmarks.tracks.split import split
from millbench.records.coil import Coil
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.scenarios import Scenario, simulate


def write_eval_set(folder):
    data = DataSet(folder)
    return write_coil_set(data, split(data, 0), 0, False, folder.parent / "exam")


def timeline_of(eval_set, coil):
    return next(eval_set.questions([case for case in eval_set.cases if case.coil == coil]))[1]


def test_intervals_include_both_ends_and_never_fall_between_samples(toy_data):
    eval_set = write_eval_set(toy_data(edit=lambda coils, faults: faults[0].update(active_s=[[1.0, 2.0], [5.1, 5.2]])))
    assert np.flatnonzero(timeline_of(eval_set, "secret-3-2-u").active).tolist() == [2, 3, 4, 11]


def test_with_only_an_onset_the_fault_lasts_to_the_end(toy_data):
    eval_set = write_eval_set(toy_data(edit=lambda coils, faults: faults[0].update(active_s=None, onset_s=28.5)))
    assert np.flatnonzero(timeline_of(eval_set, "secret-3-2-u").active).tolist() == [57, 58, 59]


def test_metres_come_from_the_last_stand_and_bridge_gaps_in_its_speed(toy_data):
    folder = toy_data()
    line = DataSet(folder).line.model_copy(update={"stand_count": 2})
    (folder / "line.json").write_text(line.model_dump_json())
    signals = pd.read_parquet(folder / "signals.parquet")
    speeds = {"f1_speed_mps": 1.0, "f2_speed_mps": np.where(signals["time_s"] == 3, np.nan, 8.0)}
    signals.assign(**speeds).to_parquet(folder / "signals.parquet")
    assert timeline_of(write_eval_set(folder), "secret-3-2-u").rolled_m == pytest.approx(4.0 * np.arange(60))


def test_many_campaigns_share_a_bounded_number_of_blocks(toy_data):
    eval_set = write_eval_set(toy_data(test_campaigns=60))
    assert eval_set.blocks == len({case.block for case in eval_set.cases}) == 50
    assert len({(case.campaign, case.block) for case in eval_set.cases}) == 60


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda signals: signals.drop(columns="v"), "has no column 'v'"),
        (lambda signals: signals[::-1], "out of order"),
        (lambda signals: signals[60:], "has no rows for coil 'secret-0-0-healthy'"),
    ],
)
def test_damaged_signals_are_refused(toy_data, damage, complaint):
    folder = toy_data()
    damage(pd.read_parquet(folder / "signals.parquet")).to_parquet(folder / "signals.parquet", index=False)
    with pytest.raises(InputError, match=complaint):
        write_eval_set(folder)


def test_methods_get_the_facts_that_are_known_before_rolling_and_no_others(tmp_path):
    scenario = Scenario(mill="hsm1580", product="q345b-3.00x866", campaigns=1, coils=1, sample_period_s=0.4)
    coil = next(simulate(scenario, tmp_path / "data").read())
    known = {name: value for name, value in coil.facts.items() if name not in ("campaign", "coils_on_rolls")}
    later = dict.fromkeys(["start", "end", "crown_um", "flatness_iu", "fdt_c", "f1_force_kn", "Remark"], 1)
    shown = shown_coil(Coil(coil.id, {**coil.facts, **later}, coil.signals), "alias", [])
    assert list(shown.facts.items()) == list(known.items())
