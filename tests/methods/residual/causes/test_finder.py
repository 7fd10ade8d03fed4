import pickle
from dataclasses import replace

import numpy as np
import pytest

from millbench.methods.causes import Ledger, PastCase
from millbench.methods.residual.causes import ResidualCauses, ResidualClassifier
from millbench.records.errors import InputError
from millbench.scenarios import Scenario, simulate

# By the ledger's own word for it: the fault of its two cases, and that of the coil to be diagnosed.
FAULTS = {
    "valve": ({"name": "spray_stuck_open", "stand": 2, "severity": 0.4}, {"stand": 5}),
    "threading": ({"name": "wrong_thread_speed"}, {"reverse": True}),
    "steam": ({"name": "fdt_pyrometer_steamed"}, {"start_s": 25.0}),
    "skids": ({"name": "deep_skid_marks", "severity": 3.0}, {"severity": 1.5}),
    "bearing": ({"name": "bearing_drag", "stand": 6}, {"stand": 1}),
    "delay": ({"name": "bar_delayed"}, {"severity": 2.0}),
}


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    faults = [
        fault | {"campaigns": [campaign], "coils": [number]}
        for number, (past, change) in enumerate(FAULTS.values(), start=1)
        for campaign, fault in ((1, past), (2, past), (3, past | change))
    ]
    scenario = {"mill": "hsm1580", "product": "q345b-3.00x866", "campaigns": 7, "coils": 6, "sample_period_s": 0.2}
    scenario |= {"keep_twins": False, "faults": faults}
    data = simulate(Scenario.model_validate(scenario), tmp_path_factory.mktemp("plant") / "data", seed=100)
    coils = list(data.read())
    cases = [PastCase(coil, (cause,)) for coil, cause in zip(coils, [*FAULTS] * 2, strict=False)]
    return data.line, coils[18:], cases, dict(zip(FAULTS, coils[12:], strict=False))


@pytest.fixture(scope="module")
def finder(plant):
    line, good, cases, _ = plant
    return ResidualCauses().fit_cases(line, good, Ledger(cases, tuple(FAULTS)))


def test_it_names_each_cause_at_another_stand_side_onset_or_severity(plant, finder):
    for cause, coil in plant[3].items():
        assert pickle.loads(pickle.dumps(finder)).cause(coil).ranked()[0] == cause
    assert not finder.doubted_


def test_the_evidence_names_the_stand_and_a_past_case(plant, finder):
    verdict = finder.diagnose(plant[3]["valve"])
    assert str(verdict).startswith("Like the past cases of valve,")
    assert (verdict.signs[0].place, verdict.signs[0].reading) == ("F5", "high")
    assert verdict.nearest_case in [case.coil.id for case in plant[2] if case.causes == ("valve",)]


@pytest.mark.parametrize("left_out", ["threading", "skids", "bearing"])
def test_a_cause_left_out_of_the_ledger_is_unknown(plant, left_out):
    line, good, cases, tests = plant
    ledger = Ledger([case for case in cases if left_out not in case.causes], tuple(FAULTS))
    verdict = ResidualCauses().fit_cases(line, good, ledger).diagnose(tests[left_out])
    assert verdict.unknown and not verdict.causes and max(verdict.probabilities.values()) < 0.5
    assert verdict.sentence.endswith(f"no case of {left_out}")


