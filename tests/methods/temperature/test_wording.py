from types import SimpleNamespace

import pytest

from millbench.methods.temperature.diagnosis import TemperatureDiagnosis


@pytest.mark.parametrize(
    ("symptoms", "words"),
    [
        (["fdt_middle_low", "fdt_middle_high"], "low and high in the middle"),
        (["fdt_head_low", "fdt_tail_high", "fdt_fluctuating"], "low at the head and high at the tail and fluctuating"),
        (["fdt_low", "fdt_head_low"], "low"),
    ],
)
def test_each_place_is_named_once(symptoms, words):
    diagnosis = TemperatureDiagnosis(SimpleNamespace(symptoms=symptoms), None, None, {}, {}, {}, [])
    assert diagnosis.sentence.startswith(f"FDT {words},")
