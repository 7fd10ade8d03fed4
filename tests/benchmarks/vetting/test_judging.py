import numpy as np
import pandas as pd
import pytest

from millbench.benchmarks.reports.scorecard import DataSetSummary, ListedFailure, Row, Scorecard
from millbench.benchmarks.runner.result import Skip
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.vetting.chance import against_chance
from millbench.benchmarks.vetting.conditions import ConditionScores
from millbench.benchmarks.vetting.criteria import Criterion
from millbench.benchmarks.vetting.judging import judge, overall


def scores(track, coils, campaigns=10, skips=(), failures=(), **methods):
    """For each method, each metric's value on every coil. Neighbouring coils are of different campaigns."""
    labels = {"mill": "m", "block": np.arange(coils) % campaigns, "blocks": campaigns, "fault": "f"}
    labels |= {"severity": 1.0, "harmful": False, "samples": 100}
    tables = [pd.DataFrame(labels | {"method": name} | values) for name, values in methods.items()]
    cases = {track: pd.concat(tables)} if tables else {}
    rows = [
        Row(track=track, method=name, group="all", metric=metric.name, value=found.value, low=low, high=high, n=coils)
        for name, values in methods.items()
        for metric in map(TRACKS[track].metric, values)
        for found in ConditionScores(None, cases, []).estimates(name, track, metric, ["all"]).values()
        for low, high in [found.interval(metric.scale)]
    ]
    counts = {"campaigns": {"test": campaigns}, "coils": {"test": coils}, "faulty_test_coils": coils, "left_out": {}}
    summary = DataSetSummary(mill="m", origin="simulated", definition="", tracks=[track], **counts)
    return ConditionScores(
        Scorecard.model_construct(data_sets=[summary], skips=skips, failures=failures, rows=rows), cases, []
    )


def verdict(found, metric, chance="pass", **bound):
    track = found.scorecard.data_sets[0].tracks[0]
    return judge("m", 1, Criterion(track=track, metric=metric, **bound), "nominal", found, chance)


def named(share, coils, at_least, campaigns=10):
    hits = 1.0 * (np.arange(coils) < round(share * coils))
    return verdict(scores("isolate", coils, campaigns, m={"top1": hits}), "top1", at_least=at_least)


@pytest.mark.parametrize(
    ("at_least", "outcome"), [(0.39, "pass"), (0.45, "undecided"), (0.55, "undecided"), (0.61, "fail")]
)
def test_the_interval_decides_and_not_the_estimate(at_least, outcome):
    assert named(0.5, 100, at_least).outcome == outcome


@pytest.mark.parametrize(("share", "at_least", "then"), [(1.0, 0.95, "pass"), (0.9, 0.85, "pass"), (0.9, 0.94, "fail")])
def test_the_coils_said_to_be_needed_decide_and_far_fewer_do_not(share, at_least, then):
    first = named(share, 100 if share < 1 else 40, at_least)
    assert first.reason == f"not enough coils, about {first.coils_needed} needed"
    assert named(share, 10 * -(-first.coils_needed // 10), at_least).outcome == then
    assert named(share, 10 * int(0.08 * first.coils_needed), at_least).outcome == "undecided"


@pytest.mark.parametrize(("coils", "outcome"), [(36, "undecided"), (80, "pass")])
def test_a_monitor_with_no_false_alarm_does_as_well_as_one_with_some(coils, outcome):
    for rate in (0.0, 0.019):
        found = scores("detect", coils, m={"false_alarm_rate": rate * np.linspace(0.9, 1.1, coils)})
        assert verdict(found, "false_alarm_rate", at_most=0.05).outcome == outcome


@pytest.mark.parametrize(("method", "outcome"), [("m", "fail"), ("another", "pass")])
def test_a_crash_is_the_verdict_and_has_no_figure(method, outcome):
    crash = {"during": "detect", "kind": "crash", "reason": "raised KeyError", "coils": 2}
    failure = ListedFailure(track="detect", method=method, mill="m", **crash)
    found = verdict(scores("detect", 40, m={"missed_rate": 0.05}, failures=[failure]), "missed_rate", at_most=0.5)
    assert found.outcome == outcome
    assert ((found.reason, found.value) == ("fail: it crashed on 2 coils (raised KeyError)", None)) == (method == "m")


def test_no_number_of_coils_proves_perfection():
    assert named(1.0, 1000, 1.0).reason == "not enough coils, over 100,000 needed"


def test_a_figure_without_an_interval_asks_for_just_the_coils_that_give_one():
    found = named(1.0, 24, 0.1, campaigns=4)
    assert (found.outcome, found.coils_needed) == ("undecided", 30)
    assert named(1.0, 30, 0.1, campaigns=5).outcome == "pass"


def test_a_method_that_gives_no_answer_fails_unless_no_coil_asks_for_one():
    def of(**options):
        return verdict(scores("isolate", 100, **options), "top1", at_least=0.1)

    assert of(oracle={"top1": 1.0}).outcome == "fail"
    assert "it needs a gauge" in of(oracle={"top1": 1.0}, skips=[Skip(method="m", reason="it needs a gauge")]).reason
    assert of().outcome == "undecided"


def test_an_alarm_that_never_ends_does_not_pass_as_one_episode():
    episodes = "false_episodes_per_100_coils"
    by_condition = [scores("detect", 100, m={episodes: 100.0, "false_alarm_rate": rate}) for rate in (0.02, 1.0)]
    assert [verdict(each, episodes, at_most=200).outcome for each in by_condition] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("coils", "lead", "possible", "outcome"),
    [(100, 0.0, 1.0, "fail"), (100, 0.4, 1.0, "pass"), (10, 0.2, 1.0, "undecided"), (100, 0.0, 0.0, "undecided")],
)
def test_chance_is_beaten_or_not_or_the_coils_cannot_tell(coils, lead, possible, outcome):
    scatter = np.random.default_rng(0).permutation(np.resize([-0.6, 0.6], coils))
    found = scores("isolate", coils, m={"top3_lead": lead + scatter}, oracle={"top3_lead": possible})
    assert against_chance("m", Criterion(track="isolate", metric="top3", at_least=0), ["all"], found) == outcome


@pytest.mark.parametrize(("left", "outcome"), [(0.7, "fail"), (0.4, "pass")])
def test_advice_must_beat_both_doing_nothing_and_drawing_lots(left, outcome):
    rng = np.random.default_rng(0)
    rates = {"m": left, "do-nothing": 0.7, "random": 0.9, "oracle": 0.1}
    methods = {name: {"defect_rate": rate + rng.uniform(-0.1, 0.1, 50)} for name, rate in rates.items()}
    criterion = Criterion(track="prescribe", metric="side_effect_rate", at_most=0.5)
    assert against_chance("m", criterion, ["all"], scores("prescribe", 50, **methods)) == outcome


def test_one_failure_outweighs_doubt_and_doubt_outweighs_a_pass():
    assert [overall(each) for each in (["pass"], ["pass", "undecided"], ["undecided", "fail"])] == [
        "pass",
        "undecided",
        "fail",
    ]


def test_a_dozen_lucky_coils_do_not_beat_chance():
    """They all alarmed, as 8 healthy coils in 10 do."""
    criterion = Criterion(track="detect", metric="false_alarm_rate", at_most=0.5)
    both = [{"m": {"coils_caught": 0.2}, "oracle": {"coils_caught": 1.0}}] * 2
    outcomes = [
        against_chance("m", criterion, [], scores("detect", n, **each)) for n, each in zip((12, 120), both, strict=True)
    ]
    assert outcomes == ["undecided", "pass"]
