"""How the cause track's accuracy depends on the size of the ledger, and on wrong entries in it.

python results/studies/ledger_study.py [FOLDER]
"""

import sys
import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from millbench.benchmarks.run import run
from millbench.benchmarks.tracks.track import ORACLE
from millbench.methods.plot_style import as_plain_text, titled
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


def plot_ledgers(table: pd.DataFrame) -> Figure:
    """A panel for each ``wrong_share``, with each ``method``'s ``value`` and interval against ``cases``."""
    shares, sizes = table["wrong_share"].unique(), sorted(table["cases"].unique())
    figure = Figure(figsize=(2 + 4 * len(shares), 4.5), layout="constrained")
    panels = figure.subplots(1, len(shares), sharey=True, squeeze=False)[0]
    for axes, share in zip(panels, shares, strict=True):
        for _, answers in table[table["wrong_share"] == share].groupby("method"):
            (line,) = axes.semilogx(answers["cases"], answers["value"], marker="o", markersize=4)
            axes.fill_between(
                answers["cases"], *answers[["low", "high"]].to_numpy(float).T, color=line.get_color(), alpha=0.12
            )
        axes.set_xticks(sizes, map(str, sizes))
        axes.minorticks_off()
        axes.set(ylim=(0, 1), xlabel="cases in the ledger")
        titled(axes, f"{100 * share:.0f} % of the entries wrong")
    panels[0].set_ylabel("true cause first, on coils with one cause")
    legend = figure.legend(panels[0].lines, sorted(set(table["method"])), loc="outside right center", frameon=False)
    as_plain_text(legend)
    return figure


if __name__ == "__main__":
    folder, table = Path(sys.argv[1] if len(sys.argv) > 1 else "millbench-out"), ledger_study()
    folder.mkdir(parents=True, exist_ok=True)
    plot_ledgers(table).savefig(folder / "ledgers.png", dpi=90)
    print(table.round(3).to_string(index=False))
