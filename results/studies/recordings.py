"""What the plant recording changes: the detectors of `quick`, with it and with the ideal recording.

python results/studies/recordings.py
"""

import tempfile
from collections.abc import Iterator

import millbench
from millbench.benchmarks.output.markup import table
from millbench.scenarios.suite import load_suite

METHODS = ("residual", "sparse-var", "channel-charts", "wkpls", "pls-all")
METRICS = (("detect", "unwarned_rate"), ("isolate", "top1"))
RECORDINGS = ("ideal", "plant")


def columns() -> Iterator[tuple[str, list[str]]]:
    for recording in RECORDINGS:
        suite = load_suite("quick").model_copy(update={"recording": recording})
        with tempfile.TemporaryDirectory() as out:
            scorecard = millbench.run(suite, out, methods=METHODS, tracks=("detect", "isolate"), jobs=2).scorecard
        for track, metric in METRICS:
            rows = (scorecard.row(track, method, "all", metric) for method in METHODS)
            yield f"{metric}, {recording}", [f"{row.value:.2f} ({row.low:.2f} to {row.high:.2f})" for row in rows]


if __name__ == "__main__":
    found = dict(columns())
    print(table(("method", *found), list(zip(METHODS, *found.values(), strict=True))))
