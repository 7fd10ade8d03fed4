"""How the cause track's accuracy depends on the size of the ledger, and on wrong entries in it.

python results/studies/ledger_study.py [FOLDER]
"""

import sys
import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import pandas as pd

from millbench.benchmarks.plots.causes import plot_ledgers
from millbench.benchmarks.run import run
from millbench.benchmarks.tracks.track import ORACLE
from millbench.records.errors import InputError
from millbench.scenarios.cause_study import CauseStudy
from millbench.scenarios.suite import Suite, load_suite


def ledger_study(
    suite: str | Path | Suite = "standard",
    methods: Sequence[str] = ("kg-bayes", "kg-bayes-extended", "forest"),
    mills: Sequence[str] = ("hsm2250",),
    sizes: Sequence[int] = (18, 35, 70, 140),
    wrong_shares: Sequence[float] = (0.0, 0.1),
    seed: int = 0,
    jobs: int = 1,
) -> pd.DataFrame:
    """Top-1 on single causes, a row per method and ledger. The coils are rolled once, and every run shares them."""
    suite = load_suite(suite)
    if suite.cause is None:
        raise InputError(f"{suite.name}: has no [cause] table, so it has no ledger. Add one.")
    rolled = suite.cause.model_dump(exclude={"catalogue_ledger_campaigns", "catalogue_test_campaigns"})
    rows = []
    for wrong_share, size in product(wrong_shares, sizes):
        study = CauseStudy.model_validate(
            rolled | {"ledger_coils": max(sizes), "ledger_shown": size, "wrong_share": wrong_share}
        )
        with tempfile.TemporaryDirectory() as out:
            variant = suite.model_copy(update={"cause": study})
            scorecard = run(
                variant, out, seed=seed, tracks=["cause"], methods=methods, mills=mills, jobs=jobs
            ).scorecard
        rows += [
            {"cases": size, "wrong_share": wrong_share}
            | row.model_dump(include={"method", "value", "low", "high", "n"})
            for row in scorecard.rows
            if (row.group, row.metric) == ("single", "top1") and row.method != ORACLE
        ]
    return pd.DataFrame(rows)


if __name__ == "__main__":
    folder, table = Path(sys.argv[1] if len(sys.argv) > 1 else "millbench-out"), ledger_study()
    folder.mkdir(parents=True, exist_ok=True)
    plot_ledgers(table).savefig(folder / "ledgers.png", dpi=90)
    print(table.round(3).to_string(index=False))
