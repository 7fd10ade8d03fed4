"""What each part of `residual` is worth on the `detect` and `isolate` tracks of `quick`.

python results/studies/residual_ablations.py
"""

import tempfile

import millbench
from millbench.benchmarks.output.markup import table
from millbench.methods import RelationMonitor
from millbench.methods.residual.laws import EVERY_FAMILY

VARIANTS = {
    "defaults": {},
    "hold": {"hold": True},
    "spike-and-level-charts": {"charts": ("spike", "level")},
    "blame-by-size": {"blame": "size"},
    **{f"no-{left}": {"relations": tuple(each for each in EVERY_FAMILY if each != left)} for left in EVERY_FAMILY},
}
FIGURES = (("detect", "all", "unwarned_rate"), ("detect", "harmful", "unwarned_rate"), ("isolate", "all", "top1"))

if __name__ == "__main__":
    methods = {name: RelationMonitor(**settings) for name, settings in VARIANTS.items()}
    with tempfile.TemporaryDirectory() as out:
        scorecard = millbench.run("quick", out, methods=methods, tracks=("detect", "isolate"), jobs=2).scorecard
    rows = []
    for name in methods:
        figures = (scorecard.row(track, name, group, metric) for track, group, metric in FIGURES)
        rows.append((name, *(f"{row.value:.2f} ({row.low:.2f} to {row.high:.2f})" for row in figures)))
    print(table(("variant", *(f"{metric}, {group}" for _, group, metric in FIGURES)), rows))
