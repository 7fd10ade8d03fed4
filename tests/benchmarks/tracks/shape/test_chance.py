from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from millbench.benchmarks.scoring.estimates import total_estimate
from millbench.benchmarks.tracks.shape import graph, predict
from millbench.benchmarks.tracks.shape.true_graph import true_graph
from millbench.benchmarks.tracks.track import Case
from millbench.records.views.shape import STAND_QUANTITIES
from millbench.scenarios.mills import load_mill
from millbench.scenarios.mills.prepared import prepared
from millbench.simulator.description import describe_line


def test_few_fixed_orders_of_the_columns_have_a_lead_and_the_truth_has_one():
    mill = prepared(load_mill("hsm2150"))
    line, rng = describe_line(mill, list(mill.spec.products)[:1], 0.1), np.random.default_rng(0)
    orders = [rng.permutation(STAND_QUANTITIES) for _ in range(60)]
    guesses = [
        nx.DiGraph(
            (f"f{stand}_{one}", f"f{stand}_{other}") for stand in range(1, 8) for one, other in combinations(order, 2)
        )
        for order in orders
    ]
    truth, *leads = (row["f1_lead"] for row in graph.score([], [(line, each) for each in (true_graph(line), *guesses)]))
    assert truth > 0.2 and np.mean(np.array(leads) > 0) < 0.1


@pytest.mark.parametrize("metric", ["mcc", "precision", "recall", "f1", "roc_auc"])
def test_finding_eight_defects_proves_little_however_many_sound_coils_there_are(metric):
    cases = [Case(str(place), "k", place % 20, 1) for place in range(400)]
    answers = [(np.array([place < 8]), (np.array([float(place < 8)]), {})) for place in range(400)]
    rows = [vars(case) | row for case, row in zip(cases, predict.score(cases, answers), strict=True)]
    scored = predict.PREDICT.metric(metric)
    found = total_estimate(pd.DataFrame(rows).assign(mill="m", blocks=20), scored)
    assert found.value == 1 and found.interval(scored.scale)[0] < 0.65
