import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from millbench.methods import CausalShapley, causal_shapley
from millbench.records.errors import InputError


def correlated_pair(rows=2000):
    return np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], rows)


@pytest.mark.parametrize(
    ("graph", "hidden", "expected"),
    [
        (nx.DiGraph([(0, 1)]), "conditional", (1.8, 0.0)),
        (nx.DiGraph(), "conditional", (0.9, 0.9)),
        (nx.DiGraph([(0, 1)]), "independent", (0.0, 1.8)),
        (nx.DiGraph(), "independent", (0.0, 1.8)),
    ],
)
def test_a_cause_that_acts_through_a_mediator_needs_both_the_ordering_and_the_conditional(graph, hidden, expected):
    explainer = CausalShapley(lambda rows: rows[:, 1], graph, hidden=hidden).fit(correlated_pair())
    assert explainer.explain([[2.0, 1.8]]).values[0] == pytest.approx(expected, abs=0.05)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 7), st.integers(1, 60), st.integers(3, 40), st.integers(0, 1000))
def test_values_sum_to_the_prediction_less_the_mean_over_the_whole_background(inputs, rows, pairs, seed):
    rng = np.random.default_rng(seed)
    data = rng.normal(size=(rows + 3, inputs)) @ rng.normal(size=(inputs, inputs))
    graph = nx.from_numpy_array(np.triu(rng.random((inputs, inputs)) < 0.4, 1), create_using=nx.DiGraph)

    def predict(X):
        return np.tanh(X.sum(axis=1)) + (X[:, 0] * X[:, -1] > 0.3)

    values = causal_shapley(predict, data[:3], data[3:], graph, seed, pairs=pairs)
    assert values.sum(axis=1) == pytest.approx(predict(data[:3]) - predict(data[3:]).mean(), abs=1e-9)


def enumerated(linear, quadratic, covariance, row, graph):
    """Eq. 5 over every allowed ordering, with the closed form of a quadratic's mean under a Gaussian conditional."""

    def value(known):
        gain = covariance[:, known] @ np.linalg.inv(covariance[np.ix_(known, known)])
        mean, spread = gain @ row[known], covariance - gain @ covariance[known]
        return linear @ mean + mean @ quadratic @ mean + np.trace(quadratic @ spread)

    orderings, totals = list(nx.all_topological_sorts(graph)), np.zeros(len(row))
    for ordering in orderings:
        totals[ordering] += np.diff([value(ordering[:size]) for size in range(len(row) + 1)])
    return totals / len(orderings)


@pytest.mark.parametrize(
    "edges", [[], [(0, 1), (1, 2), (2, 3)], [(0, 2), (1, 2), (1, 3)], [(4, 0), (4, 1), (0, 3), (1, 3)]]
)
def test_matches_exact_enumeration_on_small_graphs(edges):
    rng = np.random.default_rng(1)
    mixing = np.eye(5) + 0.5 * rng.normal(size=(5, 5))
    linear, quadratic, row = rng.normal(size=5), 0.2 * rng.normal(size=(5, 5)), np.array([1.5, -1, 2, 0.5, -2])
    graph = nx.empty_graph(5, nx.DiGraph)
    graph.add_edges_from(edges)
    explainer = CausalShapley(lambda X: X @ linear + ((X @ quadratic) * X).sum(axis=1), graph, pairs=5000)
    found = explainer.fit(rng.normal(size=(200_000, 5)) @ mixing).explain([row])
    exact = enumerated(linear, quadratic, mixing.T @ mixing, row, graph)
    assert (np.abs(found.values[0] - exact) < 4 * found.standard_errors[0] + 0.01).all()
    assert found.standard_errors.max() < 0.03 * np.abs(exact).max()


def interacting(X):
    return X[:, 0] * X[:, 1] * X[:, 2] + np.maximum(X[:, 3], X[:, 4]) + 2 * X[:, 5]


def test_matches_shap_on_an_empty_graph_with_independent_inputs():
    import shap

    rng = np.random.default_rng(2)
    background, X = rng.exponential(size=(60, 7)), rng.exponential(size=(4, 7))
    exact = shap.ExactExplainer(interacting, shap.maskers.Independent(background))(X).values
    values = causal_shapley(interacting, X, background, nx.DiGraph(), pairs=6000)
    assert values == pytest.approx(exact, abs=0.03)
    assert values[:, 6] == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("rows", [20, 1000])
