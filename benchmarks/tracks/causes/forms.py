"""How this track is answered through files."""

import pandas as pd

from millbench.benchmarks.tracks.track import AnswerForm
from millbench.methods.causes import Causes
from millbench.records.coil import Coil


def _causes(rows: pd.DataFrame, coil: Coil) -> Causes:
    return Causes(dict(zip(rows["cause"], rows["probability"], strict=True)))


CAUSE_FORM = AnswerForm(
    ("training", "ledger"),
    {"cause": "text"},
    {"probability": "number"},
    _causes,
    "`training` holds good coils, and `ledger` past cases with their causes in `ledger/causes.parquet`. Each coil "
    "in `test` has one or two of the causes in `causes.json`. Give their probabilities; one left out has none.",
    whole_coils=True,
)
