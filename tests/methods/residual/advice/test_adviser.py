from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from millbench.benchmarks.tracks.shape.defective_coils import defective_coils
from millbench.benchmarks.tracks.shape.tables import shape_tables
from millbench.methods.prediction.labelled import LabelledSegments
from millbench.methods.residual.advice import ResidualAdviser
from millbench.records.errors import InputError
from millbench.scenarios.mills import load_mill
from millbench.scenarios.shape_study import ShapeStudy, simulate_shape_study

FROM_MID_COIL = np.arange(12) >= 4


def fitted(line, training, **parameters):
    adviser = ResidualAdviser(**parameters)
    adviser.fit_to_predictor(line, training)
    return adviser


@pytest.fixture(scope="module")
def adviser(toy, training):
    return fitted(toy.line, training)


def left(mill, adviser, **fault):
    """The share of eight coils' rejected segments that stay so."""
    before = after = 0
    for seed in range(1000, 1008):
        features, rejected = mill.roll(seed, **fault)
        before += rejected.sum()
        after += mill.roll(seed, changes=adviser.prescribe(features, rejected).changes, **fault)[1].sum()
    return after / before


@pytest.mark.parametrize(
    "fault",
    [
        {"error_kn": 700.0},
        {"error_kn": -700.0},
        {"error_kn": np.linspace(0.0, -600.0, 12)},
        {"error_kn": 650.0, "order": (1250.0, 3.5)},
        {"delivery": 0.4},
        {"delivery": np.where(FROM_MID_COIL, 0.0, 1.0)},
    ],
    ids=["too flat", "too crowned", "warming", "new size", "weak jacks", "jacks that die"],
)
def test_it_cures_a_mill_that_it_was_not_developed_on(toy, adviser, fault):
    assert left(toy, adviser, **fault) < 0.1


def test_the_same_low_bending_gets_opposite_advice_by_how_it_came(toy, adviser):
    order, features = (1000.0, 2.0), toy.roll(1000)[0]
    usual_kn = features["f5_bending_kn"].to_numpy()
    sudden = np.where(FROM_MID_COIL, (usual_kn - toy.reach_kn - 20.0) / (usual_kn + toy.reach_kn), 1.0)
    weak = adviser.reason(*toy.roll(1000, delivery=sudden, order=order))
    warm = adviser.reason(*toy.roll(1000, error_kn=np.linspace(0.0, -600.0, 12), order=order))
    assert (weak.defects, warm.defects) == (("edge_wave",), ("centre_wave",))


def test_an_error_that_is_far_beyond_the_limit_looks_the_same(toy, adviser):
    assert adviser.prescribe(*toy.roll(1000, error_kn=700.0)) == adviser.prescribe(*toy.roll(1000, error_kn=1400.0))


def test_a_shift_makes_up_for_dead_jacks_upstream(toy, adviser):
    sound, dead = (toy.roll(1000, delivery=share, weak_stand=1)[0] for share in (1.0, 0.0))
    lost_mm = sound["f2_bending_kn"].mean() / toy.kn_per_shift_mm
    assert adviser.prescribe(dead, np.ones(12, bool)).changes == pytest.approx({"f2_shift_mm": lost_mm}, rel=0.12)


@pytest.mark.parametrize(
    "fault", [{"error_kn": 450.0}, {"error_kn": -1000.0}, {"error_kn": 1400.0}, {"delivery": 0.6}], ids=str
)
def test_the_gauges_reading_tells_the_size_and_the_way(toy, adviser, fault):
    assert left(toy, adviser, gauge=True, **fault) < 0.1


