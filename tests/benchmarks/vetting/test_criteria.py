import re
from pathlib import Path

import pytest

from millbench.benchmarks.vetting.criteria import Criteria, Criterion, Stress, load_criteria
from millbench.records.errors import InputError

PAGE = (Path(__file__).parents[3] / "docs/guides" / "vetting.md").read_text(encoding="utf-8")
CAUGHT = '[[criteria]]\ntrack = "detect"\nmetric = "coils_caught"\n'


def load(tmp_path, text, has_data=False):
    (path := tmp_path / "criteria.toml").write_text(text, encoding="utf-8")
    return load_criteria(path, has_data)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CAUGHT + "at_least = 95", "write 95 % as 0.95"),
        (CAUGHT + "at_most = 0.9", "one bound, at_least"),
        (CAUGHT, "one bound, at_least"),
        (CAUGHT.replace("coils_caught", "coil_caught") + "at_least = 0.9", "Did you mean 'coils_caught'"),
        (CAUGHT + 'at_least = 0.9\ngroup = "fault:bending_eror"', "Did you mean 'fault:bending_error'"),
        (CAUGHT + 'at_least = 0.9\nconditions = ["own_coils"]', "Give them with --data"),
        (CAUGHT.replace("coils_caught", "false_alarm_rate") + 'at_most = 0.1\ngroup = "harmful"', "has no group"),
        ('references = ["theirs.py:Code"]\n' + CAUGHT + "at_least = 0.9", "no built-in monitor"),
        ("[data]\ntest_campaign = 3\n" + CAUGHT + "at_least = 0.9", "Did you mean 'test_campaigns'"),
        ('title = "Nothing"', "criteria: is missing"),
    ],
)
def test_a_slip_is_named_with_its_file(tmp_path, text, message):
    with pytest.raises(InputError, match=f"criteria.toml: .*{re.escape(message)}"):
        load(tmp_path, text)


def test_the_manual_s_example_loads_on_the_held_out_split(tmp_path):
    criteria, suite = load(tmp_path, re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1], has_data=True)
    assert (suite.split, suite.data.test_campaigns) == ("held-out", 60)
    assert criteria.mill == str(tmp_path / "mill" / "mill.toml")
    assert "own_coils" in criteria.conditions_of(criteria.criteria[0], has_data=True)
    assert "own_coils" not in criteria.conditions_of(criteria.criteria[-1], has_data=True)


def test_every_key_is_documented():
    keys = {key for model in (Criteria, Criterion, Stress) for key in model.model_fields}
    assert keys <= set(re.findall(r"\w+", PAGE))
