"""What the overview says of its table, in a sentence and in charts. Each chart's caption states its finding."""

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.overview.rows import ENTRY, EXIT, GAUGES, NO_PLACE, Column
from millbench.benchmarks.output.blocks import Chart
from millbench.benchmarks.output.charts import Curve, Option, Panel, heat_map, pareto, trends
from millbench.benchmarks.output.charts.style import COLOURS, axis, base
from millbench.records.line import Line
from millbench.simulator.spec import Tolerances

_MOST_CAUSES, _MOST_RUNS, _MOST_BARS, _MOST_DOTS = 10, 10, 30, 1000
_SHARE = "Abnormal coils (% of those judged)"


def headline(table: pd.DataFrame) -> str:
    judged, abnormal = int(table["is_judged"].sum()), int(table["is_abnormal"].sum())
    if not judged:
        return f"No verdict yet on {_coils(len(table))}." if len(table) else "No coils."
    words = f"Abnormal: {abnormal:,} of {_coils(judged)} ({100 * abnormal / judged:.1f} %)."
    if bad_m := table["bad_m"].sum():
        words += f" Strip out of tolerance: {bad_m:,.0f} m."
    if len(counts := cause_counts(table)) and not counts.iloc[1:].eq(counts.iloc[0]).any():
        words += f" Most frequent: {counts.index[0]}, on {_coils(counts.iloc[0])}."
    return words + (f" No verdict: {_coils(len(table) - judged)}." if judged < len(table) else "")


def cause_counts(table: pd.DataFrame) -> pd.Series:
    """The most frequent first. A coil with two causes counts for each."""
    joined = table.loc[table["is_abnormal"], "cause"].value_counts()
    causes = pd.DataFrame({"cause": [each.split(" + ") for each in joined.index], "coils": joined.to_numpy()})
    return causes.explode("cause").groupby("cause")["coils"].sum().sort_values(ascending=False, kind="stable")


def by_cause(table: pd.DataFrame) -> Chart | str:
    if not len(counts := cause_counts(table)):
        return "No coil is abnormal."
    option, rest = pareto(counts.to_dict(), "Coils"), counts.iloc[_MOST_CAUSES:]
    option["heightPx"] = pareto(counts.iloc[:_MOST_CAUSES].to_dict(), "")["heightPx"]
    del option["yAxis"]["data"][_MOST_CAUSES:], option["series"][0]["data"][_MOST_CAUSES:]
    unreviewed = int((table["is_abnormal"] & table["review"].eq("open")).sum())
    caption = f"The ledger's cause, or else the diagnosis's. Not reviewed yet: {_coils(unreviewed)}."
    return Chart(option, caption + (f" {len(rest)} rarer causes are not drawn." if len(rest) else ""))


def places(line: Line) -> list[str]:
    return [ENTRY, *(f"F{stand}" for stand in range(1, line.stand_count + 1)), EXIT, NO_PLACE]


