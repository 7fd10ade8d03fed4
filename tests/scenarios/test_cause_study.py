from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from millbench.records.truth import Truth
from millbench.records.views.fdt_symptoms import fdt_errors, is_off_spec
from millbench.scenarios import twin_signals
from millbench.scenarios.cause_study import TEMPERATURE_CAUSES, CauseStudy, simulate_causes
from millbench.scenarios.mills import load_mill

STUDY = CauseStudy(training_campaigns=1, ledger_coils=6, test_campaigns=2, double_share=0.5, products=2)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return simulate_causes(STUDY, load_mill("hsm1580"), tmp_path_factory.mktemp("causes"))


def test_each_case_is_off_spec_as_recorded_and_its_twin_is_not(data):
    truth = Truth(data.folder)
    assert truth.coils["role"].value_counts().to_dict() == {"train": 4, "ledger": 6, "test": 8}
    assert data.coils.join(truth.coils).groupby("campaign")["role"].nunique().max() == 1
    assert set(truth.coils["fault_count"]) == {0, 1, 2}
    assert set(truth.faults["fault"]) <= set(TEMPERATURE_CAUSES)
    assert truth.coils["cobble"].isna().all()
    for coil in data.read(truth.faults["coil"]):
        assert is_off_spec(fdt_errors(data.line, coil))
        assert not is_off_spec(fdt_errors(data.line, replace(coil, signals=twin_signals(data.folder, coil.id))))


def test_an_executor_changes_nothing(data, tmp_path):
    with ThreadPoolExecutor(1) as executor:
        simulate_causes(STUDY, load_mill("hsm1580"), tmp_path, executor=executor)
    assert (
        Truth(tmp_path)
        .faults[["coil", "fault", "severity"]]
        .equals(Truth(data.folder).faults[["coil", "fault", "severity"]])
    )


def test_the_catalogue_group_draws_on_other_faults_too(tmp_path):
    study = STUDY.model_copy(update={"catalogue_ledger_campaigns": 1, "catalogue_test_campaigns": 1})
    truth = Truth(simulate_causes(study, load_mill("hsm1580"), tmp_path).folder)
    assert set(truth.faults["fault"]) - set(TEMPERATURE_CAUSES)
    assert set(truth.coils["role"][truth.faults["coil"]]) == {"ledger", "test", "catalogue ledger", "catalogue test"}
