"""What stood out on a coil, in the units of its instruments, the strongest first."""

from collections.abc import Mapping, Sequence

from millbench.benchmarks.diagnosis.gauges import KINDS
from millbench.benchmarks.diagnosis.part import Overrun
from millbench.benchmarks.diagnosis.remedies import remedy_for
from millbench.benchmarks.diagnosis.strip import Strip
from millbench.benchmarks.diagnosis.summary import BrokenRelation, Evidence
from millbench.benchmarks.diagnosis.usual import Departure
from millbench.benchmarks.diagnosis.words import amount, channel_words, difference, sentence, span_words
from millbench.records.channels import EXIT_PYROMETERS, generic, stand_of
from millbench.records.views.shape import END_SHARE

MOST_SHOWN = 5
_OUTCOMES = (*KINDS, *EXIT_PYROMETERS)


def broken_relations(strip: Strip, overruns: Sequence[Overrun]) -> list[BrokenRelation]:
    found = []
    for each in overruns:
        ratios = strip.placed(each.ratios, each.channel)
        over = ratios.index[ratios > 1]
        found.append(
            BrokenRelation(
                name=each.name,
                channel=each.channel,
                stand=stand_of(each.channel or ""),
                times_limit=ratios.max(),
                start=over.min(),
                end=over.max(),
            )
        )
    return found


def evidence(strip: Strip, departures: Mapping[str, Departure], first: BrokenRelation | None) -> list[Evidence]:
    """The channels that departed from the usual, and the one that the monitor blames.

    A fault that the strip carries shows at every stand, so of one quantity only the strongest stand is told. What a
    gauge or a command did is the trouble or the answer to it, and threading and tail-out are never
    twice alike. These are told only if they are blamed.
    """
    found: dict[str, Evidence] = {}
    if first and (blamed := first.channel):
        # A faint peak is chance, beside a relation that broke for a ripple or for noise.
        if (departure := departures.get(blamed)) and (departure.times_limit > 1 or not departure.is_peak):
            strength, words = max(first.times_limit, departure.times_limit), _told(departure, strip.unit)
        else:
            span = span_words(first.start, first.end, strip.unit)
            strength, words = first.times_limit, sentence(f"{remedy_for(first.name, blamed).what}, {span}")
        found[generic(blamed)] = Evidence(channel=blamed, times_limit=strength, sentence=words)
    for each in sorted(departures.values(), key=lambda each: -each.times_limit):
        at_end = each.is_peak and min(each.start, strip.length - each.end) < END_SHARE * strip.length
        if each.times_limit > 1 and not (at_end or each.channel in _OUTCOMES or "_command_" in each.channel):
            item = Evidence(channel=each.channel, times_limit=each.times_limit, sentence=_told(each, strip.unit))
            found.setdefault(generic(each.channel), item)
    return sorted(list(found.values())[:MOST_SHOWN], key=lambda item: -item.times_limit)


def _told(departure: Departure, unit: str) -> str:
    channel, gap = departure.channel, departure.value - departure.expected
    side = f"{'above' if gap > 0 else 'below'} {departure.against}"
    return sentence(
        f"{channel_words(channel)} was {'up to ' * departure.is_peak}{difference(channel, gap)} {side} "
        f"{span_words(departure.start, departure.end, unit)}: {amount(channel, departure.value, gap)} against "
        f"{amount(channel, departure.expected, gap)}"
    )
