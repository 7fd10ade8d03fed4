"""A diagnosis as a page: the answers first, then the evidence along the strip, then how each was found."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup

from millbench.benchmarks.diagnosis.conclusion import Conclusion
from millbench.benchmarks.diagnosis.gauges import Gauge
from millbench.benchmarks.diagnosis.summary import Summary
from millbench.benchmarks.diagnosis.words import channel_words, sentence, span_words, unit_words
from millbench.benchmarks.output.blocks import Block, Chart, Heading, Marked, Plot, Table, template
from millbench.benchmarks.output.charts import Curve, Limit, Panel, Span, trends, with_unit

_FACTS = {
    "start": "rolled {}",
    "grade": "grade {}",
    "thickness_mm": "{} mm thick",
    "width_mm": "{} mm wide",
    "campaign": "campaign {}",
}
_MOST_PANELS, _MOST_RELATIONS = 5, 8  # more panels would not fit a sheet of A4
_LEAST_RATIO, _MOST_RATIO = 0.1, 1000


def answers(summary: Summary, facts: Mapping[str, Any]) -> Iterator[Block]:
    yield Marked(summary.headline, summary.tone)
    known = [words.format(_shown(facts[name])) for name, words in _FACTS.items() if not pd.isna(facts.get(name))]
    about = sentence(", ".join(known)) if known else ""
    yield Markup(template(Path(__file__).with_name("answers.html.jinja")).render(summary=summary, about=about))
    if summary.evidence:
        yield Heading("Evidence")
        rows = [[each.sentence, _times(each.times_limit)] for each in summary.evidence]
        yield Table(["The strongest first", "Times its limit"], rows)


def details(
    found: Conclusion, summary: Summary, usual: Mapping[str, pd.Series | None], parts: Mapping[str, Sequence[Block]]
) -> list[Block]:
    return [*_along_the_strip(found, summary, usual), *sections(parts)]


def _along_the_strip(found: Conclusion, summary: Summary, usual: Mapping[str, pd.Series | None]) -> Iterator[Block]:
    """The trouble stands above its evidence. ``usual`` has the healthy coils' curves of the evidence."""
    strip, unit = found.strip, found.strip.unit
    bad = [gauge for gauge in found.gauges if gauge.is_out]
    channels = dict.fromkeys(
        each.channel for each in sorted(summary.evidence, key=lambda e: e.channel != summary.channel)
    )
    shown = [name for name in channels if name not in {gauge.channel for gauge in found.gauges}]
    signals = [_signal(found, name, usual.get(name)) for name in shown[: 2 if found.blamed else 3]]
    if first := found.blamed:
        ratios = found.blamed_ratios.where(lambda each: each > 0).clip(lower=_LEAST_RATIO)
        curve = Curve("this coil", ratios.index, ratios)
        signals.append(Panel(f'Relation "{first.name}" (times its limit)', [curve], limits=[Limit("", 1)], log=True))
    first_gauges = bad[: _MOST_PANELS - len(signals)]
    if panels := [*map(_gauge, first_gauges), *signals]:
        yield Heading("Along the strip")
        caption = "Each reading stands at the strip that was passing then. The slider zooms all panels."
        caption += " A relation's figure is an average, so it falls slowly after a fault." * bool(found.blamed)
        yield Chart(trends(panels, strip.label), caption)
    if others := [gauge for gauge in found.gauges if all(gauge is not each for each in first_gauges)]:
        yield Heading("The other gauges" if first_gauges else "The gauges")
        yield Chart(
            trends(list(map(_gauge, others)), strip.label), "Smoothed readings. The grey band is the tolerance."
        )
    if summary.relations:
        yield Heading("Broken relations")
        rows = [
            [each.name, each.channel or "", span_words(each.start, each.end, unit), _times(each.times_limit)]
            for each in summary.relations[:_MOST_RELATIONS]
        ]
        yield Table(["The likeliest origin first", "Suspect", "Over its limit", "Times its limit"], rows)
        if (more := len(summary.relations) - _MOST_RELATIONS) > 0:
            yield f"{more} more broke."


def sections(blocks_by_title: Mapping[str, Sequence[Block]]) -> Iterator[Block]:
    for title, blocks in blocks_by_title.items():
        yield from (Heading(title), *blocks) if blocks else ()


def profile_blocks(profile: pd.DataFrame) -> list[Block]:
    from millbench.benchmarks.plots.strip_map import less_centre_um, plot_strip_maps  # matplotlib is slow to load

    strip_map = plot_strip_maps({"Thickness less that on the centre line": less_centre_um(profile)})
    return [Plot(strip_map, "A map of the strip, from the profile gauge")]


def _gauge(gauge: Gauge) -> Panel:
    band = gauge.target - gauge.tolerance, gauge.target + gauge.tolerance
    spans = [Span(each.start, each.end) for each in gauge.stretches if not each.minor]
    return Panel(_label(gauge.channel), [Curve("this coil", gauge.readings.index, gauge.readings)], band, spans=spans)


def _signal(found: Conclusion, channel: str, usual: pd.Series | None) -> Panel:
    own = found.strip.readings(channel)
    curves = [Curve("this coil", own.index, own)]
    if (departure := found.departures.get(channel)) and departure.command in found.strip.channels:
        command = found.strip.readings(departure.command)
        curves.append(Curve("its command", command.index, command, "chosen", "dashed"))
    if usual is not None:
        curves.append(Curve("healthy coils' mean", usual.index, usual, "reference"))
    return Panel(_label(channel), curves)


def _label(channel: str) -> str:
    return with_unit(sentence(channel_words(channel)).removesuffix("."), unit_words(channel))


def _times(ratio: float) -> str:
    return f"{ratio:.{int(ratio < 10)}f}" if ratio < _MOST_RATIO else f"over {_MOST_RATIO:,}"


def _shown(fact: object) -> str:
    if isinstance(fact, pd.Timestamp):
        return f"{fact:%Y-%m-%d %H:%M:%S} {fact.tzname() or f'{fact:%z}'}".strip()
    return f"{fact:g}" if isinstance(fact, float) else str(fact)