def test_standard_errors_match_the_spread_between_seeds(rows):
    rng = np.random.default_rng(3)
    background, row = rng.normal(size=(rows, 6)), 1 + rng.random((1, 6))
    runs = [
        CausalShapley(interacting, pairs=100, random_state=seed).fit(background).explain(row) for seed in range(100)
    ]
    spread = np.std([run.values[0, :3] for run in runs], axis=0, ddof=1)
    assert np.mean([run.standard_errors[0, :3] for run in runs], axis=0) == pytest.approx(spread, rel=0.25)


def test_one_real_link_among_many_independent_inputs_survives_a_small_background():
    background = np.random.default_rng(4).normal(size=(100, 54))
    background[:, 1] = background[:, 0] + 0.1 * background[:, 1]
    values = causal_shapley(lambda X: X[:, 1], np.full((1, 54), 3.0), background, nx.DiGraph([(0, 1)]))[0]
    assert values[0] == pytest.approx(3.0, abs=0.25)
    assert values[2:] == pytest.approx(0, abs=1e-12)


def test_copied_and_constant_columns_and_units_do_no_harm():
    cause = np.random.default_rng(5).normal(size=500)
    background = np.column_stack([1e6 * cause, 1e-6 * cause, np.full(500, 0.1)])
    values = causal_shapley(lambda X: 1e6 * X[:, 1], [[2e6, 2e-6, 0.1]], background, nx.DiGraph([(0, 1)]))
    assert values[0] == pytest.approx([2 - cause.mean(), 0, 0], abs=0.02)


def test_frames_go_by_name_and_a_row_does_not_depend_on_its_neighbours():
    background = pd.DataFrame(correlated_pair(), columns=["force", "crown"])
    graph = nx.DiGraph([("force", "crown")])
    values = causal_shapley(lambda rows: rows["crown"], background[:3], background, graph)
    assert (
        values
        == causal_shapley(lambda X: X[:, 1], background.values[:3], background.values, nx.path_graph(2, nx.DiGraph))
    ).all()
    assert (values[2:] == causal_shapley(lambda rows: rows["crown"], background[2:3], background, graph)).all()
    assert causal_shapley(lambda rows: rows["crown"], background[:0], background, graph).shape == (0, 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"graph": nx.DiGraph([("a", "b"), ("b", "a")])}, "cycle through a -> b"),
        ({"graph": nx.DiGraph([("a", "c")])}, "node 'c', which is no column"),
        ({"graph": nx.Graph()}, "must be a networkx.DiGraph"),
        ({"X": pd.DataFrame({"b": [1.0], "a": [1.0]})}, "same columns"),
        ({"X": [[1.0, np.nan]]}, "missing"),
        ({"X": [[1.0]]}, "has 1 columns"),
        ({"background": pd.DataFrame(columns=["a", "b"])}, "needs a row"),
        ({"predict": lambda rows: rows}, "predict_proba"),
        ({"predict": lambda rows: rows["a"] * np.nan}, "missing or infinite"),
        ({"pairs": 0}, "at least 3"),
    ],
)
def test_bad_input_is_named(change, message):
    frame = pd.DataFrame(correlated_pair(50), columns=["a", "b"])
    arguments = {"predict": lambda rows: rows["a"], "X": frame[:1], "background": frame, "graph": None} | change
    with pytest.raises(InputError, match=message):
        causal_shapley(**arguments)


def test_a_weak_cause_that_the_graph_names_gets_credit_on_a_small_background():
    credits = []
    for seed in range(20):
        background = np.random.default_rng(seed).normal(size=(100, 10))
        background[:, 1] = 0.3 * background[:, 0] + np.sqrt(0.91) * background[:, 1]
        row = np.array([[2.0, 0.6, *[0.0] * 8]])
        credits.append(causal_shapley(lambda rows: rows[:, 1], row, background, nx.DiGraph([(0, 1)]))[0, 0])
    assert np.mean(credits) == pytest.approx(0.6, abs=0.15)


