"""The figures and sentences that every form of the scorecard shares."""

from collections.abc import Iterator

from millbench.benchmarks.reports.scorecard import Difference, Row, Scorecard
from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import ORACLE
from millbench.methods.catalogue import METHODS
from millbench.scenarios.learning import Learning


def formatted(row: Row | None, metric: Metric, interval: bool = True) -> str:
    if row is None:
        return "-"
    style = ".3f" if metric.is_fraction else ".1f"
    bounds = f" ({row.low:{style}} to {row.high:{style}})" if interval and row.low is not None else ""
    return f"{row.value:{style}}{bounds}"


def help_or_hurt(difference: Difference, metric: Metric) -> str:
    if difference.low is None or difference.high is None:
        return "too few campaigns to tell"
    if difference.low <= 0 <= difference.high:
        return "no clear difference"
    return "help" if (difference.value > 0) == metric.higher_is_better else "hurt"


def headline_metrics(scorecard: Scorecard, track: str) -> list[Metric]:
    measured = {row.metric for row in scorecard.rows if row.track == track}
    return [metric for metric in TRACKS[track].metrics if metric.headline and metric.name in measured]


def refitting(scorecard: Scorecard) -> str:
    """What the intervals cover."""
    once = "hold for the models as fitted here, and do not cover a fit to other training coils."
    if not scorecard.fits:
        return f"They {once}"
    counts = " and ".join(
        f"{count} fits on {', '.join(track for track in scorecard.fits if scorecard.fits[track] == count)}"
        for count in sorted(set(scorecard.fits.values()))
    )
    others = f" On other tracks they {once}" * bool(set(scorecard.tracks()) - scorecard.fits.keys())
    return (
        f"Figures are means over {counts}, and their intervals include the scatter between fits. Each fit has another "
        f"seed and, where the bench rolled the coils, new ones to learn from.{others}"
    )


def conditions(learning: Learning) -> str:
    """A sentence and a space, or nothing for the usual ones."""
    found = (
        learning.training_campaigns and f"from {learning.training_campaigns} training campaigns",
        learning.mill and f"on {learning.mill}",
        learning.other_products and "on products that are not tested",
        learning.faulty_share and f"with a fault in {100 * learning.faulty_share:g} % of the coils given as healthy",
    )
    return f"Methods learn {', '.join(each for each in found if isinstance(each, str))}. " * any(found)


def is_users(method: str) -> bool:
    """Whether the user brought it."""
    return method not in METHODS and method != ORACLE


def is_informed(method: str) -> bool:
    """Whether it is told some of the truth, as only the bench's own methods can be."""
    return method == ORACLE or (method in METHODS and METHODS[method].target.startswith("millbench.benchmarks."))


def role(track: str, method: str) -> str:
    if is_informed(method):
        return "told the truth" if method == ORACLE else "told some of the truth"
    return "baseline" if method in TRACKS[track].baselines else "yours" * is_users(method)


def featured(scorecard: Scorecard, track: str) -> list[str]:
    """The user's methods, best first. Without any, the best one that is no baseline, if there is such a one."""
    ranking = scorecard.ranking(track)
    best = min(ranking, key=lambda method: (is_informed(method), method in TRACKS[track].baselines))
    return [method for method in ranking if is_users(method)] or [best]


def omissions(scorecard: Scorecard) -> Iterator[str]:
    """A sentence for each thing that was not scored."""
    for summary in scorecard.data_sets:
        for reason, coils in summary.left_out.items():
            yield f"Left out on {summary.mill}: coils that {reason} ({coils})."
        if "detect" in summary.tracks and summary.faulty_test_coils == summary.coils["test"]:
            yield f"{summary.mill} has no healthy test coil, so false alarms and the missed rate are unknown there."
    mills: dict[tuple[str, str], list[str]] = {}
    for skip in scorecard.skips:
        mills.setdefault((str(skip.track or skip.method), skip.reason), []).extend(filter(None, [skip.mill]))
    names: dict[tuple[str, str], list[str]] = {}
    for (name, reason), where in mills.items():
        names.setdefault((f" on {', '.join(where)}" * bool(where), reason), []).append(name)
    for (place, reason), skipped in names.items():
        yield f"Skipped {', '.join(skipped)}{place}: {reason.rstrip('.')}."
