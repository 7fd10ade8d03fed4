import pytest

from millbench.records.errors import InputError
from millbench.scenarios.mills import built_in_mills
from millbench.scenarios.suite import built_in_suites, load_suite

DATA = "[data]\ntraining_campaigns = 1\nlimit_campaigns = 1\ntest_campaigns = 5\ncoils_per_campaign = 2\n"


@pytest.mark.parametrize("name", ["quick", "standard"])
def test_built_in_suites_have_enough_campaigns_and_hide_the_gauges(name):
    suite = load_suite(name)
    assert name in built_in_suites() and suite.name == name
    assert suite.data.test_campaigns >= 20 and not suite.show_gauges
    assert set(suite.mills) <= set(built_in_mills())


def test_paths_count_from_the_suites_folder(tmp_path):
    (path := tmp_path / "mine.toml").write_text(
        f'mills = ["hsm1580", "a.toml"]\nmethods = ["pls", "m.py:M", "m:M"]\n{DATA}'
    )
    suite = load_suite(path)
    assert suite.name == "mine" and suite.mills == ("hsm1580", str(tmp_path / "a.toml"))
    assert suite.methods == ("pls", f"{tmp_path / 'm.py'}:M", "m:M")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f'mill = ["hsm1580"]\n{DATA}', "mill: unknown key. Did you mean 'mills'"),
        (f'mills = ["hsm1580"]\n{DATA}severity = [1]', "data.severity: unknown key"),
        (f'mills = ["hsm1580"]\ncoil_timeout_s = 0\n{DATA}', "coil_timeout_s: input should be greater than 0"),
        (f'format = 2\nmills = ["hsm1580"]\n{DATA}', "Upgrade"),
    ],
)
def test_a_slip_is_named(tmp_path, text, complaint):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        load_suite(tmp_path / "mine.toml")


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'quick'"):
        load_suite("quik")