def test_a_predictor_that_works_in_place_changes_nothing_of_the_callers():
    def doubled(rows):
        rows *= 2
        return rows[:, 1]

    background = np.random.default_rng(0).normal(size=(200, 2))
    kept, row = background.copy(), np.array([[2.0, 1.8]])
    values = causal_shapley(doubled, row, background, None)
    assert (background == kept).all() and row[0, 1] == 1.8
    assert values == pytest.approx(causal_shapley(lambda rows: 2 * rows[:, 1], row, background, None))


def typed_table(rows=400):
    rng = np.random.default_rng(6)
    grade = rng.choice(3, rows)
    return pd.DataFrame(
        {
            "grade": pd.Categorical.from_codes(grade, [345, 235, 460]),
            "force": np.array([0.0, 4.0, -4.0])[grade] + rng.normal(size=rows),
            "crew": rng.choice(["early", "late", None], rows),
            "mill": pd.array(rng.choice(["a", "b"], rows), "string"),
            "reheated": grade + rng.normal(size=rows) > 1,
            "furnace": np.array([10, 20, 35], np.uint8)[(grade + (rng.random(rows) < 0.3)) % 3],
            "passes": pd.array(rng.integers(5, 9, rows), "Int64"),
            "gap": rng.normal(size=rows).astype(np.float32),
        }
    )


@pytest.mark.parametrize("graph", [None, nx.DiGraph([("grade", "force"), ("reheated", "force")])])
def test_the_predictor_gets_the_types_and_labels_of_the_background(graph):
    table = typed_table()

    def predict(rows):
        pd.testing.assert_series_equal(rows.dtypes, table.dtypes)
        for name in table.columns.drop(["force", "gap"]):
            assert set(rows[name]) <= set(table[name])
        return rows["force"] + 2.0 * (rows["crew"] == "late") + (rows["furnace"] == 35)

    values = causal_shapley(predict, table[:5], table, graph)
    assert values.sum(axis=1) == pytest.approx(predict(table[:5]) - predict(table).mean())
    late = 2.0 * (table["crew"] == "late")
    assert values[:, 2] == pytest.approx(late[:5] - late.mean(), abs=0.1)


def test_lightgbm_takes_its_category_column():
    import lightgbm

    table = typed_table()[["grade", "force"]]
    model = lightgbm.LGBMRegressor(n_estimators=5, verbose=-1, n_jobs=1).fit(table, table["force"])
    for background in (table, table.to_numpy()):
        values = causal_shapley(model.predict, table[:2], background, nx.DiGraph())
        assert values.sum(axis=1) == pytest.approx(model.predict(table[:2]) - model.predict(table).mean())


def test_a_label_gets_the_credit_for_what_it_causes_and_a_hidden_one_follows_its_effect():
    table = typed_table()[["grade", "force"]]
    rows = pd.DataFrame({"grade": [235, 460], "force": [4.5, -4.0]})
    usual = table.groupby("grade", observed=True)["force"].mean()[[235, 460]].to_numpy()
    values = causal_shapley(lambda X: X["force"], rows, table, nx.DiGraph([("grade", "force")]))
    assert values == pytest.approx(np.transpose([usual - table["force"].mean(), rows["force"] - usual]), abs=0.1)
    values = causal_shapley(lambda X: X["grade"] == 235, rows[:1], table, nx.DiGraph([("force", "grade")]))
    assert values[0, 1] > 0.25  # of two thirds; nothing if the grade stayed put


def test_rows_may_hold_values_that_the_background_lacks():
    table = typed_table()[["grade", "force", "crew", "passes"]]
    row = pd.DataFrame({"grade": [700], "force": [0.0], "crew": ["night"], "passes": [20.5]})
    values = causal_shapley(
        lambda X: (X["grade"] == 700) + 2.0 * (X["crew"] == "night") + X["passes"], row, table, None
    )
    assert values[0] == pytest.approx([1, 0, 2, 20.5 - table["passes"].mean()], abs=0.1)
    with pytest.raises(InputError, match="column 'crew'"):
        causal_shapley(len, row, table.assign(crew=table.index.astype(str)), None)


def test_an_empty_flag_is_not_taken_for_true():
    table = typed_table()
    with pytest.raises(InputError, match="column 'reheated'"):
        causal_shapley(lambda X: X["force"], table[:1].assign(reheated=np.nan), table, None)
