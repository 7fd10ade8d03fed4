"""Weighing what the gauges, the monitor and the ledger found: what is to blame, and which gauges are believed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from millbench.benchmarks.diagnosis.evidence import broken_relations, evidence
from millbench.benchmarks.diagnosis.gauges import KINDS, Gauge, bad_length, by_trouble
from millbench.benchmarks.diagnosis.part import Cause, Origin
from millbench.benchmarks.diagnosis.remedies import Remedy, only_reads, remedy_for, remedy_of_cause
from millbench.benchmarks.diagnosis.strip import Strip
from millbench.benchmarks.diagnosis.summary import BrokenRelation, Evidence, Stretch, Verdict
from millbench.benchmarks.diagnosis.usual import Departure
from millbench.benchmarks.diagnosis.words import place_words
from millbench.records.channels import stand_of

_FAR_MORE = 10


@dataclass(frozen=True)
class Conclusion:
    strip: Strip
    gauges: Sequence[Gauge]
    departures: Mapping[str, Departure]
    origin: Origin | None  # of the monitor's alarm
    matched: Cause | None  # by the ledger's past cases
    reasoned: Cause | None  # by the graph of temperature causes
    cause_words: Mapping[str, str]  # the graph's
    advice: Mapping[str, float]
    doubts: Sequence[str]

    @cached_property
    def verdict(self) -> Verdict:
        if self.troubles:
            return "out of tolerance"
        if self.remedies:
            return "instrument" if all(remedy.instrument for remedy in self.remedies) else "fault"
        return "no verdict" if self.doubts else "sound"

    @cached_property
    def cause(self) -> Cause | None:
        return self.matched or (None if self.overruled else self.reasoned)

    @cached_property
    def overruled(self) -> Remedy | None:
        """The graph knows only temperature causes, and names one whatever happened. It may lie too far downstream."""
        if self.matched or not (self.reasoned and remedy_of_cause(name := self.reasoned.names[0])):
            return None
        has_entered = self._monitors and self._monitors.entering and not (self.origin and self.origin.is_faint)
        return own if has_entered and not (own := self._of_cause(name)).entering else None

    @property
    def is_faint(self) -> bool:
        """Whether all rests on an alarm that may be false."""
        return bool(self.origin and self.origin.is_faint and self.remedies and not self.cause)

    @cached_property
    def relations(self) -> list[BrokenRelation]:
        return broken_relations(self.strip, self.origin.overruns if self.origin else ())

    @cached_property
    def blamed(self) -> BrokenRelation | None:
        """The likeliest origin. That a gauge was unusual does not account for its being out of tolerance."""
        out = {gauge.channel for gauge in self.gauges if gauge.is_out}
        telling = [each for each in self.relations if not (each.channel in out and only_reads(each.name, each.channel))]
        if not telling:
            return None
        if remedy_for((first := telling[0]).name, first.channel).drifts:
            first = next((each for each in telling if each.times_limit > first.times_limit), first)
        # The monitor ranks channels. What was wrong with one is told by a relation that broke far more.
        least = _FAR_MORE * first.times_limit
        return next((each for each in telling if each.channel == first.channel and each.times_limit > least), first)

    @property
    def blamed_ratios(self) -> pd.Series:
        """To its limit, along the strip. They are 0 where it could not be checked."""
        assert self.origin and self.blamed
        return self.strip.placed(self.origin.overruns[self.relations.index(self.blamed)].ratios, self.channel)

    @property
    def channel(self) -> str | None:
        return self.blamed.channel if self.blamed else None

    @cached_property
    def remedies(self) -> list[Remedy]:
        """For each named cause, or else for the monitor's finding. A dead instrument is told beside either."""
        named = list(map(self._of_cause, self.cause.names if self.cause else ()))
        dead = [remedy for each in self.relations if (remedy := remedy_for(each.name, each.channel)).dead]
        if dead and named and named[0].instrument:  # the relation names the channel, which the cause cannot
            named = named[1:]
        if not named and self._monitors:
            named = [self._monitors]
        return list(dict.fromkeys(named + dead[:1]))

    @property
    def second_opinion(self) -> Remedy | None:
        """The monitor's, where it is not the answer already."""
        return self._monitors if self._monitors not in self.remedies else None

    @property
    def is_accounted_for(self) -> bool:
        """Whether what was found could have harmed the strip."""
        return not self.is_faint and any(not (remedy.dead or remedy.record_only) for remedy in self.remedies)

    @property
    def stand(self) -> int | None:
        if not self.remedies or self.remedies[0].where:
            return None
        return stand_of(self.channel or "") or (self.cause.stand if self.cause else None)

    @property
    def place(self) -> str:
        if self.remedies and self.remedies[0].where:
            return self.remedies[0].where
        if self.stand and not stand_of(self.channel or ""):
            return f"at F{self.stand}"
        return place_words(self.strip.line, self.channel or "")

    @cached_property
    def doubted(self) -> set[str]:
        """The gauges that are at fault."""
        return {remedy.gauge for remedy in self.remedies} & KINDS.keys()

    @cached_property
    def believed(self) -> list[Gauge]:
        return [gauge for gauge in self.gauges if gauge.channel not in self.doubted]

    @cached_property
    def troubles(self) -> dict[str, list[Stretch]]:
        return by_trouble(self.believed, minor=False)

    @cached_property
    def bad_length(self) -> float:
        return bad_length(self.strip, self.believed)

    @cached_property
    def evidence(self) -> list[Evidence]:
        found = evidence(self.strip, self.departures, self.blamed)
        if self.remedies and not self.is_accounted_for:
            return [each for each in found if each.channel == self.channel]  # a wrong record misleads all that read it
        return found

    @cached_property
    def _monitors(self) -> Remedy | None:
        return remedy_for(self.blamed.name, self.blamed.channel) if self.blamed else None

    def _of_cause(self, name: str) -> Remedy:
        remedy = remedy_of_cause(name) or Remedy(f'Do what mended the ledger\'s cases of "{name}".')
        return replace(remedy, what=self.cause_words.get(name) or remedy.what or name.replace("_", " "))
