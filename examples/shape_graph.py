"""Learn a causal graph of one stand from simulated coils, with what is known beforehand as constraints.

python examples/shape_graph.py
"""

from tempfile import TemporaryDirectory

from millbench import Scenario, segment_table, simulate
from millbench.methods import NotearsMLP


def main(campaigns: int = 20, steps: int = 100) -> None:
    with TemporaryDirectory() as folder:
        data = simulate(Scenario(mill="hsm2150", campaigns=campaigns, coils=10, sample_period_s=0.2), folder)
        table = segment_table(data).filter(regex="^f7_|^ordered_width_mm$")

    nothing_causes_the_order = [(feature, "ordered_width_mm") for feature in table.filter(like="f7_")]
    model = NotearsMLP(forbidden=nothing_causes_the_order, steps=steps).fit(table)
    print(f"{len(model.graph_.edges)} edges from {len(table):,} healthy segments")
    for cause, effect in model.graph_.edges:
        print(f"  {cause} -> {effect}")


if __name__ == "__main__":
    main()
