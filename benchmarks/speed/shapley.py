"""Shapley values of any model, against the shap library's permutation explainer.

Run as a module, it also prints the ratio for other models, and what a graph and dependent inputs cost.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise, product

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from millbench.benchmarks.speed.timing import Comparison, best_times
from millbench.methods import causal_shapley

Floats = NDArray[np.float64]
N_INPUTS, N_BACKGROUND, N_ORDERINGS, N_EXPLAINED = 54, 100, 10, 6


def draw(n_rows: int, seed: int) -> tuple[Floats, NDArray[np.bool_]]:
    """Independent inputs, for which both sides estimate the same values, and a label with interactions."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, N_INPUTS))
    score = X[:, :20] @ np.linspace(1.0, 0.1, 20) + X[:, 0] * X[:, 1] + np.abs(X[:, 2] + X[:, 3]) - 1.0
    return X, score + rng.normal(size=n_rows) > 0


def permutation_values(predict: Callable[[Floats], Floats], X: Floats, background: Floats, seed: int = 0) -> Floats:
    import shap

    explainer = shap.PermutationExplainer(predict, shap.maskers.Independent(background, len(background)), seed=seed)
    return np.asarray(explainer(X, max_evals=N_ORDERINGS * (2 * N_INPUTS + 1), silent=True).values)


def _against_shap(name: str, predict: Callable[[Floats], Floats], seed: int) -> Comparison:
    """Both estimates are unbiased, so the gap between two seeds measures each one's error."""
    X, background = draw(N_EXPLAINED, seed)[0], draw(N_BACKGROUND, seed + 1)[0]
    peer_runs: list[Floats] = []
    our_runs: list[Floats] = []
    peer_s, ours_s = best_times(
        lambda: peer_runs.append(permutation_values(predict, X, background, len(peer_runs))),
        lambda: our_runs.append(causal_shapley(predict, X, background, nx.DiGraph(), len(our_runs))),
        repeats=2,
    )
    peer_error, our_error = (np.sqrt(np.var(runs, axis=0, ddof=1).mean()) for runs in (peer_runs, our_runs))
    gap = np.sqrt(np.mean((np.mean(peer_runs, axis=0) - np.mean(our_runs, axis=0)) ** 2))
    gap_by_chance = np.hypot(peer_error, our_error) / np.sqrt(len(our_runs))
    return Comparison(
        work=f"Shapley values of {name}, {N_EXPLAINED} rows x {N_INPUTS} inputs",
        peer=f"shap's permutation explainer, {N_ORDERINGS} orderings x {N_BACKGROUND} background rows",
        peer_s=peer_s,
        ours_s=ours_s,
        target_ratio=10.0,
        accuracy=f"sampling error {our_error:.1e} against shap's {peer_error:.1e}; their means differ by {gap:.1e}",
        accurate=bool(our_error <= 1.1 * peer_error and gap <= 1.5 * gap_by_chance),
    )


def _boosted_trees() -> Callable[[Floats], Floats]:
    from lightgbm import LGBMClassifier

    model = LGBMClassifier(n_jobs=1, random_state=0, verbose=-1).fit(*draw(3_843, seed=0))
    return partial(model.booster_.predict, num_threads=1)  # type: ignore[return-value]


def compare() -> Comparison:
    return _against_shap("LightGBM", _boosted_trees(), seed=1)


def other_models() -> Iterator[Comparison]:
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier

    models = {
        "a random forest": RandomForestClassifier(random_state=0),
        "a neural network": MLPClassifier((64, 64), early_stopping=True, random_state=0),
        "logistic regression": LogisticRegression(),
    }
    for name, model in models.items():
        model.fit(*draw(3_843, seed=0))
        yield _against_shap(name, lambda rows, model=model: model.predict_proba(rows)[:, 1], seed=3)  # type: ignore[misc]


def with_a_graph() -> str:
    """Seven stages of seven inputs, as on the mill, all correlated."""
    X = draw(3_843, seed=5)[0]
    X = (X + np.roll(X, 1, axis=1)) / np.sqrt(2)
    stages = [range(2), *(range(first, first + 7) for first in range(2, 51, 7)), range(51, 53)]
    graph = nx.DiGraph(edge for before, after in pairwise(stages) for edge in product(before, after))
    explain = partial(causal_shapley, _boosted_trees(), background=X, graph=graph)
    one_s, many_s = best_times(partial(explain, X[:1]), partial(explain, X[:31]), repeats=1)
    return f"Line order, dependent inputs: {one_s:.2f} s for one row, then {(many_s - one_s) / 30:.3f} s each"


if __name__ == "__main__":
    for comparison in (compare(), *other_models()):
        print(f"{comparison.work}: {comparison.ratio:.1f}x, {comparison.accuracy}")
    print(with_a_graph())
