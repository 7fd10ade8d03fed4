import json
import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from millbench.cli.app import app
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.scenarios.mills import load_mill
from millbench.scenarios.plant.calibration import calibrate, errors_on, verdict_on
from millbench.scenarios.plant.constants import force_and_heat_constants, housing_constants
from millbench.scenarios.plant.mill_file import mill_file_text
from millbench.scenarios.plant.realism import realism
from millbench.scenarios.plant.summaries import summarised


def rms(errors, kind):
    return np.sqrt((errors.filter(like=kind) ** 2).mean()).max()


@pytest.fixture(scope="module")
def summaries(plant):
    data = DataSet(plant)
    return summarised(data.line, data.read())


@pytest.fixture
def coil_table(plant, summaries, tmp_path):
    """The plant as a Level-2 table, with a value for each stand and no signals."""

    def write(edit=lambda table: table, stand_count=7):
        wanted = r"^(grade|width_mm|bar_mm|f[ed]t_c|isc\d_flow_m3h|f\d_(force_kn|gap_mm|speed_mps))$"
        table = edit(summaries.filter(regex=wanted).assign(thickness_mm=summaries["ordered_mm"], campaign="one"))
        table.rename_axis("coil").reset_index().to_parquet(tmp_path / "coils.parquet")
        line = DataSet(plant).line.model_copy(update={"stages": (), "sample_period_s": 0.0, "stand_count": stand_count})
        (tmp_path / "line.json").write_text(line.model_dump_json())
        return tmp_path

    return write


def test_fifty_coils_of_a_hidden_mill_predict_other_coils_within_3_percent_and_5_kelvin(calibration, record, tmp_path):
    (tmp_path / "mill.toml").write_text(mill_file_text(calibration.mill))
    errors = errors_on(load_mill(tmp_path / "mill.toml"), record(seed=2))
    assert errors.notna().sum().min() == 50
    for each in (errors, calibration.held_out_errors):
        assert rms(each, "force") < 3 and rms(each, "fdt") < 5
    assert rms(calibration.start_errors, "force") > 9 and rms(calibration.start_errors, "fdt") > 5


def test_intervals_hold_the_hidden_constants(calibration, hidden_mill):
    constants = force_and_heat_constants(hidden_mill, calibration.mill.grades) + housing_constants(hidden_mill)
    true = {constant.name: constant.of(hidden_mill) for constant in constants}
    fitted = {each.name: each for each in calibration.constants}
    assert sum(abs(np.log(each.value / true[name])) > np.log1p(each.uncertainty) for name, each in fitted.items()) <= 2
    for name in ("line spray_w_mk", *(f"F{stand} modulus_kn_per_mm" for stand in range(1, 8))):
        assert fitted[name].determined and fitted[name].value == pytest.approx(true[name], rel=0.06)
    assert not fitted["line emissivity"].determined


def test_sensor_noise_is_recovered(calibration, hidden_mill):
    for key in ("fdt_k", "fet_k", "tension", "gap_mm", "thickness"):
        assert getattr(calibration.mill.sensors, key) == pytest.approx(getattr(hidden_mill.sensors, key), rel=0.15)


def test_the_classifier_guesses_on_one_mill_and_finds_what_differs(summaries, record):
    data = DataSet(record(seed=3))
    same = summarised(data.line, data.read()).set_axis(summaries.index)
    assert realism(summaries, same, 0).roc_auc < 0.75
    told = realism(summaries, same.assign(**{"f3_gap_mm noise": 3 * same["f3_gap_mm noise"]}), 0)
    assert told.low > 0.75 and told.giveaways[0].feature == "f3_gap_mm noise"


def test_a_coil_table_is_enough_and_a_few_wrong_rows_do_not_bend_the_fit(coil_table, plant):
    def spoil(table):
        table.loc[table.index[3::12], "f4_force_kn"] *= 1.6
        table.loc[table.index[5], "fet_c"] = 0.0
        table.loc[table.index[6], "f2_speed_mps"] *= 3
        table.loc[table.index[7], "fdt_c"] = 0.0
        return table

    found = calibrate(coil_table(spoil))
    assert found.left_out == {
        "have no fet_c from 750 to 1150": 1,
        "have speeds or thicknesses that no pass schedule fits": 1,
    }
    errors = errors_on(found.mill, plant)
    assert rms(errors, "force") < 3 and rms(errors, "fdt") < 5
    assert not any(each.determined for each in found.noise)


