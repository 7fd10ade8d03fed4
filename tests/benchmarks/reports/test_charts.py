import re

import numpy as np

from millbench.benchmarks.reports.charts import HEIGHT, WIDTH, across, path, up


def test_high_values_are_drawn_at_the_top_and_a_gap_breaks_the_line():
    line = path(across(0, 4), up(0, 10), range(5), [0, 10, np.nan, 5, 5])
    assert line == f"M0,{HEIGHT} {WIDTH / 4:g},0M{0.75 * WIDTH:g},{HEIGHT / 2:g} {WIDTH},{HEIGHT / 2:g}"


def test_a_long_signal_is_thinned_and_keeps_its_spikes():
    values = np.zeros(100_000)
    values[[12_345, 70_001]] = 1, -1
    line = path(across(0, len(values)), up(-1, 1), np.arange(len(values)), values)
    tops = [float(top) for top in re.findall(r",([-\d.]+)", line)]
    assert len(tops) <= 2 * (WIDTH + 1) and (min(tops), max(tops)) == (0, HEIGHT) and line.count("M") == 1


def test_a_flat_or_empty_channel_still_has_an_axis():
    assert "7" in dict(up(7, 7).ticks()).values()
    assert path(across(0, 1), up(np.nan, np.nan), [0, 1], [np.nan, np.nan]) == ""
