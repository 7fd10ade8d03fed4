"""A run's short forms for CI: a comment on a pull request, a list of tests and a badge."""

from collections.abc import Iterator
from html import escape

from millbench.benchmarks.output.junit import JunitCase, junit_xml
from millbench.benchmarks.output.markup import fitted, legal, plain, table
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.reports.wording import featured, formatted, headline_metrics, is_informed, is_users
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import ORACLE

_CHARACTER_PX, _PADDING_PX = 6.4, 6


def summary_page(scorecard: Scorecard) -> str:
    """A row for each track and featured method, and a line for each failure."""
    rows = []
    for track in scorecard.tracks():
        metric = TRACKS[track].headline
        totals = {name: scorecard.row(track, name, "all", metric.name) for name in scorecard.ranking(track)}
        values = {name: row.value for name, row in totals.items() if row and not is_informed(name)}
        baseline = next((name for name in values if name in TRACKS[track].baselines), None)
        for method in (method for method in featured(scorecard, track) if method in values):
            ahead = sum(metric.sign * value > metric.sign * values[method] for value in values.values())
            rows.append(
                (
                    track,
                    f"{metric.title} {'↑' if metric.higher_is_better else '↓'}",
                    method,
                    formatted(totals[method], metric),
                    f"{ahead + 1} of {len(values)}",
                    f"{baseline} {formatted(totals[baseline], metric, interval=False)}" if baseline else "-",
                )
            )
    failures = [
        f"- **Failed:** {plain(f'{e.method} on {e.track}, {e.coils} cases of {e.mill}: {e.reason}')}"
        for e in scorecard.failures
    ]
    blocks = [
        f"### millbench: {plain(scorecard.suite)}, {scorecard.split} split, seed {scorecard.seed}",
        *(["\n".join(failures)] if failures else []),
        table(("track", "headline", "method", "score", "place", "plain baseline"), rows),
        "Brackets are 95 % intervals, and arrows show the better way. `report.html` has every method and fault.",
    ]
    return fitted(blocks, "scorecard.md")


def run_junit(scorecard: Scorecard) -> str:
    return junit_xml(f"millbench {scorecard.suite}", _junit_cases(scorecard))


def _junit_cases(scorecard: Scorecard) -> Iterator[JunitCase]:
    """A method passes a track by answering it. Whether it answered well enough is for ``compare`` to say."""
    for track in scorecard.tracks():
        metrics = headline_metrics(scorecard, track)
        for method in (method for method in scorecard.ranking(track) if method != ORACLE):
            failures = [e for e in scorecard.failures if (e.track, e.method) == (track, method)]
            totals = [(metric, scorecard.row(track, method, "all", metric.name)) for metric in metrics]
            yield JunitCase(
                track,
                method,
                failure="\n".join(f"{e.coils} cases of {e.mill}, in {e.during}: {e.reason}" for e in failures) or None,
                output="\n".join(f"{metric.name}: {formatted(row, metric)}" for metric, row in totals if row),
            )
    for skip in scorecard.skips:
        name = " on ".join(filter(None, (skip.method or "every method", skip.mill)))
        yield JunitCase(skip.track or "skipped", name, skipped=skip.reason)


def badge(scorecard: Scorecard) -> str:
    """The headline of your own best method on its first track, or else of the best built-in one. Red on a failure."""
    entries = [(track, method) for track in scorecard.tracks() for method in featured(scorecard, track)]
    track, method = min(entries, key=lambda entry: not is_users(entry[1]))
    metric = TRACKS[track].headline
    score = (
        f"{method} {metric.name} {formatted(scorecard.row(track, method, 'all', metric.name), metric, interval=False)}"
    )
    failed = sorted({failure.method for failure in scorecard.failures})
    halves = [
        (f"millbench {scorecard.suite}", "#555"),
        (f"{', '.join(failed)} failed", "#b3261e") if failed else (score, "#0072b2"),
    ]
    shapes, left = [], 0
    for text, colour in halves:
        length = round(_CHARACTER_PX * len(text))
        shapes.append(
            f'<rect x="{left}" width="{length + 2 * _PADDING_PX}" height="20" fill="{colour}"/>'
            f'<text x="{left + _PADDING_PX}" y="14" textLength="{length}" lengthAdjust="spacingAndGlyphs">'
            f"{escape(text)}</text>"
        )
        left += length + 2 * _PADDING_PX
    return legal(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left}" height="20" role="img" fill="#fff" font-size="11" '
        f'font-family="Verdana, DejaVu Sans, sans-serif"><title>{escape(": ".join(text for text, _ in halves))}</title>'
        f"{''.join(shapes)}</svg>\n"
    )