def test_it_classifies_a_coil_in_the_mill_and_says_unknown_for_a_new_fault_or_none(plant):
    line, good, cases, tests = plant
    known = ("valve", "steam", "skids", "delay")
    labelled = Ledger([case for case in cases if case.causes[0] in known], known)
    classifier = ResidualClassifier().fit_labelled(line, good[4:], labelled)
    for fault, coil in [*tests.items(), *(("none", coil) for coil in good[:1])]:
        so_far = replace(coil, signals=coil.signals[: len(coil.signals) * 4 // 5])
        assert classifier.classify(so_far) == (fault if fault in known else "unknown")


@pytest.mark.parametrize(
    ("start_s", "end_s", "change_k", "reading"),
    [(0, 4, -60, "starts low"), (0, 4, 60, "starts high"), (12, 16, -60, "has a dip"), (12, 16, 60, "has a peak")],
)
def test_a_sign_says_what_happened_to_the_bar(plant, finder, start_s, end_s, change_k, reading):
    signals = (coil := plant[1][0]).signals.copy()
    signals.loc[signals["time_s"].between(start_s, end_s) & (signals["rdt_c"] > 0), ["rdt_c", "fet_c"]] += change_k
    signs = finder.diagnose(replace(coil, signals=signals)).signs
    assert next(sign.reading for sign in signs if sign.name.startswith("bar ")) == reading


def test_a_record_that_starts_late_still_gets_its_cause(plant, finder):
    for cause in ("valve", "steam", "skids", "delay"):
        coil = plant[3][cause]
        assert finder.cause(replace(coil, signals=coil.signals[coil.signals["time_s"] > 10])).ranked()[0] == cause


def test_a_good_coil_is_seldom_given_a_cause(plant, finder):
    assert np.mean([finder.diagnose(coil).unknown for coil in plant[1]]) > 0.9


def test_cases_that_show_nothing_give_their_cause_to_no_quiet_coil(plant):
    line, good, cases, tests = plant
    ledger = Ledger([*cases, *(PastCase(coil, ("hearsay",)) for coil in good[:3])], ())
    finder = ResidualCauses().fit_cases(line, good[3:], ledger)
    for verdict in map(finder.diagnose, good[3:]):
        assert not verdict.causes and max(verdict.probabilities.values()) <= 0.5
    assert finder.diagnose(tests["valve"]).causes == ["valve"]


def test_the_reverse_of_all_a_causes_cases_is_unknown_and_says_so(plant, finder):
    verdict = finder.diagnose(plant[3]["threading"])
    assert not verdict.causes and max(verdict.probabilities.values()) <= 0.5
    assert verdict.sentence == "Unknown: the pattern is the reverse of the past cases of threading"


@pytest.mark.parametrize("of_stands", [["f1_force_kn", "f7_force_kn", "f7_speed_mps"], []])
def test_a_few_channels_and_no_facts_are_enough_for_the_causes_that_they_show(plant, of_stands):
    line, good, cases, tests = plant

    def poor(coil):
        return replace(coil, facts={}, signals=coil.signals[["time_s", "rdt_c", "fet_c", "fdt_c", *of_stands]])

    ledger = Ledger([replace(case, coil=poor(case.coil)) for case in cases], tuple(FAULTS))
    finder = ResidualCauses().fit_cases(line, map(poor, good), ledger)
    assert [finder.cause(poor(tests[cause])).ranked()[0] for cause in ("skids", "delay")] == ["skids", "delay"]


def test_a_coil_that_lost_the_roughers_pyrometer_gets_no_sign_or_cause_for_that(plant, finder):
    for coil in plant[1]:
        verdict = finder.diagnose(replace(coil, signals=coil.signals.assign(rdt_c=np.nan)))
        assert verdict.unknown
        assert {each.name for each in verdict.signs} <= {each.name for each in finder.diagnose(coil).signs}


def test_a_new_product_is_judged_by_what_holds_for_any(plant, finder):
    for cause in ("valve", "threading"):
        coil = plant[3][cause]
        assert finder.cause(replace(coil, facts={**coil.facts, "product": "new"})).ranked()[0] == cause


def test_a_good_coil_of_a_new_product_is_not_given_a_cause_that_could_not_be_seen(plant, finder):
    for coil in plant[1][:6]:
        verdict = finder.diagnose(replace(coil, facts={**coil.facts, "product": "new"}))
        assert verdict.unknown and max(verdict.probabilities.values()) <= 0.5


def test_a_recording_with_nothing_in_it_is_unknown(plant, finder):
    coil = plant[3]["valve"]
    empty = replace(coil, facts={}, signals=(coil.signals * np.nan).assign(time_s=coil.signals["time_s"]))
    assert finder.diagnose(empty).unknown and max(finder.cause(empty).probabilities.values()) < 0.5
    assert finder.diagnose(replace(coil, signals=coil.signals[:0])).unknown


def test_bad_input_is_refused_with_its_remedy(plant):
    line, good, cases, _ = plant
    with pytest.raises(InputError, match="Did you mean 'heat'"):
        ResidualCauses(figures=["heet"])
    for few in (good[:3], []):
        with pytest.raises(InputError, match="Give at least 6"):
            ResidualCauses().fit_cases(line, few, Ledger(cases, ()))
    with pytest.raises(InputError, match="has no stands"):
        ResidualCauses().fit_cases(line.model_copy(update={"stand_count": 0}), good, Ledger(cases, ()))
    with pytest.raises(InputError, match="no case in the ledger"):
        ResidualCauses().fit_cases(line, good, Ledger([PastCase(good[0], ())], ()))
