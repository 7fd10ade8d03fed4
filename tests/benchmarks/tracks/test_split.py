import pandas as pd
import pytest

from millbench.benchmarks.tracks import split as splitting
from millbench.benchmarks.tracks.split import split
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError


def test_without_roles_whole_campaigns_are_dealt_and_only_healthy_coils_teach(toy_data):
    found = split(DataSet(toy_data(roles=False, test_campaigns=7)), seed=0)
    campaigns = {role: {found.campaigns[coil] for coil in coils} for role, coils in found.coils.items()}
    assert [len(each) for each in campaigns.values()] == [3, 2, 5]
    assert len(set.union(*campaigns.values())) == 10
    assert all(coil.endswith("healthy") for coil in found.coils["train"] + found.coils["limits"])
    assert found.left_out == {"are faulty, in a campaign for training or limits": 4}


def test_coils_that_are_neither_healthy_nor_faulty_are_left_out_and_counted(toy_data):
    def edit(coils, faults):
        faults[0] |= {"inherited": True, "severity": 0.0}
        faults[1] |= {"active_s": []}
        del faults[2]
        faults[2] |= {"severity": 0.0}

    found = split(DataSet(toy_data(edit=edit)), seed=0)
    assert found.left_out == {
        "only inherit an earlier coil's fault": 1,
        "have a fault that was never active": 1,
        "have no label": 1,
    }
    assert "secret-3-2-u" not in found.coils["test"]
    assert "secret-4-3-v" in found.coils["test"] and "secret-4-3-v" not in found.labels


def test_several_faults_on_a_coil_make_one_label(toy_data):
    def edit(coils, faults):
        faults.append(
            faults[0] | {"fault": "leak", "stand": 3, "severity": 0.5, "channels": ["w"], "active_s": [[1, 2]]}
        )

    label = split(DataSet(toy_data(edit=edit)), seed=0).labels["secret-3-2-u"]
    assert (label.fault, label.severity, label.channels, label.stands) == ("leak+step_u", None, ("u", "w"), (3,))
    assert label.active_s == [(10, 29.5), (1, 2)]


def test_a_large_data_set_teaches_with_a_bounded_number_of_coils(toy_data, monkeypatch):
    monkeypatch.setattr(splitting, "MOST_LEARNING_VALUES", 5 * 60 * 6)
    found = split(DataSet(toy_data()), seed=0)
    assert [len(coils) for coils in found.coils.values()] == [5, 4, 24]


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (lambda coils, faults: coils[0].update(role="test"), "has both test and train coils"),
        (lambda coils, faults: coils[0].update(role="Training"), "has the role 'Training'"),
        (lambda coils, faults: coils.pop(), "one row for each coil"),
        (lambda coils, faults: faults.clear(), "no test coil with an active fault"),
        (lambda coils, faults: [coil.update(role="test") for coil in coils], "no healthy coil to train on"),
        (
            lambda coils, faults: (
                [coil.update(role=None, fault_count=1) for coil in coils[8:]]
                + [coil.update(role=None) for coil in coils]
            ),
            "It has them in 2",
        ),
    ],
)
def test_what_is_lacking_is_named(toy_data, edit, complaint):
    with pytest.raises(InputError, match=complaint):
        split(DataSet(toy_data(edit=edit)), seed=0)


def test_coils_need_campaigns(toy_data):
    folder = toy_data()
    pd.read_parquet(folder / "coils.parquet").drop(columns="campaign").to_parquet(folder / "coils.parquet")
    with pytest.raises(InputError, match="needs a campaign for every coil"):
        split(DataSet(folder), seed=0)
