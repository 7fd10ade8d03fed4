"""The leaderboard of some runs, and its files."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from millbench.benchmarks.leaderboard import figures, tables
from millbench.benchmarks.leaderboard.pooling import Pool, PooledRun, pools_of
from millbench.benchmarks.leaderboard.ranks import LEVEL, MeanRanks
from millbench.benchmarks.leaderboard.standings import Standings
from millbench.benchmarks.output.blocks import Block, Drawing, Heading, fragment, markdown, page
from millbench.benchmarks.output.folder import check_out_folder, staged_out_folder, written_names
from millbench.benchmarks.reports.wording import is_users
from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.classification.classify import SHOTS_GROUP
from millbench.records.errors import InputError, did_you_mean
from millbench.records.validation import as_list

TABLE_FILES = tuple(f"leaderboard.{suffix}" for suffix in ("html", "md", "csv", "tex"))
_DIAGRAM, _CURVES = "critical-difference", "learning-curves"
_LEAST_COLUMNS = 3
_TIMES = "Times are for one fit on one mill, and for one case, on one thread of the machine that made each run."


@dataclass(frozen=True)
class _Picture:
    after: Standings
    kind: str
    figure: Figure
    caption: str


@dataclass(frozen=True, repr=False)
class Leaderboard:
    """A table for each track and each lot of coils that the runs share. A notebook shows it with its figures."""

    standings: list[Standings]
    times: bool = True

    def to_frame(self) -> pd.DataFrame:
        """A row for each table, method and metric."""
        rows = (
            {"table": number} | row for number, each in enumerate(self.standings, 1) for row in tables.plain_rows(each)
        )
        frame = pd.DataFrame(rows).astype({"rank": "Int64"})
        return frame if self.times else frame.drop(columns=["fit_s", "answer_s"])

    def to_latex(self) -> str:
        """The tables, for a document that uses the packages booktabs and graphicx."""
        return "\n".join(tables.latex_table(each, self.times) for each in self.standings)

    def to_markdown(self) -> str:
        return markdown("Leaderboard", self._blocks())

    @property
    def figures(self) -> dict[str, Figure]:
        """By the name of their files, such as ``critical-difference-detect``."""
        return {name: picture.figure for name, picture in self._pictures.items()}

    def write(self, out: str | Path) -> list[Path]:
        """The page, the tables as Markdown, CSV and LaTeX, and each figure as SVG and PDF."""
        # A spreadsheet would take a name that starts like a formula for one.
        csv = self.to_frame().replace(r"^([=+\-@\t\r])", r"'\1", regex=True).to_csv(index=False, lineterminator="\n")
        texts = self.to_markdown(), csv, self.to_latex()
        encoded = (text.encode(errors="backslashreplace") for text in texts)
        files = dict(zip(TABLE_FILES, (page("Leaderboard", self._blocks()), *encoded), strict=True))
        for name, figure in self.figures.items():
            files |= {f"{name}.svg": self._svgs[name], f"{name}.pdf": figures.vector_bytes(figure, "pdf")}
        out = Path(out)
        check_out_folder(out, names := {*files, *(n for n in written_names(out) if n.startswith((_DIAGRAM, _CURVES)))})
        with staged_out_folder(out, names) as staged:
            for name, content in files.items():
                (staged / name).write_bytes(content)
        return [out / name for name in files]

    def __repr__(self) -> str:
        return self.to_markdown()

    def _repr_html_(self) -> str:
        return fragment(self._blocks(level=4))

    def _blocks(self, level: int = 2) -> Iterator[Block]:
        for each in self.standings:
            yield Heading(each.title, level)
            yield each.verdict
            yield tables.shown_table(each, self.times)
            yield " ".join(each.notes())
            for name, picture in self._pictures.items():
                if picture.after is each:
                    yield from (Drawing(self._svgs[name], f"{name}.svg", name), picture.caption)
        yield f"The oracle is told the truth.{f' {_TIMES}' * self.times}"

    @cached_property
    def _svgs(self) -> dict[str, bytes]:
        return {name: figures.vector_bytes(figure, "svg") for name, figure in self.figures.items()}

    @cached_property
    def _pictures(self) -> dict[str, _Picture]:
        by_curve: dict[Hashable, list[Standings]] = {}
        for each in self.standings:
            by_curve.setdefault((each.pool.track, each.pool.curve), []).append(each)
        named: dict[str, _Picture] = {}
        for picture in (picture for by_size in by_curve.values() for picture in _pictures_of(by_size)):
            stem = f"{picture.kind}-{picture.after.pool.track}"
            count = sum(name.startswith(stem) for name in named)
            named[f"{stem}-{count + 1}" if count else stem] = picture
        return named


def _pictures_of(by_size: Sequence[Standings]) -> Iterator[_Picture]:
    """From tables that differ in their number of training coils alone, the largest first."""
    largest, metric = by_size[0], by_size[0].metrics[0]
    if ranks := MeanRanks.of(metric.sign * largest.by_fault()):
        caption = (
            f"Methods are ranked on each of {ranks.faults} faults. A bar joins those that Nemenyi's test cannot tell "
            f"apart at the {LEVEL:.0%} level. Friedman's test gives p = {ranks.p_value:.2g}."
        )
        yield _Picture(
            largest, _DIAGRAM, figures.critical_difference_diagram(ranks, metric), caption.replace("%", " %")
        )
    chosen = sorted(largest.ranked, key=lambda name: not is_users(largest.pool.entries[name][0].method))
    shown = [name for name in largest.ranked if name in chosen[: figures.MOST_CURVES]]
    caption = "Bars are 95 % intervals." + " Your own methods and the best others are shown." * (
        len(chosen) > len(shown)
    )
    shots = largest.groups(SHOTS_GROUP) if largest.group == "all" else []
    for across, points in (
        ("training coils", {each.pool.training_coils: (each, None) for each in reversed(by_size)}),
        ("labelled coils of each fault", {int(group.removeprefix(SHOTS_GROUP)): (largest, group) for group in shots}),
    ):
        if len(points) > 1 and shown:
            curves = {
                name: {size: row for size, (each, group) in points.items() if (row := each.figure(name, group=group))}
                for name in shown
            }
            yield _Picture(largest, _CURVES, figures.learning_curves(curves, metric, across), caption)


def leaderboard(
    runs: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    *,
    tracks: str | Sequence[str] = (),
    metrics: str | Sequence[str] = (),
    group: str = "all",
    times: bool = True,
) -> Leaderboard:
    """Pools the runs in these folders, and writes the files to ``out`` if it is given.

    Runs on the same coils share a table. So do runs that differ in their seed, whose figures are averaged. Runs that
    differ in their number of training coils make a learning curve. ``metrics`` are the columns, and the first decides
    the order. By default they are each track's main ones.
    """
    pooled = [PooledRun(folder) for folder in {Path(each).resolve(): Path(each) for each in as_list(runs)}.values()]
    if not pooled:
        raise InputError("A leaderboard needs runs. Give the folders that `millbench run --out` wrote.")
    rows = [row for run in pooled for row in run.scorecard.rows if row.track in TRACKS]
    tracks, metrics = as_list(tracks), list(dict.fromkeys(as_list(metrics)))
    for kind, names in (("track", tracks), ("metric", metrics), ("group", [group])):
        known = dict.fromkeys(getattr(row, kind) for row in rows)
        for name in (name for name in names if name not in known):
            raise InputError(f"--{kind} {name}: none of these runs has it. {did_you_mean(name, known)}")
        rows = [row for row in rows if not names or getattr(row, kind) in names]
    standings = [
        found
        for track in TRACKS
        if any(row.track == track for row in rows)
        for pool in sorted(pools_of(pooled, track), key=lambda pool: -pool.training_coils)
        if (columns := _columns(pool, metrics, group)) and (found := Standings(pool, columns, group)).figures
    ]
    if not standings:
        raise InputError("No method has a figure for every seed of these runs. Run the same methods with each seed.")
    board = Leaderboard(standings, times)
    if out is not None:
        board.write(out)
    return board


def _columns(pool: Pool, names: Sequence[str], group: str) -> list[Metric]:
    measured = {
        name for entries in pool.entries.values() for entry in entries for of, name in entry.rows if of == group
    }
    known = {metric.name: metric for metric in TRACKS[pool.track].metrics if metric.name in measured}
    if names:
        return [known[name] for name in names if name in known]
    return main_metrics(list(known.values()))


def main_metrics(metrics: Sequence[Metric]) -> list[Metric]:
    """The first, and those that compare watches, which belong together: a detection rate needs its false alarms."""
    main = [metric for metric in metrics if metric is metrics[0] or metric.gated]
    others = [metric for metric in metrics if metric.headline and metric not in main]
    return main + others[: max(0, _LEAST_COLUMNS - len(main))]