def test_set_up_values_of_one_product_leave_the_moduli_undetermined(record):
    folder = record(seed=4, campaigns=2, bare=False, product="q345b-3.00x866", sample_period_s=2.0)
    shutil.rmtree(folder / "truth")
    (folder / "line.json").write_text(DataSet(folder).line.model_copy(update={"stages": ()}).model_dump_json())
    found = calibrate(folder)
    assert rms(found.held_out_errors, "force") < 3
    assert found.verdict.outcome == "undecided" and "force is a set-up value" in found.verdict.reason
    assert found.planned == ["fet_c", "fdt_c", "force_kn", "gap_mm"] and found.assumed == ["tension_mpa"]
    assert not any(each.determined for each in found.constants if "modulus" in each.name)


def test_coils_that_are_labelled_faulty_are_left_out(record):
    faults = [{"name": "wrong_grade", "coils": [2, 3]}]
    found = calibrate(record(seed=5, campaigns=2, coils=8, bare=False, faults=faults, product="q345b-3.00x866"))
    assert found.left_out == {"are labelled faulty": 4}
    assert rms(found.held_out_errors, "force") < 3


@pytest.mark.parametrize(
    ("edit", "stands", "message"),
    [
        (lambda table: table.drop(columns=["width_mm", "f3_force_kn"]), 7, "needs width_mm, f3_force_kn"),
        (lambda table: table.assign(f1_force_kn=table["f1_force_kn"] / 1000), 7, "50 have no f1_force_kn.*units"),
        (lambda table: pd.DataFrame({"X1": table["fet_c"]}), 0, "has 0 stands"),
    ],
)
def test_bad_input_names_its_cause(coil_table, edit, stands, message):
    with pytest.raises(InputError, match=message):
        calibrate(coil_table(edit, stands))


@pytest.mark.parametrize("count", [1, 2, 6])
def test_a_few_coils_give_a_mill_that_predicts_better_but_no_pass(coil_table, plant, tmp_path, count):
    data = coil_table(lambda table: table[table["grade"] == table["grade"].iloc[0]][:count])
    done = CliRunner().invoke(app, ["calibrate", str(data), "--out", str(out := tmp_path / "mill")])
    assert done.exit_code == 0 and "A pass needs 10 coils" in done.stdout
    errors = errors_on(load_mill(out / "mill.toml"), plant)
    assert rms(errors, "force") < 0.6 * rms(errors_on(load_mill("hsm1580"), plant).loc[errors.index], "force")
    assert rms(errors, "fdt") < 5


def test_a_grade_that_no_mill_knows_is_fitted_and_one_that_was_not_fitted_proves_nothing(coil_table, plant):
    found = calibrate(coil_table(lambda table: table.assign(grade="new " + table["grade"])), check=plant)
    assert rms(found.held_out_errors, "force") < 3
    assert (
        found.verdict.outcome == "undecided" and "second data set, force could be compared on 0" in found.verdict.reason
    )


@pytest.mark.parametrize("with_temperatures", [False, True])
def test_set_ups_without_speeds_give_forces_and_leave_fdt_untested(coil_table, summaries, plant, with_temperatures):
    def as_set_ups(table):
        planned = {f"f{n}_setup_thickness_mm": summaries[f"f{n + 1}_entry_thickness_mm"] for n in range(1, 7)}
        planned |= {f"f{n}_setup_temperature_c": summaries[f"f{n}_temperature_c"] for n in (1, 7) if with_temperatures}
        return table.drop(columns=table.filter(like="speed").columns).assign(**planned)

    found = calibrate(coil_table(as_set_ups))
    assert rms(found.held_out_errors, "force") < 3 and rms(errors_on(found.mill, plant), "force") < 6
    assert found.verdict.outcome == "undecided" and "FDT could be compared on 0" in found.verdict.reason
    assert "speed_mps" in found.assumed


def scaled(factor, columns="force"):
    return lambda table: table.assign(**factor * table.filter(like=columns))


def scattered(column, size):
    return lambda table: table.assign(**{column: table[column] * (1 + size * (-1) ** np.arange(len(table)))})


