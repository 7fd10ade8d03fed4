import pytest

from millbench.benchmarks.validation.check import Basis, Section, ValueCheck, recomputed


@pytest.mark.parametrize(
    ("printed", "tolerance"), [("119.17", 0.01), ("0.100", 0.001), ("-48", 1.0), ("8.06e3", 10.0), ("0", 1.0)]
)
def test_a_check_value_is_good_to_its_last_printed_digit(printed, tolerance):
    assert recomputed("x", "", 0.0, printed, share=0.0).tolerance == pytest.approx(tolerance)


@pytest.mark.parametrize(
    ("value", "met"), [(9.0, True), (11.0, True), (8.9, False), (11.1, False), (float("nan"), False)]
)
def test_a_check_is_two_sided_and_nan_misses(value, met):
    check = ValueCheck("x", "", Basis.PREDICTED, value, 10.0, 1.0)
    assert check.met is met
    assert Section("", "", (check,)).met is met
