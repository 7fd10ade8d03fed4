import pickle
import runpy
from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest

from millbench.benchmarks.run import run
from millbench.benchmarks.tracks.causes.data import prepare
from millbench.records.truth import Truth
from millbench.scenarios.cause_study import CauseStudy, simulate_causes
from millbench.scenarios.mills import load_mill
from millbench.scenarios.suite import load_suite

STUDY = CauseStudy(
    mills=("hsm2250",),
    training_campaigns=6,
    ledger_coils=20,
    test_campaigns=5,
    products=1,
    catalogue_ledger_campaigns=1,
    catalogue_test_campaigns=1,
)


def suite(**changes):
    return load_suite("quick").model_copy(update={"cause": STUDY.model_copy(update=changes)})


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return simulate_causes(STUDY, load_mill("hsm2250"), tmp_path_factory.mktemp("causes"))


def test_the_catalogue_is_a_group_apart_that_a_method_may_decline(data, tmp_path):
    scorecard = run(suite(), tmp_path / "out", methods=["kg-bayes-no-network", "forest"], data=data.folder).scorecard

    def count(method, group):
        return getattr(scorecard.row("cause", method, group, "top1"), "n", 0)

    assert (scorecard.tracks(), scorecard.failures) == (["cause"], [])
    assert count("forest", "all") == count("forest", "single") + count("forest", "double") == 20
    assert count("forest", "catalogue") > 0 == count("kg-bayes-no-network", "catalogue")
    assert ["catalogue group" in skip.reason for skip in scorecard.skips] == [True]
    assert {row.value for row in scorecard.rows if (row.method, row.metric) == ("oracle", "top3")} == {1}
    assert "## One cause, two causes" in (tmp_path / "out" / "scorecard.md").read_text(encoding="utf-8")
    assert (tmp_path / "out" / "causes.png").exists()
    assert pd.read_parquet(tmp_path / "out" / "cases.parquet")["evidence"].str.startswith("FDT ").sum() == 20


def test_a_method_gets_a_ledger_as_asked_and_no_truth(data, tmp_path):
    def lessons(**changes):
        eval_set = prepare(data, suite(**changes), 0).eval_sets["cause", "off-spec"](tmp_path / "cases")
        asked = [pickle.loads(question) for question, _ in eval_set.questions(eval_set.cases)]
        return *pickle.loads(eval_set.training_data())[1:], asked

    good, ledger, asked = lessons()
    coils = [*good, *(case.coil for case in ledger.cases), *asked]
    assert len({coil.id for coil in coils} - set(Truth(data.folder).coils.index)) == 24 + 20 + 20
    assert not any("campaign" in coil.facts for coil in coils)
    flawed = lessons(ledger_shown=10, wrong_share=0.3)[1]
    changed = [(a, b) for a, b in zip(ledger.cases, flawed.cases, strict=False) if a.causes != b.causes]
    assert (len(flawed.cases), len(changed)) == (10, 3)
    assert not any(set(right.causes) & set(wrong.causes) for right, wrong in changed)


def test_the_ledger_study_rolls_its_coils_once(private_cache):
    study = runpy.run_path(str(Path(__file__).parents[4] / "results/studies/ledger_study.py"))
    table = study["ledger_study"](
        suite(training_campaigns=1, test_campaigns=1), ["prior"], sizes=(2, 4), wrong_shares=[0]
    )
    assert table.groupby("cases")["method"].agg(list).to_dict() == {2: ["prior", "random"], 4: ["prior", "random"]}
    assert len(list(private_cache.rglob("line.json"))) == 1
    study["plot_ledgers"](table).savefig(BytesIO(), dpi=20)
