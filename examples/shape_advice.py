"""Explain shape defects with plain and with causal Shapley values, and turn both into advice.

python examples/shape_advice.py [FOLDER]

Here the predictor judges the advice, as in the shape paper. `millbench run --track prescribe` rolls the coils again.
"""

import sys
from itertools import pairwise, product
from pathlib import Path

import networkx as nx
import pandas as pd

from millbench import feature_stages, load_case, plot_fits, plot_summaries, plot_waterfalls
from millbench.methods import CausalShapley, PiecewiseSteps


def line_order(line):
    """Every feature of a stage causes every feature of the next."""
    stage_of = pd.Series(feature_stages(line))
    stages = [features.index for _, features in stage_of.groupby(stage_of, sort=False)]
    return nx.DiGraph([edge for before, after in pairwise(stages) for edge in product(before, after)])


def main(out: Path, suite: str | Path = "quick", rows: int = 100) -> None:
    case = load_case(suite, "prescribe")
    training, predictor = case.lessons
    segments, defective = training.features[:rows], training.defective[:rows]
    explainers = {
        "plain": CausalShapley(predictor.predict, hidden="independent"),
        "causal": CausalShapley(predictor.predict, line_order(case.line)),
    }
    values = {name: each.fit(training.features).explain(segments).values for name, each in explainers.items()}
    fits = {name: PiecewiseSteps(limits=case.line.limits).fit(segments, values[name], defective) for name in values}

    for name, steps in fits.items():
        advised = segments[defective] + steps.changes(segments[defective])
        print(f"{name}: {(predictor.predict(advised) > 0.5).mean():.0%} still defective, says the predictor")

    out.mkdir(parents=True, exist_ok=True)
    intervals = pd.concat({name: steps.intervals() for name, steps in fits.items()}, names=["method"])
    intervals.droplevel(1).to_csv(out / "intervals.csv")
    plot_fits(fits, fits["causal"].importance_.filter(regex=r"^f\d").nlargest(4).index).savefig(out / "fits.png")
    plot_summaries(segments, values).savefig(out / "summaries.png")
    risks = predictor.predict(segments)
    worst = {name: each[risks.argmax()] for name, each in values.items()}
    plot_waterfalls(segments.iloc[risks.argmax()], risks.max(), worst).savefig(out / "waterfalls.png")
    print(f"Figures and all intervals are in {out}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "millbench-out"))
