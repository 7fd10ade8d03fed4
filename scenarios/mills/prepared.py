"""Mills made ready to roll, once for each process."""

from functools import lru_cache

from millbench.simulator.mill import Mill
from millbench.simulator.spec import MillSpec


def prepared(mill: MillSpec) -> Mill:
    """Planning, every campaign and every re-rolled coil then share each product's nominal schedule."""
    return _prepared(mill.model_dump_json())


@lru_cache(maxsize=4)
def _prepared(mill_json: str) -> Mill:
    return Mill(MillSpec.model_validate_json(mill_json))
