"""Explain any model, here one that reads only the force, although a cold bar is what raised the force.

python examples/causal_shapley.py
"""

import networkx as nx
import numpy as np
import pandas as pd

from millbench.methods import CausalShapley


def crown_um(rows: pd.DataFrame) -> pd.Series:
    return 40.0 + 0.01 * (rows["force_kn"] - 10_000.0) - 0.1 * (rows["bending_kn"] - 600.0)


def main() -> None:
    rng = np.random.default_rng(0)
    temperature_c = rng.normal(950.0, 15.0, 2000)
    force_kn = 10_000.0 - 30.0 * (temperature_c - 950.0) + rng.normal(0.0, 150.0, 2000)
    history = pd.DataFrame(
        {"temperature_c": temperature_c, "force_kn": force_kn, "bending_kn": rng.normal(600.0, 50.0, 2000)}
    )
    cold_bar = pd.DataFrame({"temperature_c": [910.0], "force_kn": [11_200.0], "bending_kn": [600.0]})

    explainers = {
        "independent": CausalShapley(crown_um, hidden="independent"),
        "conditional": CausalShapley(crown_um),
        "causal": CausalShapley(crown_um, nx.DiGraph([("temperature_c", "force_kn")])),
    }
    for name, explainer in explainers.items():
        found = explainer.fit(history).explain(cold_bar)
        parts = zip(history.columns, found.values[0], found.standard_errors[0], strict=True)
        print(f"{name:12}", *(f"{column} {value:+5.1f} ± {error:.1f} um " for column, value, error in parts))


if __name__ == "__main__":
    main()
