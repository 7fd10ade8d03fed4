"""The scorecard as a Markdown page."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from millbench.benchmarks.reports.scorecard import Difference, Scorecard
from millbench.benchmarks.reports.wording import figure, headline_metrics, omissions
from millbench.benchmarks.runner.entrants import ORACLE
from millbench.benchmarks.scoring.jackknife import LEAST_BLOCKS
from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.tracks import TRACKS
from millbench.methods.catalogue import METHODS

# Table 6 of the thickness paper, from five coils of one plant.
PAPER_DETECTION_RATES = {"pls": 0.66, "kpls": 0.87, "tpls": 0.90, "wkpls": 0.96, "wkpls-published": 0.96}
PICTURES = {"curves.png": "Detection against false alarms", "twin.png": "A faulty coil beside its twin"}
_MOST_COLUMNS = 8
# An underscore inside a word is no markup, and fault names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def scorecard_page(scorecard: Scorecard, files: Collection[str] = ()) -> str:
    """``files`` are those beside the page; it shows the pictures among them."""
    blocks = [*_opening(scorecard), *_failures(scorecard)]
    for track in scorecard.tracks():
        blocks += _track(scorecard, track)
    blocks += [*_weights(scorecard), *_paper(scorecard)]
    blocks += [f"## {title}\n\n![{title}]({name})" for name, title in PICTURES.items() if name in files]
    return "\n\n".join(blocks) + "\n"


def plain(text: str) -> str:
    """Text that Markdown shows as it is."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (head, ["---"] * len(head), *rows)
    return "\n".join(f"| {' | '.join(plain(str(cell)) for cell in line)} |" for line in lines)


def _opening(scorecard: Scorecard) -> Iterator[str]:
    yield f"# Scorecard: {plain(scorecard.suite)}"
    yield (
        f"millbench {scorecard.versions['millbench']}, seed {scorecard.seed}. Test coils are shown "
        f"{'with' if scorecard.show_gauges else 'without'} their exit gauges. Brackets hold 95 % jackknife intervals "
        "over test campaigns. They hold for the models as fitted here, and do not cover a fit to other training coils. "
        f"A figure has no interval if it rests on fewer than {LEAST_BLOCKS} campaigns, or on faults that no second "
        "campaign repeats. The oracle is told the truth, and bounds what any method can score."
    )
    yield _table(
        ("data set", "training coils", "limit coils", "test coils", "of them faulty", "test campaigns"),
        [(e.mill, *e.coils.values(), e.faulty_test_coils, e.campaigns["test"]) for e in scorecard.data_sets],
    )
    if notes := [f"- {plain(note)}" for note in omissions(scorecard)]:
        yield "\n".join(notes)


def _failures(scorecard: Scorecard) -> Iterator[str]:
    if scorecard.failures:
        yield "## Failures"
        yield "These coils count as the worst possible answer. `failures.txt` has the tracebacks."
        yield _table(
            ("method", "track", "data set", "in", "what happened", "coils"),
            [(e.method, e.track, e.mill, e.during, e.reason, e.coils) for e in scorecard.failures],
        )


def _track(scorecard: Scorecard, track: str) -> Iterator[str]:
    methods, metrics = scorecard.ranking(track), headline_metrics(scorecard, track)
    headline = metrics[0]

    def cell(method: str, group: str, metric: Metric = headline) -> str:
        return figure(scorecard.row(track, method, group, metric.name), metric)

    yield f"## {track.capitalize()}"
    yield _table(
        ("method", *(metric.title for metric in metrics)),
        [(method, *(cell(method, "all", metric) for metric in metrics)) for method in methods],
    )
    coils = {
        row.group: row.n
        for row in scorecard.rows
        if (row.track, row.method, row.metric) == (track, ORACLE, headline.name)
    }
    for title, kinds in (("severity", ("severity:", "harmful")), ("mill", ("mill:",))):
        if len(groups := [group for group in coils if group.startswith(kinds)]) > 1:
            yield f"### By {title}: {headline.title}"
            yield _table(
                ("method", *(group.removeprefix("mill:").replace("severity:", "severity ") for group in groups)),
                [(method, *(cell(method, group) for group in groups)) for method in methods],
            )
    # Users' methods first, then each family's plain form, then the variants.
    contenders = [method for method in methods if method not in ("random", ORACLE)]
    shown = sorted(contenders, key=lambda name: (name in METHODS, name in METHODS and "-" in name))[:_MOST_COLUMNS]
    yield f"### By fault: {headline.title}"
    yield _table(
        ("fault", "coils", *shown),
        [
            (group.removeprefix("fault:"), count, *(cell(method, group) for method in shown))
            for group, count in coils.items()
            if group.startswith("fault:")
        ],
    )
    if len(shown) < len(contenders):
        yield "`scorecard.json` has the other methods."


def _metric(track: str, name: str) -> Metric:
    return next(metric for metric in TRACKS[track].metrics if metric.name == name)


def _weights(scorecard: Scorecard) -> Iterator[str]:
    if not scorecard.differences:
        return
    yield "## Do mechanism weights help?"
    yield (
        "Each row is a weighted monitor less the same monitor without weights, on the same coils. The first row is the "
        "main question. The intervals are not corrected for the number of rows."
    )
    yield _table(
        ("comparison", "figure", "faults", "difference", "weights"),
        [
            (f"{row.method} less {row.baseline}", metric.title, row.group, figure(row, metric), _verdict(row, metric))
            for row in scorecard.differences
            for metric in [_metric(row.track, row.metric)]
        ],
    )


def _verdict(difference: Difference, metric: Metric) -> str:
    if difference.low is None or difference.high is None:
        return "too few campaigns to tell"
    if difference.low <= 0 <= difference.high:
        return "no clear difference"
    return "help" if (difference.value > 0) == metric.higher_is_better else "hurt"


def _paper(scorecard: Scorecard) -> Iterator[str]:
    metric = _metric("detect", "detection_rate_at_paper_alarms")
    rows = [
        (method, f"{rate:.2f}", *(figure(row, metric) for row in ours))
        for method, rate in PAPER_DETECTION_RATES.items()
        if any(ours := [scorecard.row("detect", method, group, metric.name) for group in ("harmful", "all")])
    ]
    if rows:
        yield "## Beside the thickness paper"
        yield (
            'The detection rates of "Quality-Related Process Monitoring and Diagnosis of Hot-Rolled Strip Based on '
            'Weighted Statistical Feature KPLS" come from five coils of one plant, with other faults than these. They '
            "are context, and no target. The paper gives 5.58 % false alarms for WKPLS and no rate for the others; "
            "ours are all taken at 5.58 %."
        )
        yield _table(("method", "the paper", "here, harmful faults", "here, all faults"), rows)
