"""A conclusion in sentences: what went wrong, where on the line, which metres are bad, and what to do."""

from collections.abc import Iterator, Mapping, Sequence

from millbench.benchmarks.diagnosis.conclusion import Conclusion
from millbench.benchmarks.diagnosis.gauges import by_trouble
from millbench.benchmarks.diagnosis.part import FEW_CASES
from millbench.benchmarks.diagnosis.remedies import remedy_of_cause
from millbench.benchmarks.diagnosis.settings import settings
from millbench.benchmarks.diagnosis.summary import Stretch, Summary
from millbench.benchmarks.diagnosis.words import channel_words, difference, listed, sentence, span_words
from millbench.records.channels import SHAPE_GAUGES
from millbench.records.views.shape import END_SHARE

_MOST_SPANS = 3  # of one trouble, that are told one by one
_NEAR_THE_TAIL = 0.75  # of the length: most checks end as the tail leaves F1


def summary_of(found: Conclusion) -> Summary:
    strip, cause, in_metres = found.strip, found.cause, found.strip.unit == "m"
    return Summary(
        coil=strip.coil.id,
        verdict=found.verdict,
        headline=" ".join(_headline(found)),
        what=" ".join(_what(found)),
        where=" ".join(_where(found)) or "Not known." * bool(found.troubles or found.remedies),
        metres="\n".join(_metres(found)),
        actions=list(_actions(found)) or ["Check the rest by other means." if found.doubts else "Nothing."],
        settings=list(settings(strip, {} if found.doubted & set(SHAPE_GAUGES) else found.advice)),
        doubts=list(found.doubts),
        cause=cause.names[0] if cause else None,
        causes=cause.chances if cause else {},
        cases=cause.cases if cause else 0,
        grounds=cause.grounds if cause else "",
        stand=found.stand,
        channel=found.channel,
        evidence=found.evidence,
        relations=found.relations,
        unit=strip.unit,
        length_m=strip.length if in_metres else None,
        bad_m=found.bad_length if in_metres and found.believed else None,
        stretches=[each for gauge in found.gauges for each in gauge.stretches],
    )


def _headline(found: Conclusion) -> Iterator[str]:
    whole = f"{found.strip.length:,.0f} {found.strip.unit}"
    if found.strip.is_cut:
        yield "Cobble, or a cut record: it ends with strip still in the mill."
    if found.troubles:
        yield sentence(f"{listed(list(found.troubles))} on {max(found.bad_length, 1):,.0f} of {whole}")
        if not found.is_accounted_for:
            yield "The cause is not known."
        if found.remedies:
            lead = "Likely cause" if found.is_accounted_for else "A weak sign" if found.is_faint else "Also"
            yield f"{lead}: {_fault_words(found)}."
    elif found.remedies:
        lead = "A weak sign of a possible" if found.is_faint else "Likely"
        yield f"{lead} {'instrument ' * (found.verdict == 'instrument')}fault: {_fault_words(found)}."
        if found.doubted:
            yield "The strip may be out of tolerance."
        elif found.gauges and not found.doubts:
            yield "The gauges read the body of the strip in tolerance."
    elif found.doubts:
        yield "No verdict: no fault was found, but not all could be checked."
    else:
        gauges_say = f", and the gauges read the body of its {whole} in tolerance" * bool(found.gauges)
        yield f"Sound: no fault was found{gauges_say}."


def _fault_words(found: Conclusion) -> str:
    """With its stand, unless the words have it."""
    what = found.remedies[0].what
    is_placed = not found.stand or (found.channel and channel_words(found.channel) in what)
    return what if is_placed else f"{what}, {found.place}"


