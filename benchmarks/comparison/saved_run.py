"""A run as it lies in its folder."""

from math import isclose
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.scoring.estimates import total_estimate
from millbench.benchmarks.tracks import TRACKS
from millbench.records.errors import InputError
from millbench.records.validation import read_json, validated

CASE_KEY, CASE_LABELS = ["mill", "coil"], ["block", "blocks", "fault", "severity"]
_REMEDY = "Give a folder that `millbench run --out` wrote, with its scorecard.json and cases.parquet."


class SavedRun:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        card, self._cases_path = self.folder / "scorecard.json", self.folder / "cases.parquet"
        for path in (card, self._cases_path):
            if not path.is_file():
                raise InputError(f"{folder}: has no {path.name}. {_REMEDY}")
        self.scorecard = validated(Scorecard, read_json(card), card)
        try:
            # After pd.read_parquet, Arrow's threads still hold its Python file, and can abort a process that exits.
            with pq.ParquetFile(self._cases_path) as file:
                cases = file.read().to_pandas()
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{self._cases_path}: is not a whole Parquet file ({error}). {_REMEDY}") from None
        for column in ("track", "method", "failed", "harmful", *CASE_KEY, *CASE_LABELS):
            if column not in cases:
                raise InputError(f"{self._cases_path}: has no column {column!r}. {_REMEDY}")
        cases["fit"] = cases.get("fit", 0)
        cases["part"] = cases["part"].fillna("") if "part" in cases else ""  # a track may ask about a coil in several
        self._cases = {track: rows.set_index([*CASE_KEY, "part"], drop=False) for track, rows in cases.groupby("track")}
        self.entries = list(dict.fromkeys((row.track, row.method) for row in self.scorecard.rows))
        if set(self.entries) - set(zip(cases["track"], cases["method"], strict=True)):
            raise self._mismatch()

    def labels(self, track: str) -> pd.DataFrame:
        """Every case that was put to a method on this track."""
        cases = self._cases[track]
        return cases.loc[~cases.index.duplicated(), CASE_LABELS]

    def cases(self, track: str, method: str) -> pd.DataFrame:
        """Indexed by mill, coil and part. Each fit has a row for the case."""
        rows = self._cases[track][self._cases[track]["method"] == method]
        # All tracks share the file's columns, so one track's replicates show as empty in another with the same metric.
        rows = rows.drop(columns=[name for name in rows if name.endswith("_without") and rows[name].isna().all()])
        self._check_against_scorecard(track, method, rows)
        return rows

    def _check_against_scorecard(self, track: str, method: str, cases: pd.DataFrame) -> None:
        headline = self.scorecard.headline(track)
        if (row := self.scorecard.row(track, method, "all", headline.name)) is None:
            return
        found = total_estimate(TRACKS[track].total(cases), headline)
        if not found or not isclose(found.value, row.value, abs_tol=1e-9):
            raise self._mismatch()

    def _mismatch(self) -> InputError:
        return InputError(f"{self._cases_path}: is not from the same run as the scorecard.json beside it. {_REMEDY}")