@pytest.mark.parametrize(
    ("edit", "outcome", "words"),
    [
        (scattered("f7_force_kn", 0.1), "pass", "The limits are 6 % and 10 K"),  # as a real plant's set-up does
        (scattered("f5_force_kn", 0.2), "fail", "misses force by 7."),
        (scattered("fdt_c", 0.015), "fail", "and FDT by 1"),
        (scaled(1 / 9.80665), "fail", "Check their unit"),
        (scaled(1.6), "pass", "The limits are 6 % and 10 K"),  # a hard grade
        (scaled(0.5), "fail", "sum of both sides"),
        (scaled(2, "f3_force"), "fail", "forces of F3 are"),
        (lambda table: table.drop(columns="fdt_c"), "undecided", "FDT could be compared on 0 of 50"),
        (lambda table: table.rename(columns={"fdt_c": "fdt_target_c"}), "undecided", "Import the measured FDT"),
        (lambda table: table.assign(fet_c=table["fet_c"][::3]), "undecided", "of 50 coils, and half are needed"),
        (lambda table: table.assign(grade=np.arange(50) // 10), "undecided", "force could be compared on 0 of 50"),
    ],
)
def test_the_verdict_is_in_the_exit_code_the_words_and_every_file(coil_table, tmp_path, edit, outcome, words):
    done = CliRunner().invoke(app, ["calibrate", str(coil_table(edit)), "--out", str(out := tmp_path / "mill")])
    assert done.exit_code == (outcome != "pass") and words in done.stdout.splitlines()[-1]
    assert words in (out / "calibration.html").read_text().split("</p>")[0]
    assert json.loads((out / "calibration.json").read_text())["verdict"]["outcome"] == outcome
    assert load_mill(out / "mill.toml").calibration.outcome == outcome


def test_a_wrong_unit_that_the_fit_takes_up_fails_again_from_the_failed_mill(coil_table, tmp_path):
    found = calibrate(data := coil_table(scaled(2)))
    assert rms(found.held_out_errors, "force") < 6 and found.verdict.outcome == "fail"
    (tmp_path / "failed.toml").write_text(mill_file_text(found.mill))
    assert calibrate(data, tmp_path / "failed.toml").verdict.outcome == "fail"


def test_a_second_data_set_counts_in_the_verdict(coil_table, plant):
    verdict = calibrate(plant, check=coil_table(scaled(1.1))).verdict
    assert verdict.outcome == "fail" and "On the second data set" in verdict.reason


def test_any_mill_is_held_to_a_plant_s_coils(calibration, hidden_mill, plant, coil_table):
    assert verdict_on(hidden_mill, plant).passed and verdict_on(calibration.mill, plant).passed
    assert verdict_on(hidden_mill, coil_table(lambda table: table[:5])).outcome == "provisional"
    assert verdict_on(load_mill("hsm1580"), plant).outcome == "fail"
    assert verdict_on(hidden_mill, coil_table(lambda table: table.assign(grade="other"))).outcome == "undecided"


def test_the_verdict_changes_no_digest(calibration):
    bare = calibration.mill.model_copy(update={"calibration": None})
    assert calibration.mill.calibration.passed and bare.model_dump_json() == calibration.mill.model_dump_json()


@pytest.mark.parametrize(
    ("edit", "red_charts"),
    [(scaled(1), []), (scattered("f5_force_kn", 0.25), ["OVER"]), (scaled(1 / 9.80665), ["No steel explains"])],
)
def test_the_page_of_a_failed_fit_looks_failed(coil_table, tmp_path, open_page, edit, red_charts):
    CliRunner().invoke(app, ["calibrate", str(coil_table(edit)), "--out", str(tmp_path / "mill")])
    figures = open_page(tmp_path / "mill/calibration.html").locator("figure").all()
    red = 'path[fill="#c62f1e"], path[fill="rgb(198,47,30)"], path[fill="rgba(198,47,30,1)"]'
    captions = [each.locator("figcaption").inner_text() for each in figures if each.locator(red).count() >= 7]
    assert len(figures) >= 2 and len(captions[:1]) == len(red_charts)
    assert all(words in caption for words, caption in zip(red_charts, captions, strict=False))
