import pytest

from millbench.methods.temperature.graph_file import load_graph

SMALL_GRAPH = """
format = 1
[causes]
early = "the slab left early"
cold = "the furnace was cold"
steam = "there was steam"
dry = "the sprays were dry"
[signs]
rdt_low = { text = "RDT was low", curve = "rdt_c", direction = "low" }
uneven = { text = "the head was uneven", head = "rdt_head_range_k", direction = "high" }
spread = { text = "the head was scattered", head = "rdt_head_std_k", direction = "high" }
fet_low = { text = "FET was low", curve = "fet_c", direction = "low" }
rdt_head_high = { text = "the head was hot", head = "rdt_head_mean_c", direction = "high" }
[relations.results_in]
early = ["rdt_low", "uneven"]
cold = "rdt_low"
rdt_low = ["fet_low"]
dry = ["fdt_high"]
[relations.influences]
fet_low = ["fdt_low"]
steam = ["fdt_low"]
uneven = ["fdt_fluctuating"]
[relations.similar]
uneven = ["spread"]
[relations.excludes]
fet_low = ["rdt_head_high"]
early = ["cold"]
"""


@pytest.fixture
def small_graph(tmp_path):
    """Loads the small graph, with one piece of its text replaced."""

    def load(old="", new=""):
        assert old in SMALL_GRAPH
        path = tmp_path / "plant.toml"
        path.write_text(SMALL_GRAPH.replace(old, new, 1), encoding="utf-8")
        return load_graph(path)

    return load