def test_it_undoes_set_points_that_were_moved_by_lot(toy):
    rng, names = np.random.default_rng(0), [f"f{number}_bending_kn" for number in range(1, toy.stands + 1)]
    moves = [dict(zip(names, rng.uniform(-600.0, 600.0, toy.stands), strict=True)) for _ in range(260)]
    features, rejected = zip(*(toy.roll(seed, changes=move) for seed, move in enumerate(moves)), strict=True)
    coils = np.repeat(np.arange(240), 12)
    training = LabelledSegments(pd.concat(features[:240]), np.concatenate(rejected[:240]), coils, coils // 8)
    adviser, after = fitted(toy.line, training), 0
    for seed in range(240, 260):
        advice = adviser.prescribe(features[seed], rejected[seed]).changes
        after += toy.roll(seed, changes=dict(pd.Series(advice, dtype=float).add(pd.Series(moves[seed]), fill_value=0)))[
            1
        ].sum()
    assert after < 0.2 * np.sum(rejected[240:])


def test_it_claims_less_where_it_has_to_guess(toy, adviser):
    guessed, measured = (adviser.reason(*toy.roll(1000, error_kn=700.0, gauge=gauge)) for gauge in (False, True))
    assert measured.expected_defect_rate < 0.15 < guessed.expected_defect_rate < 0.7


def of_sizes(training, widths_mm):
    kept = training.features["ordered_width_mm"].isin(widths_mm).to_numpy()
    features = training.features[kept].reset_index(drop=True)
    return LabelledSegments(features, training.defective[kept], training.coils[kept], training.campaigns[kept])


@pytest.mark.parametrize("widths_mm", [[1000.0], [1000.0, 1100.0], [1000.0, 1100.0, 1400.0]])
def test_a_new_sizes_ordinary_bending_is_no_fault(toy, training, widths_mm):
    """On this mill the set-up gives each size other bending in F2."""
    own_kn = {1000.0: 0.0, 1100.0: 300.0, 1400.0: -250.0, 1500.0: 700.0}
    features = training.features.copy()
    features["f2_bending_kn"] += features["ordered_width_mm"].map(own_kn)
    adviser = fitted(toy.line, of_sizes(replace(training, features=features), widths_mm))
    features, rejected = toy.roll(1003, error_kn=700.0)
    features["f2_bending_kn"] += own_kn[1500.0]
    found = adviser.reason(features, rejected)
    assert found.defects in [(), ("edge_wave",)] and bool(found.changes) == bool(found.defects)


def test_a_new_size_that_takes_more_force_is_advised_like_the_known_ones(toy, adviser):
    features, rejected = toy.roll(1000, error_kn=650.0, order=(1250.0, 3.5), gauge=True)
    features[["f2_force_kn", "f5_force_kn"]] *= 1.5
    assert adviser.reason(features.drop(columns="flatness_iu"), rejected).defects in [(), ("edge_wave",)]
    assert adviser.reason(features, rejected).defects == ("edge_wave",)


def test_bending_that_stands_in_for_a_spent_shift_is_no_fault(toy, adviser):
    spent = {"f2_shift_mm": -300.0, "f2_bending_kn": 500.0}
    features, rejected = toy.roll(1000, error_kn=700.0, changes=spent, gauge=True)
    assert adviser.reason(features.drop(columns="flatness_iu"), rejected).defects in [(), ("edge_wave",)]
    assert adviser.reason(features, rejected).defects == ("edge_wave",)


def test_with_no_sign_in_the_bending_load_goes_forward_but_not_up_to_the_limit(toy, adviser):
    features = toy.roll(1000, order=(1840.0, 7.0))[0]
    changes = adviser.prescribe(features, np.ones(12, bool)).changes
    assert 0.0 < changes.pop("f1_force_kn") < 30000.0 - features["f1_force_kn"].mean()
    assert len(changes) == 4 and all(name.endswith("force_kn") and size < 0.0 for name, size in changes.items())


@pytest.mark.parametrize(
    "unlike", [{"stands": 1, "cycle_mm": 0.0}, {"stands": 2}, {"shift_mm": (0.0, 0.0), "cycle_mm": 0.0}]
)
def test_a_poorer_mill_is_still_helped(toy, unlike):
    mill = replace(toy, **unlike)
    assert left(mill, fitted(mill.line, mill.training(80)), error_kn=600.0) < 0.3


def test_without_limits_advice_keeps_to_what_was_tried(toy, training):
    adviser = fitted(toy.line.model_copy(update={"limits": {}}), training, load_relief=0.0)
    changes = adviser.prescribe(*toy.roll(1000, error_kn=700.0)).changes
    set_to = toy.roll(1000)[0][list(changes)].mean() + list(changes.values())
    tried = training.features[list(changes)]
    assert changes and set_to.between(tried.min() - 1.0, tried.max() + 1.0).all()


@pytest.mark.parametrize("coils", [1, 2, 5, 12])
def test_a_handful_of_coils_gives_finite_advice(toy, coils):
    sound = toy.training(coils)
    adviser = fitted(toy.line, replace(sound, defective=np.zeros_like(sound.defective)))
    for fault in ({"error_kn": 700.0}, {"delivery": 0.0}):
        assert np.isfinite(list(adviser.prescribe(*toy.roll(1001, **fault)).changes.values())).all()


def test_segments_that_lack_a_reading_are_passed_over(toy, adviser):
    features, rejected = toy.roll(1000, error_kn=700.0)
    features.loc[:2, "f3_force_kn"] = np.nan
    assert adviser.prescribe(features, rejected) == adviser.prescribe(features[3:], rejected[3:])
    assert not adviser.prescribe(features, np.arange(12) < 3).changes


def test_a_gap_in_the_training_table_and_a_column_of_text_do_no_harm(toy, training):
    gappy = training.features.copy()
    gappy.loc[3, "f5_bending_kn"], gappy.loc[5, "ordered_width_mm"] = np.nan, 0.0
    features, rejected = toy.roll(1000, error_kn=700.0)
    advice = fitted(toy.line, replace(training, features=gappy)).prescribe(features.assign(coil="A1"), rejected)
    assert not toy.roll(1000, error_kn=700.0, changes=advice.changes)[1].any()


def test_bad_input_is_refused(toy, training):
    with pytest.raises(InputError, match="have no f2_shift_mm"):
        fitted(toy.line, replace(training, features=training.features.drop(columns="f2_shift_mm")))
    with pytest.raises(InputError, match="load_relief is 20"):
        ResidualAdviser(load_relief=20)
    with pytest.raises(InputError, match="sound segments"):
        fitted(toy.line, replace(training, defective=np.ones_like(training.defective)))


def test_it_halves_the_defects_of_simulated_coils_without_side_effects(tmp_path):
    study = ShapeStudy(
        training_campaigns=12,
        limit_campaigns=2,
        test_campaigns=4,
        coils_per_campaign=8,
        faults=("bending_error", "wrong_roll_crown"),
        severities=(1.0, 2.0),
        last_stand_share=1.0,
        products=2,
    )
    data = simulate_shape_study(study, load_mill("hsm2250"), tmp_path / "data", seed=100)
    tables = shape_tables(data, seed=100)
    adviser, before, after = fitted(tables.line, tables.training), 0, 0
    for _, rows, trial in defective_coils(data.folder, tables, study.segments):
        features = rows[tables.features]
        advice = adviser.prescribe(features, rows["defective"].to_numpy())
        outcome = trial.roll(trial.move_for(advice.changes, features.mean()))
        before, after = before + trial.as_rolled.defective.sum(), after + outcome.defective.sum()
        assert not outcome.pushed_out.any()
    assert before > 100 and after < before / 2
