"""The part of a vetting's page on a black box's alarm load and latency."""

from collections.abc import Iterator, Mapping

import numpy as np

from millbench.benchmarks.output.blocks import Block, Chart, Heading, Marked, Table
from millbench.benchmarks.output.charts import Curve, Limit, Option, trend
from millbench.benchmarks.vetting import alarm_load
from millbench.benchmarks.vetting.alarm_load import AlarmLoad
from millbench.benchmarks.vetting.black_box import Conduct, Timing

# Each measure, the most that ISA-18.2 recommends for one operator, and how both are written.
_MEASURES = (
    ("per_10_min", "alarms in ten minutes, mean", 2, "{:.2f}"),
    ("most_in_10_min", "alarms in ten minutes, most", 10, "{:,.0f}"),
    ("busy_share", "ten-minute periods with over 10", 0.01, "{:.1%}"),
    ("flood_share", "time in flood", 0.01, "{:.1%}"),
    ("floods", "floods", None, "{:,.0f}"),
    ("chattering", "chattering tags", 0, "{:,.0f}"),
    ("stale", "stale alarms", 4, "{:,.0f}"),
    ("alarms", "alarms", None, "{:,.0f}"),
    ("hours", "hours", None, "{:,.1f}"),
)


def load_sentence(method: str, condition: str, conduct: Conduct) -> str:
    load, timing = conduct.load, conduct.timing
    words = (
        f"{method}, {condition}: {load.per_10_min:.2f} alarms in ten minutes and at most {load.most_in_10_min}; "
        f"floods {load.floods}, chattering tags {load.chattering}, stale alarms {load.stale}."
    )
    if timing and timing.p99_s is not None:
        missed = timing.late + timing.missing
        words += (
            f" Latency {_ms(timing.p99_s)} ms at the 99th percentile; {missed:,} of {timing.samples:,} samples missed."
        )
    return words


def conduct_blocks(method: str, by_condition: Mapping[str, Conduct]) -> Iterator[Block]:
    names = [name.replace("_", " ") for name in by_condition]
    loads, timings = [each.load for each in by_condition.values()], [each.timing for each in by_condition.values()]
    yield Heading(f"Alarm load of {method}, by ISA-18.2")
    counted = "as the service sent them on the healthy test coils, in rolling order" if any(timings) else "as logged"
    yield (
        f"Alarms are counted {counted}, with no debounce. A flood starts with over {alarm_load.FLOOD_STARTS_ABOVE} "
        f"alarms in ten minutes, and ends with under {alarm_load.FLOOD_ENDS_BELOW}. A tag chatters at "
        f"{alarm_load.CHATTER_COUNT} alarms in a minute. An alarm is stale after a day. The targets are for all of an "
        "operator's alarms over 30 days, so one system should stay well below them. They change no verdict."
    )
    rows = [
        (title, "" if most is None else form.format(most), *(_cell(getattr(load, key), most, form) for load in loads))
        for key, title, most, form in _MEASURES
    ]
    yield Table(("measure", "target, at most", *names), rows)
    name, busiest = max(zip(names, loads, strict=True), key=lambda pair: pair[1].per_10_min)
    if busiest.alarms:
        yield Chart(_load_chart(busiest), f"Alarms in each ten minutes: {name}. The most is {busiest.most_in_10_min}.")
        yield Table(
            (f"worst offenders: {name}", "alarms", "share", "chatters", "longest (s)"),
            [
                (
                    each.tag,
                    f"{each.alarms:,}",
                    f"{each.share:.0%}",
                    "yes" if each.chatters else "no",
                    f"{each.longest_s:,.1f}",
                )
                for each in busiest.worst
            ],
        )
    if timed := [(name, timing) for name, timing in zip(names, timings, strict=True) if timing]:
        yield from _timings(method, timed)


def _timings(method: str, timed: list[tuple[str, Timing]]) -> Iterator[Block]:
    yield Heading(f"Latency of {method}")
    if (deadline_s := timed[0][1].deadline_s) is None:
        yield "The test ran in lock-step: each sample was sent only after the answer to the one before."
    else:
        yield f"Samples were sent by the clock. An answer after {_ms(deadline_s)} ms, or none, counts as no alarm."
    yield Table(
        (
            "condition",
            "samples",
            "late",
            "missing",
            "median (ms)",
            "99th percentile (ms)",
            "longest (ms)",
            "times real time",
        ),
        [
            (
                name,
                *(f"{count:,}" for count in (each.samples, each.late, each.missing)),
                *map(_ms, (each.median_s, each.p99_s, each.longest_s)),
                f"{each.times_real_time:,.1f}",
            )
            for name, each in timed
        ],
    )


def _cell(value: float, most: float | None, form: str) -> str | Marked:
    return Marked(form.format(value), "bad") if most is not None and value > most else form.format(value)


def _ms(seconds: float | None) -> str:
    return "-" if seconds is None else f"{1000 * seconds:,.1f}"


def _load_chart(load: AlarmLoad) -> Option:
    counts = [*load.by_period, load.by_period[-1]]  # the last step needs an end
    curve = Curve("alarms", np.arange(len(counts)) / 6, counts, style="steps")
    flood = Limit("a flood starts", alarm_load.FLOOD_STARTS_ABOVE)
    top = 1.1 * max(*counts, flood.value)
    return trend([curve], "time since the first coil (h)", "alarms in ten minutes", limits=[flood], y_range=(0, top))
