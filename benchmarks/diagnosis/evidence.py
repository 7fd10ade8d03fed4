"""What stood out on a coil, in the units of its instruments, the strongest first."""

from collections.abc import Mapping, Sequence

from millbench.benchmarks.diagnosis.gauges import KINDS
from millbench.benchmarks.diagnosis.part import Overrun
from millbench.benchmarks.diagnosis.remedies import remedy_for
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
    """A channel is told by its readings where they departed, and else by what its relation means.

    A fault that the strip carries shows at every stand, so of one quantity only the strongest stand is told. What a
    gauge or a command did is the trouble or the answer to it, and is told only where the monitor blames it.
    """
    blamed = relations[0].channel if relations else None
    found: dict[str, Evidence] = {}
    for each in sorted(relations, key=lambda each: each.times_limit):
        if each.channel:
            remedy = remedy_for(each.name, each.channel)
            words = sentence(f"{remedy.what}, {span_words(each.start, each.end, strip.unit)}")
            topic = each.name if remedy.where else each.channel  # such as the furnace, which has no channel
            found[topic] = Evidence(channel=each.channel, times_limit=each.times_limit, sentence=words)
    for channel, departure in departures.items():
        strength = max(departure.times_limit, found[channel].times_limit if channel in found else 0)
        if strength > 1:
            found[channel] = Evidence(channel=channel, times_limit=strength, sentence=_told(departure, strip.unit))
    by_quantity: dict[str, Evidence] = {}
    for topic, item in sorted(found.items(), key=lambda pair: (pair[1].channel != blamed, -pair[1].times_limit)):
        if item.channel == blamed or not (topic in KINDS or "_command_" in topic):
            by_quantity.setdefault(generic(topic), item)
    return sorted(list(by_quantity.values())[:MOST_SHOWN], key=lambda item: -item.times_limit)


def _told(departure: Departure, unit: str) -> str:
    channel, gap = departure.channel, departure.value - departure.expected
    side = f"{'above' if gap > 0 else 'below'} {departure.against}"
    return sentence(
        f"{channel_words(channel)} was {'up to ' * departure.is_peak}{difference(channel, gap)} {side} "
        f"{span_words(departure.start, departure.end, unit)}: {amount(channel, departure.value, gap)} against "
        f"{amount(channel, departure.expected, gap)}"
    )
