"""Rows of figures as tables of text."""

from collections.abc import Iterator, Sequence

from millbench.benchmarks.speed.rows import Budget, Comparison, Growth, Row

Cells = tuple[str, ...]
_HEADS = {
    Comparison: ("work", "millbench", "peer", "ratio", "target", "", "the peer; accuracy"),
    Growth: ("work", "sizes", "time", "grew", "job", "peak MB", "grew", "job", ""),
    Budget: ("work", "time", "at most", "peak MB", "at most", ""),
}


def tables(rows: Sequence[Row]) -> Iterator[tuple[Cells, list[Cells]]]:
    """A head and a body for each kind of figure among these."""
    for kind, head in _HEADS.items():
        if body := [_cells(row) for row in rows if isinstance(row, Comparison | Growth | Budget) and type(row) is kind]:
            yield head, body


def _cells(row: Comparison | Growth | Budget) -> Cells:
    verdict = "met" if row.met else "MISSED"
    if isinstance(row, Comparison):
        ratios = f"{row.ratio:.3g}x", f"{row.target_ratio:g}x"
        remark = f"{row.peer}; {row.accuracy}{'' if row.accurate else ', which is not accurate enough'}"
        return row.work, _time(row.ours_s), _time(row.peer_s), *ratios, verdict, remark
    if isinstance(row, Growth):
        times = f"{_time(row.small.seconds)}, {_time(row.large.seconds)}", f"{row.time_growth:.1f}x"
        memory = f"{_size(row.small.peak_mb)}, {_size(row.large.peak_mb)}", f"{row.memory_growth:.1f}x"
        return row.work, row.sizes, *times, f"{row.job_growth:g}x", *memory, f"{row.needed_memory_growth:g}x", verdict
    figures = _time(row.seconds), _time(row.most_s), _size(row.peak_mb), _size(row.most_mb)
    return row.work, *figures, verdict if row.most_s or row.most_mb else ""


def _time(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{_size(seconds)} s" if seconds >= 0.9995 else f"{_size(1000 * seconds)} ms"


def _size(number: float | None) -> str:
    return "" if number is None else f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
