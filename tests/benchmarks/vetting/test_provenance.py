import hashlib

import millbench
from millbench.benchmarks.vetting.provenance import date_and_data
from millbench.records.data_set import part_name


def test_the_data_is_identified_as_one_file_and_as_a_live_store(tmp_path):
    data = millbench.simulate(millbench.Scenario(mill="hsm1580", coils=1, sample_period_s=1.0), tmp_path)
    signals = tmp_path / "signals.parquet"
    content = signals.read_bytes()
    assert date_and_data(data)[signals.name] == f"SHA-256 {hashlib.sha256(content).hexdigest()}"

    signals.unlink()
    signals.mkdir()
    (signals / part_name(1, data.coils.index[0])).write_bytes(content)
    of_one_coil = date_and_data(data)[signals.name]
    (signals / part_name(2, "another")).write_bytes(content)
    assert date_and_data(data)[signals.name] != of_one_coil