def _what(found: Conclusion) -> Iterator[str]:
    if found.remedies:
        first, *others = (remedy.what for remedy in found.remedies)
        yield from (sentence(first), *(f"Also, {what}." for what in others))
        if found.is_faint:
            yield "This is the monitor's finding. It is so near its limit that it may be a false alarm."
        elif not found.cause:
            yield "This is the monitor's finding. No ledger case names its cause."
        elif found.second_opinion and found.second_opinion.what != first:
            yield f"The monitor found that {found.second_opinion.what}."
        if found.overruled:
            yield f"The graph of temperature causes guesses that {found.overruled.what}, but the trouble began earlier."
    elif found.troubles:
        yield f"{'What could be checked' if found.doubts else 'The record'} shows no fault that accounts for it."


def _where(found: Conclusion) -> Iterator[str]:
    if found.remedies and found.place:
        yield sentence(found.place)
    if found.strip.is_cut and found.strip.reached < found.strip.line.stand_count:
        yield f"The head got as far as F{found.strip.reached}."
    if first := found.blamed:
        yield f"The monitor saw it {span_words(first.start, first.end, found.strip.unit)}."
        is_checked_on = found.blamed_ratios.loc[lambda each: each.index > first.end].any()
        if not is_checked_on and first.end < _NEAR_THE_TAIL * found.strip.length:
            yield "It cannot check this further on, so the fault may have lasted."
        if is_checked_on and found.origin and found.origin.is_held and first.end < (1 - END_SHARE) * found.strip.length:
            yield "It averages, and its alarm is held for some seconds, so the fault may have ended earlier."


def _metres(found: Conclusion) -> Iterator[str]:
    unit, in_order = found.strip.unit, sorted(found.troubles.items(), key=lambda item: item[1][0].start)
    if not found.gauges and found.strip.line.stand_count:
        yield "No gauge has both readings and a target, so no part of the strip was judged."
    for gauge in (gauge for gauge in found.gauges if gauge.channel in found.doubted):
        yield f"The whole length is in doubt, as {channel_words(gauge.channel)} may read wrong."
        yield f"It shows {_troubles_words(by_trouble([gauge], minor=False), unit) or 'nothing out of tolerance'}."
    yield from (sentence(_trouble_words(*each, unit)) for each in in_order)
    if found.believed and not found.troubles:
        yield f"None is bad by the readings of {listed([channel_words(gauge.channel) for gauge in found.believed])}."
    if minor := _troubles_words(by_trouble(found.believed, minor=True), unit):
        yield f"Not counted, as brief or at the ends: {minor}."


def _troubles_words(troubles: Mapping[str, Sequence[Stretch]], unit: str) -> str:
    return "; ".join(_trouble_words(*each, unit) for each in troubles.items())


def _trouble_words(trouble: str, stretches: Sequence[Stretch], unit: str) -> str:
    gauge, spans = stretches[0].gauge, listed([span_words(each.start, each.end, unit) for each in stretches])
    if len(stretches) > _MOST_SPANS:
        spans = f"in {len(stretches)} stretches {span_words(stretches[0].start, stretches[-1].end, unit)}"
    worst = difference(gauge, max(abs(each.worst) for each in stretches))
    return f"{trouble} {spans}, up to {worst} off target ({difference(gauge, stretches[0].tolerance)} allowed)"


def _actions(found: Conclusion) -> Iterator[str]:
    if found.strip.is_cut:
        yield "After a cobble, inspect the rolls and guides before the next bar. Otherwise export the whole coil."
    if found.doubted:
        yield f"Hold the coil until its {listed(sorted(map(channel_words, found.doubted)))} is checked another way."
    if found.troubles:
        yield "Cut out or downgrade the bad stretches before the coil is shipped."
    if found.troubles and not found.is_accounted_for:
        yield "Check the gauge, the order's targets and the set-up, and see whether the next coil is alike."
    own = [remedy.action for remedy in found.remedies]
    yield from (_provided("the next coils show the sign too", each) if found.is_faint else each for each in own)
    is_weak = found.cause and (found.cause.cases < FEW_CASES or not remedy_of_cause(found.cause.names[0]))
    if is_weak and (second := found.second_opinion) and second.action not in own:
        yield _provided("that finds nothing", second.action)


def _provided(condition: str, action: str) -> str:
    return f"If {condition}: {action[0].lower()}{action[1:]}"
