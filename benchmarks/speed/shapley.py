"""Shapley values of any model, against the shap library's permutation explainer."""

from collections.abc import Callable
from functools import partial

import networkx as nx
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from millbench.benchmarks.speed.rows import Comparison
from millbench.benchmarks.speed.timing import best_times
from millbench.methods import causal_shapley
from millbench.records.arrays import Flags, Floats

N_INPUTS, N_BACKGROUND, N_ORDERINGS, N_EXPLAINED, N_TRAINING = 54, 100, 10, 6, 3_843
_CLASSIFIERS = {
    "a random forest": partial(RandomForestClassifier, random_state=0),
    "a neural network": partial(MLPClassifier, (64, 64), early_stopping=True, random_state=0),
    "logistic regression": LogisticRegression,
}
# shap's error rests on its few orderings, so three seeds can misjudge it by a third. Trees are too slow for many.
_SEEDS = {"LightGBM": 12, "a random forest": 12, "a neural network": 48, "logistic regression": 48}
MODELS = tuple(_SEEDS)


def draw(n_rows: int, seed: int) -> tuple[Floats, Flags]:
    """Independent inputs, for which both sides estimate the same values, and a label with interactions."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, N_INPUTS))
    score = X[:, :20] @ np.linspace(1.0, 0.1, 20) + X[:, 0] * X[:, 1] + np.abs(X[:, 2] + X[:, 3]) - 1.0
    return X, score + rng.normal(size=n_rows) > 0


def predictor(model: str) -> Callable[[Floats], Floats]:
    from lightgbm import LGBMClassifier

    if model == "LightGBM":
        trees = LGBMClassifier(n_jobs=1, random_state=0, verbose=-1).fit(*draw(N_TRAINING, seed=0))
        return partial(trees.booster_.predict, num_threads=1)  # type: ignore[return-value]
    classifier = _CLASSIFIERS[model]().fit(*draw(N_TRAINING, seed=0))
    return lambda rows: np.asarray(classifier.predict_proba(rows)[:, 1])


def permutation_values(predict: Callable[[Floats], Floats], X: Floats, background: Floats, seed: int = 0) -> Floats:
    import shap

    explainer = shap.PermutationExplainer(predict, shap.maskers.Independent(background, len(background)), seed=seed)
    return np.asarray(explainer(X, max_evals=N_ORDERINGS * (2 * N_INPUTS + 1), silent=True).values)


def compare(model: str) -> Comparison:
    """Both estimates are unbiased, so the spread between seeds measures each one's error."""
    predict, seed = predictor(model), 3 if model in _CLASSIFIERS else 1
    X, background = draw(N_EXPLAINED, seed)[0], draw(N_BACKGROUND, seed + 1)[0]
    peer_runs: list[Floats] = []
    our_runs: list[Floats] = []
    peer_s, ours_s = best_times(
        lambda: peer_runs.append(permutation_values(predict, X, background, len(peer_runs))),
        lambda: our_runs.append(causal_shapley(predict, X, background, nx.DiGraph(), len(our_runs))),
        repeats=_SEEDS[model] - 1,
    )
    peer_error, our_error = (np.sqrt(np.var(runs, axis=0, ddof=1).mean()) for runs in (peer_runs, our_runs))
    gap = np.sqrt(np.mean((np.mean(peer_runs, axis=0) - np.mean(our_runs, axis=0)) ** 2))
    gap_by_chance = np.hypot(peer_error, our_error) / np.sqrt(len(our_runs))
    return Comparison(
        work=f"Shapley values of {model}",
        peer=f"shap's permutation explainer, {N_ORDERINGS} orderings x {N_BACKGROUND} background rows",
        peer_s=peer_s,
        ours_s=ours_s,
        target_ratio=10.0,
        accuracy=f"sampling error {our_error:.1e} against shap's {peer_error:.1e}; their means differ by {gap:.1e}",
        accurate=bool(our_error <= 1.1 * peer_error and gap <= 1.5 * gap_by_chance),
    )
