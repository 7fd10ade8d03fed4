"""Every comparison with a peer."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

from millbench.benchmarks.speed import importing, kpls, lcss, notears, roll_stack, shapley, simulator, streaming
from millbench.benchmarks.speed.rows import Comparison, Row, Step, Unmeasured


def steps() -> list[Step]:
    return [
        partial(_one, simulator.compare),
        kpls.compare,
        partial(_if_installed, "tslearn", "LCSS", lcss.compare),
        partial(_if_installed, "castle", "NOTEARS-MLP", notears.on_its_problem),
        partial(_if_installed, "castle", "NOTEARS-MLP with our defaults", notears.with_defaults),
        partial(_if_installed, "skfem", "Roll stack, one load case", roll_stack.compare),
        *(partial(_one, partial(shapley.compare, model)) for model in shapley.MODELS),
        *(partial(_one, partial(importing.compare, *export)) for export in importing.EXPORTS),
        streaming.compare,
    ]


def _one(compare: Callable[[], Comparison]) -> list[Row]:
    return [compare()]


def _if_installed(peer: str, work: str, compare: Callable[[], Comparison]) -> list[Row]:
    return [compare() if find_spec(peer) else Unmeasured(work, "its peer needs the extra millbench[bench]")]
