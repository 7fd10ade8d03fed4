import io

import numpy as np
import pandas as pd

from millbench.benchmarks.plots.twin import most_moved, plot_twin


def faulty_and_twin():
    rng = np.random.default_rng(0)
    twin = pd.DataFrame(rng.normal(size=(200, 3)) * [1000, 1, 1], columns=["large", "$small^$", "still"])
    twin.insert(0, "time_s", np.arange(200) / 10)
    faulty = twin.iloc[:180].copy()
    faulty.loc[100:, ["large", "$small^$"]] += [500, 5]
    return faulty, twin


def test_channels_are_ranked_by_change_against_their_own_spread():
    assert most_moved(*faulty_and_twin()) == ["$small^$", "large"]


def test_each_panel_shows_both_coils_and_names_stay_text():
    faulty, twin = faulty_and_twin()
    figure = plot_twin(faulty, twin, ["large", "$small^$"], [(10, 17.9)], title="$a^$")
    figure.savefig(io.BytesIO())
    with_fault, without = figure.axes[1].lines
    assert np.array_equal(with_fault.get_ydata(), faulty["$small^$"])
    assert np.array_equal(without.get_ydata(), twin["$small^$"])
    assert figure.axes[1].patches[0].get_x() == 10


def test_the_zero_before_and_after_the_strip_sets_neither_axis_nor_ranking():
    twin = pd.DataFrame({"time_s": np.arange(200.0), "force": 900 + np.sin(np.arange(200)), "flow": 100.0})
    faulty = twin.copy()
    twin.loc[190:, "force"], faulty.loc[187:, "force"], faulty.loc[100:, "flow"] = 0, 0, 0
    force, flow = plot_twin(faulty, twin, ["force", "flow"]).axes
    assert force.get_ylim()[0] > 890 and flow.get_ylim()[0] < 0
    assert most_moved(faulty, twin) == ["flow"]
