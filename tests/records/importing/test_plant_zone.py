"""A coil's start is stored as the plant's clock read it."""

import pandas as pd
import pytest

from millbench.records.data_set import DataSet
from millbench.records.importing.exports import import_exports


@pytest.mark.parametrize(
    ("start", "zone", "shown"),
    [
        ("2026-07-12 06:00:00", "Europe/Berlin", "06:00 +0200"),
        ("2026-07-12T04:00:00Z", "Europe/Berlin", "06:00 +0200"),
        ("2026-07-12T06:00:00+05:30", None, "06:00 +0530"),
        ("12.07.2026 06:00:00 -0400", None, "06:00 -0400"),
        ("2026-07-12T06:00:00Z", None, "06:00 +0000"),
        ("2026-07-12 06:00:00", None, "06:00 "),
    ],
)
def test_a_start_keeps_the_plants_zone(tmp_path, start, zone, shown):
    pd.DataFrame({"coil": ["a", "b"], "start": start, "width_mm": [1000, 1100]}).to_csv(tmp_path / "c.csv", index=False)
    rules = 'format = 1\n[[source]]\nkind = "coils"\nfiles = ["c.csv"]\n' + f'time_zone = "{zone}"\n' * bool(zone)
    (tmp_path / "map.toml").write_text(rules)
    import_exports([tmp_path / "c.csv"], tmp_path / "data", tmp_path / "map.toml")
    assert f"{DataSet(tmp_path / 'data').coils['start'].iloc[0]:%H:%M %z}" == shown
