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
