"""From what the gauges, the monitor and the ledger found to the answers: what, where, which metres, what to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from millbench.benchmarks.diagnosis.evidence import broken_relations, evidence
from millbench.benchmarks.diagnosis.gauges import KINDS, Gauge, bad_length
from millbench.benchmarks.diagnosis.part import FEW_CASES, Cause, Origin
from millbench.benchmarks.diagnosis.remedies import Remedy, only_reads, remedy_for, remedy_of_cause
from millbench.benchmarks.diagnosis.settings import settings
from millbench.benchmarks.diagnosis.strip import Strip
from millbench.benchmarks.diagnosis.summary import BrokenRelation, Evidence, Stretch, Summary, Verdict
from millbench.benchmarks.diagnosis.usual import Departure
from millbench.benchmarks.diagnosis.words import channel_words, difference, listed, place_words, sentence, span_words
from millbench.records.channels import SHAPE_GAUGES, stand_of

_MOST_SPANS = 3  # of one trouble, that are told one by one


@dataclass(frozen=True)
class Conclusion:
    strip: Strip
    gauges: Sequence[Gauge]
    departures: Mapping[str, Departure]
    origin: Origin | None  # of the monitor's alarm
    cause: Cause | None
    cause_words: Mapping[str, str]  # the graph's
    advice: Mapping[str, float]
    doubts: Sequence[str]

    def summary(self) -> Summary:
        cause, in_metres = self.cause, self.strip.unit == "m"
        return Summary(
            coil=self.strip.coil.id,
            verdict=self._verdict,
            headline=self._headline(),
            what=self._what(),
            where=self._where(),
            metres=self._metres(),
            actions=self._actions(),
            settings=list(settings(self.strip, {} if self._doubted & set(SHAPE_GAUGES) else self.advice)),
            doubts=list(self.doubts),
            cause=cause.names[0] if cause else None,
            causes=cause.chances if cause else {},
            cases=cause.cases if cause else 0,
            grounds=cause.grounds if cause else "",
            stand=stand_of(self._channel or "") if self._remedies and not self._remedies[0].where else None,
            channel=self._channel,
            evidence=self._evidence,
            relations=self._relations,
            unit=self.strip.unit,
            length_m=self.strip.length if in_metres else None,
            bad_m=self._bad_length if in_metres and self._believed else None,
            stretches=[each for gauge in self.gauges for each in gauge.stretches],
        )

    @cached_property
    def _relations(self) -> list[BrokenRelation]:
        return broken_relations(self.strip, self.origin.overruns if self.origin else ())

    @cached_property
    def _evidence(self) -> list[Evidence]:
        found = evidence(self.strip, self.departures, self._relations)
        if self._remedies and all(remedy.record_only or remedy.dead for remedy in self._remedies):
            return [each for each in found if each.channel == self._channel]  # a wrong record misleads all that read it
        return found

    @cached_property
    def _bad_length(self) -> float:
        return bad_length(self.strip, self._believed)

    @property
    def _channel(self) -> str | None:
        return self.origin.channel if self.origin else None

    @cached_property
    def _doubted(self) -> set[str]:
        """The gauges that are at fault, or that read in tolerance while a relation long contradicts them.

        A known cause accounts for that relation.
        """
        lasting = (each for each in self._relations if each.end - each.start > self.strip.length / 2)
        contradicted = {remedy_for(each.name, each.channel).gauge for each in lasting if not self.cause}
        calm = {gauge.channel for gauge in self.gauges if all(each.minor for each in gauge.stretches)}
        return ({remedy.gauge for remedy in self._remedies} | (contradicted & calm)) & KINDS.keys()

    @cached_property
    def _believed(self) -> list[Gauge]:
        return [gauge for gauge in self.gauges if gauge.channel not in self._doubted]

    @cached_property
    def _troubles(self) -> dict[str, list[Stretch]]:
        return _by_trouble(self._believed, minor=False)

    @cached_property
    def _monitors(self) -> Remedy | None:
        """For the relation that broke first. That a gauge was unusual does not account for its being out."""
        out = {each.gauge for gauge in self.gauges for each in gauge.stretches if not each.minor}
        telling = (
            each for each in self._relations if not (each.channel in out and only_reads(each.name, each.channel))
        )
        return next((remedy_for(each.name, each.channel) for each in telling), None)

    @cached_property
    def _remedies(self) -> list[Remedy]:
        """For each named cause, or else for the monitor's finding. A dead instrument is told beside either."""
        named = list(map(self._of_cause, self.cause.names if self.cause else ()))
        dead = [remedy for each in self._relations if (remedy := remedy_for(each.name, each.channel)).dead]
        if dead and named and named[0].instrument:  # the relation names the channel, which the cause cannot
            named = named[1:]
        return list(dict.fromkeys(filter(None, [*(named or [self._monitors]), *dead[:1]])))

    def _of_cause(self, name: str) -> Remedy:
        remedy = remedy_of_cause(name) or Remedy(f'Do what mended the ledger\'s cases of "{name}".')
        return replace(remedy, what=self.cause_words.get(name) or remedy.what or name.replace("_", " "))

    @cached_property
    def _second_opinion(self) -> Remedy | None:
        """The monitor's, where it is not the answer already."""
        return self._monitors if self._monitors not in self._remedies else None

    @cached_property
    def _verdict(self) -> Verdict:
        if self._troubles:
            return "out of tolerance"
        if self._remedies:
            return "instrument" if all(remedy.instrument for remedy in self._remedies) else "fault"
        return "no verdict" if self.doubts else "sound"

    @cached_property
    def _place(self) -> str:
        own = self._remedies[0].where if self._remedies else ""
        return own or place_words(self.strip.line, self._channel or "")

    def _fault_words(self) -> str:
        """With its stand, unless the words have it."""
        what, stand = self._remedies[0].what, stand_of(self._channel or "")
        is_placed = self._remedies[0].where or not stand or channel_words(self._channel or "") in what
        return what if is_placed else f"{what}, {self._place}"

    def _headline(self) -> str:
        whole = f"{self.strip.length:,.0f} {self.strip.unit}"
        if self._verdict == "out of tolerance":
            trouble = sentence(f"{listed(list(self._troubles))} on {max(self._bad_length, 1):,.0f} of {whole}")
            if not self._remedies:
                return f"{trouble} The cause is not known."
            is_apart = self._remedies[0].dead or self._remedies[0].record_only
            return f"{trouble} {'The cause is not known. Also' if is_apart else 'Likely cause'}: {self._fault_words()}."
        if self._remedies:
            kind = "instrument fault" if self._verdict == "instrument" else "fault"
            return f"Likely {kind}: {self._fault_words()}. {self._gauges_say()}"
        if self._verdict == "sound" and not self.gauges:
            return "No fault was found."
        if self._verdict == "sound":
            return f"Sound: no fault was found, and the gauges read the body of its {whole} in tolerance."
        return "No verdict: nothing was found, but not all could be checked."

    def _gauges_say(self) -> str:
        if self._doubted:
            return "So the strip may be out of tolerance."
        if not self.gauges or self.doubts:
            return "Not all of the strip could be checked."
        return "The gauges read the body of the strip in tolerance."

    def _what(self) -> str:
        if not self._remedies:
            looked = "What could be checked" if self.doubts else "The record"
            return f"{looked} shows no fault of the mill that accounts for it." * bool(self._troubles)
        first, *others = (remedy.what for remedy in self._remedies)
        told = [sentence(first), *(f"Also, {what}." for what in others)]
        if not self.cause:
            told.append("This is the monitor's finding. No ledger case names its cause.")
        elif self._second_opinion and self._second_opinion.what != first:
            told.append(f"The monitor found that {self._second_opinion.what}.")
        return " ".join(told)

    def _where(self) -> str:
        if not self._remedies:
            return "Not known." * bool(self._troubles)
        told = [sentence(self._place)] if self._place else []
        if self._relations:
            first = self._relations[0]
            told.append(f"The monitor first saw it {span_words(first.start, first.start, self.strip.unit)}.")
        if self.origin and self.origin.is_held:
            told.append("Its alarm is held to the coil's end, which does not mean that the fault lasted so long.")
        return " ".join(told) or "Not known."

    def _metres(self) -> str:
        if not self.gauges:
            return "No gauge has both readings and a target, so no part of the strip was judged."
        told = []
        for gauge in (gauge for gauge in self.gauges if gauge.channel in self._doubted):
            shown = self._troubles_words(_by_trouble([gauge], minor=False)) or "nothing out of tolerance"
            told.append(f"The whole length is in doubt, as {channel_words(gauge.channel)} may read wrong.")
            told.append(f"It shows {shown}.")
        told += [sentence(self._trouble_words(*each)) for each in self._troubles.items()]
        if self._believed and not self._troubles:
            names = listed([channel_words(gauge.channel) for gauge in self._believed])
            told.append(f"None is bad by the readings of {names}.")
        if minor := self._troubles_words(_by_trouble(self._believed, minor=True)):
            told.append(f"Not counted, as brief or at the ends: {minor}.")
        return " ".join(told)

    def _troubles_words(self, troubles: Mapping[str, Sequence[Stretch]]) -> str:
        return "; ".join(self._trouble_words(*each) for each in troubles.items())

    def _trouble_words(self, trouble: str, stretches: Sequence[Stretch]) -> str:
        unit, gauge = self.strip.unit, stretches[0].gauge
        spans = listed([span_words(each.start, each.end, unit) for each in stretches])
        if len(stretches) > _MOST_SPANS:
            spans = f"in {len(stretches)} stretches {span_words(stretches[0].start, stretches[-1].end, unit)}"
        worst = difference(gauge, max(abs(each.worst) for each in stretches))
        return f"{trouble} {spans}, up to {worst} off target ({difference(gauge, stretches[0].tolerance)} allowed)"

    def _actions(self) -> list[str]:
        told = []
        if doubted := self._doubted:
            told.append(
                f"Hold the coil until its {listed(sorted(map(channel_words, doubted)))} is checked another way."
            )
        if self._troubles:
            told.append("Cut out or downgrade the bad stretches before the coil is shipped.")
        told += [remedy.action for remedy in self._remedies]
        is_weak = self.cause and (self.cause.cases < FEW_CASES or not remedy_of_cause(self.cause.names[0]))
        if is_weak and (second := self._second_opinion) and second.action not in told:
            told.append(f"If that finds nothing: {second.action[0].lower()}{second.action[1:]}")
        if self._troubles and all(remedy.dead or remedy.record_only for remedy in self._remedies):
            told.append("Check the gauge, the order's targets and the set-up, and see whether the next coil is alike.")
        return told or ["Check by other means what could not be checked here." if self.doubts else "Nothing."]


def _by_trouble(gauges: Sequence[Gauge], minor: bool) -> dict[str, list[Stretch]]:
    """The longest first."""
    found: dict[str, list[Stretch]] = {}
    for each in (each for gauge in gauges for each in gauge.stretches if each.minor == minor):
        found.setdefault(each.trouble, []).append(each)
    return dict(sorted(found.items(), key=lambda item: -sum(each.outside for each in item[1])))
