"""One pool's methods in order, with their figures, their times, and who is not clearly behind the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import hypot, sqrt
from statistics import fmean, stdev

import pandas as pd
from scipy.special import stdtrit

from millbench.benchmarks.leaderboard.pooling import Entry, Pool, mean_of
from millbench.benchmarks.reports.scorecard import Row
from millbench.benchmarks.reports.wording import conditions, formatted, is_informed
from millbench.benchmarks.scoring.estimates import estimates
from millbench.benchmarks.scoring.intervals import RANGES, TAIL
from millbench.benchmarks.scoring.jackknife import Estimate
from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.scoring.paired import Paired
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import ORACLE


@dataclass(frozen=True)
class Standings:
    pool: Pool
    metrics: Sequence[Metric]  # the first decides the order
    group: str

    def figure(self, name: str, metric: Metric | None = None, group: str | None = None) -> Row | None:
        """The mean over the seeds. None unless each of them has it."""
        metric, entries = metric or self.metrics[0], self.pool.entries.get(name, ())
        rows = [row for entry in entries if (row := entry.rows.get((group or self.group, metric.name)))]
        return _over_seeds(rows, metric, self.pool.seeds_share_coils) if len(rows) == len(self.pool.seeds) else None

    @cached_property
    def figures(self) -> dict[str, Row]:
        """Of the first metric, best first."""
        found = [(name, row) for name in self.pool.entries if (row := self.figure(name))]
        return dict(sorted(found, key=lambda pair: (-self.metrics[0].sign * pair[1].value, pair[0])))

    @cached_property
    def ranked(self) -> list[str]:
        """No method that was told the truth, and none that skipped cases: it may have been spared the hard ones."""
        others = [name for name in self.figures if not is_informed(self.pool.entries[name][0].method)]
        cases = {
            name: sum(max(row.n for row in each.rows.values()) for each in self.pool.entries[name]) for name in others
        }
        return [name for name in others if cases[name] == max(cases.values())]

    @property
    def names(self) -> list[str]:
        return self.ranked + [name for name in reversed(self.figures) if name not in self.ranked]

    def rank(self, name: str) -> int | None:
        values = [self.figures[each].value for each in self.ranked]
        return values.index(self.figures[name].value) + 1 if name in self.ranked else None

    @cached_property
    def near_the_best(self) -> set[str] | None:
        """Those whose paired loss to the best may be none, by Bonferroni. None if the cases are not there to pair."""
        found = {name: estimate for name in self.ranked if (estimate := self._estimate(self.pool.entries[name][0]))}
        if len(self.pool.seeds) > 1 or len(found) < max(2, len(self.ranked)):
            return None
        best, tail = found.pop(self.ranked[0]), TAIL / (len(self.ranked) - 1)
        losses = {name: Paired(best, estimate, self.metrics[0]).loss_interval(tail) for name, estimate in found.items()}
        return None if None in losses.values() else {name for name, loss in losses.items() if loss and loss[0] <= 0}

    def _estimate(self, entry: Entry) -> Estimate | None:
        if len(self.pool.seeds) == 1 and (saved := entry.run.saved):
            for part, groups in TRACKS[entry.track].groupings(saved.cases(entry.track, entry.method)):
                if self.group in groups and self.metrics[0].name in part:
                    return estimates(part, self.metrics[0], {self.group: groups[self.group]}).get(self.group)
        return None

    def times_s(self, name: str) -> tuple[float | None, float | None]:
        fits, answers = zip(*(entry.times_s for entry in self.pool.entries[name]), strict=True)
        return (mean_of(fits), mean_of(answers)) if name != ORACLE else (None, None)

    def groups(self, kind: str) -> list[str]:
        """Such as those that start with ``fault:``."""
        keys = (key for name in self.ranked for entry in self.pool.entries[name] for key in entry.rows)
        return list(dict.fromkeys(group for group, _ in keys if group.startswith(kind)))

    def by_fault(self) -> pd.DataFrame:
        """Faults x ranked methods, for the faults that all of them have."""
        faults = self.groups("fault:") if self.group == "all" else []
        rows = [[(row := self.figure(name, group=fault)) and row.value for name in self.ranked] for fault in faults]
        return pd.DataFrame(rows, faults, self.ranked, dtype=float).dropna()

    @property
    def title(self) -> str:
        card, seeds = self.pool.runs[0].scorecard, self.pool.seeds
        mills = ", ".join(each.mill for each in self.pool.runs[0].data_sets(self.pool.track))
        group = f", group {self.group}" * (self.group != "all")
        return (
            f"{self.pool.track}{group}: {card.suite}, {card.split} split, seed{'s' * (len(seeds) > 1)} "
            f"{', '.join(map(str, seeds))}, on {mills}, with {self.pool.training_coils} training coils"
        )

    @property
    def learning(self) -> str:
        """The conditions, but for the number of training coils. Empty for the usual ones."""
        return conditions(self.pool.runs[0].scorecard.learning.model_copy(update={"training_campaigns": None})).strip()

    @property
    def verdict(self) -> str:
        """Who is best, by how much, and whether that is beyond noise."""
        if len(self.ranked) < 2:
            return "There are no two methods to rank."
        (best, following), headline = self.ranked[:2], self.metrics[0]
        gap = Row.model_construct(value=abs(self.figures[best].value - self.figures[following].value))
        lead = f"{best} leads {following} by {formatted(gap, headline, interval=False)} in {headline.title}."
        if self.near_the_best is None:
            return f"{lead} These runs allow no paired test of that."
        near = [name for name in self.ranked if name in self.near_the_best]
        return f"{lead} It is not clearly ahead of {', '.join(near)}." if near else f"{lead} That is beyond noise."

    def notes(self) -> Iterator[str]:
        entries, headline = self.pool.entries, self.metrics[0]
        if self.learning:
            yield self.learning
        fits = sorted({entry.fits for name in self.ranked for entry in entries[name]})
        if len(self.pool.seeds) > 1:
            yield "Figures are means over the seeds, with 95 % intervals that include refitting."
        elif fits == [1]:
            yield "Brackets are 95 % intervals over test campaigns, for one fit."
        else:
            counts = " or ".join(map(str, fits))
            yield f"Figures are means over {counts} fits, with 95 % intervals over test campaigns and fits."
        if self.near_the_best:
            yield f"\N{DAGGER} marks those not clearly behind the best in {headline.title}, in a paired test."
        failed = {name for name in self.names for entry in entries[name] if _has_failed(entry)}
        informed = {name for name in self.names if is_informed(entries[name][0].method)}
        retuned = {
            name for name in self.names for entry in entries[name] if entry.parameters != entries[name][0].parameters
        }
        for names, remark in (
            (retuned, "With parameters that differ from seed to seed"),
            (failed, "Failed on some cases, which count as the worst answer"),
            (informed - {ORACLE}, "Not ranked, as they were told some of the truth"),
            (self.figures.keys() - {*self.ranked, *informed}, "Not ranked, as they skipped some cases"),
            (entries.keys() - self.figures.keys(), "Left out, as they lack this figure or one of the seeds"),
        ):
            if names:
                yield f"{remark}: {', '.join(sorted(names))}."


def _has_failed(entry: Entry) -> bool:
    return any((each.track, each.method) == (entry.track, entry.method) for each in entry.run.scorecard.failures)


def _over_seeds(rows: Sequence[Row], metric: Metric, share_coils: bool) -> Row:
    """Student's interval over the seeds, which their own intervals widen.

    Seeds with coils of their own may agree by luck, so those set a floor. Seeds on the same coils say nothing of other
    coils, so those are added.
    """
    if len(rows) == 1:
        return rows[0]
    mean, (least, most) = fmean(row.value for row in rows), RANGES[metric.scale]
    reach = float(stdtrit(len(rows) - 1, 1 - TAIL)) * stdev(row.value for row in rows) / sqrt(len(rows))
    below = mean_of(None if row.low is None else row.value - row.low for row in rows)
    above = mean_of(None if row.high is None else row.high - row.value for row in rows)
    found = {"value": mean, "low": None, "high": None, "n": rows[0].n if share_coils else sum(row.n for row in rows)}
    if below is not None and above is not None:
        down, up = (hypot(reach, own) if share_coils else max(reach, own / sqrt(len(rows))) for own in (below, above))
        found |= {"low": max(least, mean - down), "high": min(most, mean + up)}
    return rows[0].model_copy(update=found)
