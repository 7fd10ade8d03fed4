"""millbench run --method examples/own_methods/graph.py:StrongPairs"""

from itertools import combinations

import networkx as nx

from millbench import feature_stages


class StrongPairs:
    """Joins correlated features of one stage, in the order of the columns. The graph track has nothing to fit."""

    def __init__(self, least_correlation=0.7):
        self.least_correlation = least_correlation

    def graph(self, line, segments):
        stages, strong = feature_stages(line), segments.corr().abs() > self.least_correlation
        pairs = combinations(segments.columns, 2)
        return nx.DiGraph(
            [(one, other) for one, other in pairs if stages[one] == stages[other] and strong.at[one, other]]
        )
