from millbench.examples.skab import DETECTORS, figures, verdicts


def test_the_residual_monitor_beats_the_simple_detectors_with_few_false_alarms(reference_data):
    found = {name: figures(verdicts(reference_data / "skab", detector)) for name, detector in DETECTORS.items()}
    ours = found.pop("Residual")
    assert ours["false alarms"] < 0.135
    assert ours["F1"] > max(each["F1"] for each in found.values())
    assert (found["Always"]["false alarms"], found["Always"]["missed"]) == (1, 0)