def by_stand(table: pd.DataFrame, line: Line) -> Chart | str:
    if not (abnormal := table["is_abnormal"].to_numpy()).any():
        return "No coil is abnormal."
    length, rows = -(-len(table) // _MOST_RUNS), places(line)
    firsts, run = table.iloc[::length], np.arange(len(table)) // length
    counts = np.zeros((len(rows), len(firsts)), int)
    np.add.at(counts, (pd.Index(rows).get_indexer(table["place"][abnormal]), run[abnormal]), 1)
    names = firsts["start"].dt.strftime("%d %b\n%H:%M").fillna(firsts["coil"])
    totals = counts.sum(axis=1)
    caption = f"Where the diagnosis points, in runs of {_coils(length)}."
    if most := totals[:-1].max():
        worst = [row for row, total in zip(rows[:-1], totals, strict=False) if total == most]
        caption += f" Most often: {' and '.join(worst)} ({_coils(most)}{' each' * (len(worst) > 1)})."
    option = heat_map(
        [f"{row} ({total:,})" for row, total in zip(rows, totals, strict=True)], list(names), counts, "Coils"
    )
    option["xAxis"]["axisLabel"]["lineHeight"], option["grid"]["top"] = 14, 42
    option["heightPx"] += 14
    return Chart(option, caption)


def by_campaign(table: pd.DataFrame) -> Chart | str:
    if not len(shares := _shares(table[table["campaign"] != ""], "campaign")):
        return "No coil with a verdict has a roll campaign."
    return Chart(_columns(shares, "Roll campaign"), f"In rolling order.{_worst(shares)}")


def by_shift(table: pd.DataFrame) -> Chart | str:
    if not len(shares := _shares(table, "shift_start")):
        return "No coil with a verdict has a start time."
    totals = _shares(table[table["shift"] != ""], "shift").sort_index()
    caption = " ".join(f"{name}: {bad:,} of {_coils(judged)} abnormal." for name, bad, judged in totals.itertuples())
    return Chart(_columns(shares.set_axis(shares.index.strftime("%d %b %H:%M")), "Start of the shift"), caption)


def figures(table: pd.DataFrame, line: Line) -> list[Column]:
    """Those that the coils have: the gauges', and then each stand's."""
    stands = range(1, line.stand_count + 1)
    forces = (Column(f"f{stand}_force_error_pct", f"F{stand} force over its set-up (%)") for stand in stands)
    return [each for each in (*GAUGES, *forces) if each.name in table and table[each.name].notna().any()]


def by_coil(table: pd.DataFrame, line: Line, columns: list[Column]) -> Chart | str:
    if not columns:
        return "Nothing has been recorded."
    is_dated = table["start"].notna().all()
    x, panels = table["start"] if is_dated else table.index, []
    for column in columns:
        curve = Curve(column.label, x, table[column.name])
        if len(table) <= _MOST_DOTS:
            curve = Curve(column.label, x, table[column.name], style="dots", labels=list(table["coil"]))
        panels.append(Panel(column.label, [curve], _band(table, line, column.name)))
    option = trends(panels, "Start" if is_dated else "Coil, in rolling order")
    return Chart(option, "Each coil's mean over its middle half. A band is the tolerance, if all coils share one.")


def _band(table: pd.DataFrame, line: Line, name: str) -> tuple[float, float] | None:
    tolerances = Tolerances().model_dump() | line.tolerances
    half = tolerances.get(name.replace("_error", ""))
    if half and name == "thickness_error_um":
        halves = np.maximum(half, 1000 * tolerances["thickness_share"] * table["ordered_mm"].dropna())
        half = halves.iloc[0] if halves.nunique() == 1 else None
    return (-half, half) if half else None


def _shares(table: pd.DataFrame, key: str) -> pd.DataFrame:
    counts = table.groupby(key, sort=False)[["is_abnormal", "is_judged"]].sum()
    return counts[counts["is_judged"] > 0]


def _worst(shares: pd.DataFrame) -> str:
    bad, judged = shares.loc[name := shares["is_abnormal"].idxmax()]
    return f" Most abnormal coils: {name}, with {bad:,} of {judged:,}." if bad else ""


def _columns(shares: pd.DataFrame, label: str) -> Option:
    """Upright bars. Of many, it opens on the latest."""
    bars = [
        {"name": f"{name}: {bad:,} of {_coils(judged)}", "value": round(100 * bad / judged, 1)}
        for name, bad, judged in shares.itertuples()
    ]
    is_long = len(bars) > _MOST_BARS
    names: Option = axis("category", label) | {"data": list(shares.index)}
    names["axisLabel"] |= {"interval": 0, "textMargin": [0, 6], "width": 110, "overflow": "truncate"}
    slider = trends([], "")["dataZoom"][0] | {"xAxisIndex": 0, "start": 100 * (1 - _MOST_BARS / len(bars))}
    series = {"type": "bar", "name": _SHARE, "data": bars, "barMaxWidth": 28, "barMinHeight": 1}
    return base("item") | {
        "heightPx": 250,
        "grid": {"left": 44, "right": 16, "top": 30, "bottom": 46 + 30 * is_long},
        "xAxis": names,
        "yAxis": axis("value", _SHARE, upright=True) | {"min": 0, "minInterval": 1},
        "dataZoom": [slider] * is_long,
        "series": [series | {"color": COLOURS["reference"]}],
    }


def _coils(count: int) -> str:
    return f"{count:,} coil{'s' * (int(count) != 1)}"
