import runpy
from pathlib import Path

import numpy as np
import pytest

from millbench.benchmarks.comparison.saved_run import SavedRun
from millbench.benchmarks.scoring.jackknife import Estimate

ROOT = Path(__file__).parents[2]
STUDY = runpy.run_path(str(ROOT / "results/studies" / "residual_margins.py"))


def test_the_rows_agree_with_the_scorecard():
    run = SavedRun(ROOT / "results" / "quick")
    rows = {(track, group): rest for track, group, *rest in STUDY["rows"](run)}
    assert {track for track, _ in rows} == {"detect", "isolate", "classify", "cause", "prescribe"}
    missed = {
        name: run.scorecard.row("detect", name, "all", "unwarned_rate") for name in run.scorecard.ranking("detect")
    }
    ours, rival = missed["residual"].value, next(name for name in missed if name not in ("oracle", "residual"))
    assert rows["detect", "all"][:2] == [f"{ours:.3f}", rival]
    assert float(rows["detect", "all"][3].split()[0]) == pytest.approx(ours / missed[rival].value, abs=0.005)


def test_errors_that_keep_in_step_give_a_ratio_without_doubt():
    changes, strata = np.random.default_rng(0).normal(0, 0.01, 20), np.zeros(20, int)
    ours, theirs = (Estimate(0.2 * size, 100, 20, changes * size, strata) for size in (1, 4))
    assert STUDY["ratio"](ours, theirs) == "0.25 (0.25 to 0.25)"


def test_the_scatter_between_fits_is_that_of_the_ratio():
    def over_fits(*values):
        return Estimate.over_fits([Estimate(value, 100, 20, np.zeros(20), np.zeros(20, int)) for value in values])

    assert STUDY["ratio"](over_fits(0.1, 0.2, 0.3), over_fits(0.4, 0.8, 1.2)) == "0.25 (0.25 to 0.25)"
    # The fits' ratios are 0.45, 0.5 and 0.55, and Student's interval over these reaches 0.124 each way.
    assert STUDY["ratio"](over_fits(0.09, 0.1, 0.11), over_fits(0.2, 0.2, 0.2)) == "0.50 (0.38 to 0.62)"
