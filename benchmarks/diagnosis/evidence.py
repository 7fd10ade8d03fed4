"""What stood out on a coil, in the units of its instruments, the strongest first."""

from collections.abc import Mapping, Sequence

from millbench.benchmarks.diagnosis.gauges import KINDS
from millbench.benchmarks.diagnosis.part import Overrun
from millbench.benchmarks.diagnosis.strip import Strip
from millbench.benchmarks.diagnosis.summary import BrokenRelation, Evidence
from millbench.benchmarks.diagnosis.usual import Departure
from millbench.benchmarks.diagnosis.words import amount, channel_words, difference, sentence, span_words
from millbench.records.channels import generic, stand_of

MOST_SHOWN = 5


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


def evidence(strip: Strip, departures: Mapping[str, Departure], relations: Sequence[BrokenRelation]) -> list[Evidence]:
    """A channel is told by its readings where they departed, and else by its relation.

    A fault that the strip carries shows at every stand, so of one quantity only the strongest stand is told. The
    gauges' own excursions are the trouble, and no evidence of its cause.
    """
    found: dict[str, Evidence] = {}
    for each in sorted(relations, key=lambda each: each.times_limit):
        if each.channel:
            words = f'The relation "{each.name}" did not hold {span_words(each.start, each.end, strip.unit)}.'
            found[each.channel] = Evidence(channel=each.channel, times_limit=each.times_limit, sentence=words)
    for channel, departure in departures.items():
        if channel not in KINDS:
            strength = max(departure.times_limit, found[channel].times_limit if channel in found else 0)
            found[channel] = Evidence(channel=channel, times_limit=strength, sentence=_told(departure, strip.unit))
    blamed = relations[0].channel if relations else None
    by_quantity: dict[str, Evidence] = {}
    for item in sorted(found.values(), key=lambda item: (item.channel != blamed, -item.times_limit)):
        by_quantity.setdefault(generic(item.channel), item)
    return sorted(list(by_quantity.values())[:MOST_SHOWN], key=lambda item: -item.times_limit)


def _told(departure: Departure, unit: str) -> str:
    channel, gap = departure.channel, departure.value - departure.expected
    side = f"{'above' if gap > 0 else 'below'} {'its command' if departure.command else 'usual'}"
    return sentence(
        f"{channel_words(channel)} was {'up to ' * departure.is_peak}{difference(channel, gap)} {side} "
        f"{span_words(departure.start, departure.end, unit)}: {amount(channel, departure.value, gap)} against "
        f"{amount(channel, departure.expected, gap)}"
    )
