"""How these tracks are answered through files."""

import numpy as np
import pandas as pd

from millbench.benchmarks.tracks.track import AnswerForm, InvalidAnswer
from millbench.methods.answers import Detection, Isolation
from millbench.records.coil import Coil


def _detection(rows: pd.DataFrame, coil: Coil) -> Detection:
    rows, time_s = rows.sort_values("time_s"), coil.signals["time_s"].to_numpy(float)
    slack_s = np.diff(time_s).min(initial=np.inf) / 4  # for times that were rounded as text
    if len(rows) != len(time_s) or (np.abs(rows["time_s"].to_numpy() - time_s) > slack_s).any():
        raise InvalidAnswer("there must be one row for each time_s of the coil")
    related = rows["quality_related"]
    return Detection(rows["score"].to_numpy(), rows["alarm"].to_numpy(), None if related.isna().all() else related)


def _isolation(rows: pd.DataFrame, coil: Coil) -> Isolation:
    ranked = rows.sort_values("rank")
    return Isolation(*(ranked[column].dropna().unique().tolist() for column in ("channel", "stand")))


DETECT_FORM = AnswerForm(
    ("training", "limits"),
    {"time_s": "number"},
    {"score": "number", "alarm": "flag", "quality_related": "flag"},
    _detection,
    "Learn from the healthy coils in `training` and `limits`. Give a row for each sample of each coil in `test` "
    "and in `cut`. A higher score is worse. Judge a sample from that sample and earlier ones of its coil only, "
    "with nothing drawn at random or carried from coil to coil. `cut` holds the starts of some test coils: if "
    "one is answered otherwise than the whole coil, the track counts as failed.",
    optional=("quality_related",),
    whole_coils=True,
)
ISOLATE_FORM = AnswerForm(
    ("training", "limits"),
    {"rank": "number"},
    {"channel": "text", "stand": "number"},
    _isolation,
    "Learn from the healthy coils in `training` and `limits`. For each coil in `test`, rank the channels that a "
    "fault may have entered through, and the stands, most likely first. Either cell may be empty. Only the faulty "
    "coils are scored, but all need an answer, as you are not told which they are.",
    optional=("stand",),
    whole_coils=True,
)
