"""`residual` against the strongest rivals, where the coils that they learn from are not as a bench would like them.

python results/studies/untidy_training.py [SEED] [MILL]...
"""

import runpy
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import millbench
from millbench.benchmarks.comparison.saved_run import SavedRun
from millbench.benchmarks.output.markup import table
from millbench.scenarios.suite import Suite

margins = runpy.run_path(str(Path(__file__).with_name("residual_margins.py")))["rows"]

SEED, MILLS = 7, ("hsm1580", "hsm2250")
METHODS = ("residual", "sparse-var", "cva", "channel-charts")
DATA = {
    "training_campaigns": 8,
    "limit_campaigns": 5,
    "test_campaigns": 20,
    "coils_per_campaign": 12,
    "severities": (0.2, 0.4, 1.0),
    "sample_period_s": 0.2,
    "products": 3,
}
TEN_COILS = {"training_campaigns": 1, "limit_campaigns": 1, "test_campaigns": 40, "coils_per_campaign": 5}
CONDITIONS: dict[str, dict[str, Any]] = {
    "A fifth faulty": {"data": DATA, "learning": {"faulty_share": 0.2}},
    "Unseen products": {"data": DATA, "learning": {"other_products": True}},
    "Ten coils": {"data": DATA | TEN_COILS | {"products": 1}},
}


def suite(condition: str, mills: Sequence[str]) -> Suite:
    return Suite.model_validate({"name": "untidy", "mills": mills, "methods": METHODS, **CONDITIONS[condition]})


def rows(seed: int, mills: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for condition in CONDITIONS:
        with tempfile.TemporaryDirectory() as out:
            run = millbench.run(suite(condition, mills), out, seed=seed, tracks=("detect", "isolate"), jobs=2)
            for failure in run.scorecard.failures:
                print(condition, failure, file=sys.stderr)
            found = [(condition, *row) for row in margins(SavedRun(out)) if row[1] in ("all", "harmful")]
        print(*found, sep="\n", file=sys.stderr)
        yield from found


if __name__ == "__main__":
    found = rows(int(sys.argv[1]) if sys.argv[1:] else SEED, sys.argv[2:] or MILLS)
    print(table(("condition", "track", "group", "errors", "best rival", "its errors", "ratio"), list(found)))
