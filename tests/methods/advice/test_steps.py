import numpy as np
import pandas as pd
import pytest

from millbench.methods.advice import PiecewiseSteps
from millbench.records.errors import InputError

GRID = np.linspace(0, 1, 401)
X = pd.DataFrame({"bending": 1000 * GRID, "shift": -100 + 80 * GRID, "speed": 5 + GRID, "gap": 10 + GRID})
ATTRIBUTIONS = np.column_stack(
    [
        np.interp(X["bending"], [0, 400, 600, 1000], [0.4, 0, 0, 0.4]),
        0.3 * GRID,
        0.2 + 0.04 * GRID,  # large, but nearly level
        0.1 * GRID,
    ]
)


def fitted(reading="bounded", table=X, **settings):
    return PiecewiseSteps(reading, **settings).fit(table, ATTRIBUTIONS, np.ones(len(X)))


def change(steps, name, value):
    return steps.changes(X[200:201].assign(**{name: value}))[name].item()


def test_finds_the_three_kinds_of_interval():
    intervals = fitted().intervals().set_index("feature")
    assert intervals.loc["bending", "kind"].tolist() == ["negative", "plain", "positive"]
    assert intervals.loc["bending", "high"].tolist() == pytest.approx([400, 600, 1000], abs=1)
    assert intervals.loc["speed", "kind"] == "plain"


@pytest.mark.parametrize(
    ("value", "bounded", "printed"),
    [(100, 120, 400), (380, 400, 456), (500, 500, 500), (650, 600, 520), (900, 720, 600), (1100, 880, 600)],
)
def test_a_step_stops_at_its_intervals_end_or_as_printed_goes_at_least_there(value, bounded, printed):
    assert value + change(fitted(), "bending", value) == pytest.approx(bounded, abs=1)
    assert value + change(fitted("printed"), "bending", value) == pytest.approx(printed, abs=1)


def test_a_negative_value_steps_downhill_too():
    assert change(fitted(), "shift", -50.0) == pytest.approx(-10.0)


def test_a_value_beyond_the_data_is_not_pulled_uphill():
    assert change(fitted(), "shift", -120.0) == 0


def test_only_the_top_inputs_move_and_only_within_limits():
    steps = fitted(top=3, limits={"bending": (0, 110), "shift": (-40, 0)})
    assert steps.chosen_.to_dict() == {"bending": 1, "shift": 1, "speed": 1, "gap": 0}
    assert change(steps, "gap", 10.5) == 0
    assert change(steps, "bending", 100.0) == pytest.approx(10)
    assert change(steps, "shift", -50.0) == 0


def test_an_input_chosen_in_some_draws_takes_that_share_of_its_step():
    steps = fitted(top=2)
    assert 0 < steps.chosen_["shift"] < 1
    assert change(steps, "shift", -50.0) == pytest.approx(-10.0 * steps.chosen_["shift"])


def test_units_do_not_matter():
    assert (fitted(table=X / 9.81).changes(X / 9.81) * 9.81).values == pytest.approx(fitted().changes(X).values, abs=1)


def test_bad_input_is_named():
    for settings in ({"reading": "swapped"}, {"alpha": 20}, {"top": 0}):
        with pytest.raises(InputError, match=next(iter(settings))):
            fitted(**settings)
    with pytest.raises(InputError, match="No row is defective"):
        PiecewiseSteps().fit(X, ATTRIBUTIONS, np.zeros(len(X)))
    with pytest.raises(InputError, match="must have the same"):
        fitted(table=X[:5])
    with pytest.raises(InputError, match="lacks the columns"):
        fitted().changes(X[["gap"]])
