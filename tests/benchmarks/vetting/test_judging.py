import pytest
from scipy.stats import binomtest

from millbench.benchmarks.reports.scorecard import Census, ListedFailure, Row, Scorecard, Skip
from millbench.benchmarks.tracks.look_ahead import LOOKS_AHEAD
from millbench.benchmarks.vetting.criteria import Criterion
from millbench.benchmarks.vetting.judging import judge, overall


def scorecard(coils, *figures, skips=(), failures=()):
    """Each figure is a method, a metric, its value and its interval."""
    counts = {"campaigns": {"test": coils // 10}, "coils": {"test": coils}, "faulty_test_coils": coils, "left_out": {}}
    return Scorecard.model_construct(
        data_sets=[Census(mill="m", origin="simulated", definition="", tracks=["detect"], **counts)],
        skips=list(skips),
        failures=list(failures),
        rows=[
            Row(track="detect", method=method, group="all", metric=metric, value=value, low=low, high=high, n=coils)
            for method, metric, value, low, high in figures
        ],
    )


def verdict(card, metric="coils_caught", **bound):
    return judge("m", 1, Criterion(track="detect", metric=metric, **bound), "nominal", card)


def caught(share, coils, at_least):
    interval = binomtest(round(share * coils), coils).proportion_ci(method="wilson")
    return verdict(scorecard(coils, ("m", "coils_caught", share, *interval)), at_least=at_least)


@pytest.mark.parametrize(
    ("metric", "bound", "outcome"),
    [
        ("coils_caught", {"at_least": 0.4}, "pass"),
        ("coils_caught", {"at_least": 0.45}, "undecided"),
        ("coils_caught", {"at_least": 0.55}, "undecided"),
        ("coils_caught", {"at_least": 0.61}, "fail"),
        ("missed_rate", {"at_most": 0.6}, "pass"),
        ("missed_rate", {"at_most": 0.55}, "undecided"),
        ("missed_rate", {"at_most": 0.39}, "fail"),
    ],
)
def test_the_interval_decides_and_not_the_estimate(metric, bound, outcome):
    assert verdict(scorecard(100, ("m", metric, 0.5, 0.4, 0.6)), metric, **bound).outcome == outcome


@pytest.mark.parametrize(("share", "at_least", "then"), [(1.0, 0.95, "pass"), (0.9, 0.85, "pass"), (0.9, 0.94, "fail")])
def test_the_coils_said_to_be_needed_decide_and_far_fewer_do_not(share, at_least, then):
    first = caught(share, 40, at_least)
    assert first.reason == f"not enough coils, about {first.coils_needed} needed"
    assert caught(share, 10 * -(-first.coils_needed // 10), at_least).outcome == then
    assert caught(share, 10 * int(0.08 * first.coils_needed), at_least).outcome == "undecided"


@pytest.mark.parametrize(("method", "outcome"), [("m", "fail"), ("another", "undecided")])
def test_a_detector_that_looks_ahead_fails_whatever_its_interval(method, outcome):
    failure = ListedFailure(
        track="detect", method=method, mill="m", during="detect", kind="invalid", reason=LOOKS_AHEAD, coils=40
    )
    card = scorecard(40, ("m", "coils_caught", 0.0, 0.0, 0.34), failures=[failure])
    assert verdict(card, at_least=0.3).outcome == outcome


def test_no_number_of_coils_proves_perfection():
    assert caught(1.0, 1000, 1.0).reason == "not enough coils, over 100,000 needed"


def test_a_figure_without_an_interval_never_passes():
    found = verdict(scorecard(40, ("m", "coils_caught", 1.0, None, None)), at_least=0.1)
    assert (found.outcome, found.coils_needed) == ("undecided", 200)


def test_a_method_that_gives_no_answer_fails_unless_no_coil_asks_for_one():
    ideal = ("oracle", "coils_caught", 1.0, 0.9, 1.0)
    assert verdict(scorecard(100, ideal), at_least=0.1).outcome == "fail"
    declined = scorecard(100, ideal, skips=[Skip(method="m", reason="it needs a gauge")])
    assert "it needs a gauge" in verdict(declined, at_least=0.1).reason
    assert verdict(scorecard(100), at_least=0.1).outcome == "undecided"


def test_an_alarm_that_never_ends_does_not_pass_as_one_episode():
    episodes = ("m", "false_episodes_per_100_coils", 100.0, 100.0, 100.0)
    cards = [scorecard(100, episodes, ("m", "false_alarm_rate", rate, None, None)) for rate in (0.02, 1.0)]
    assert [verdict(card, episodes[1], at_most=200).outcome for card in cards] == ["pass", "fail"]


def test_one_failure_outweighs_doubt_and_doubt_outweighs_a_pass():
    passed, doubtful, failed = (caught(0.5, 100, bound) for bound in (0.1, 0.52, 0.9))
    assert [overall(each) for each in ([passed], [passed, doubtful], [doubtful, failed])] == [
        "pass",
        "undecided",
        "fail",
    ]
