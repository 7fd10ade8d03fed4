from dataclasses import replace

import numpy as np
import pytest
from sklearn.covariance import EllipticEnvelope

from millbench.methods import LineMonitor, OutlierDetector, PLSMonitor, RelationMonitor, ResidualMonitor
from millbench.methods.line_monitoring import line_monitor
from millbench.methods.line_monitoring.baselines import RandomGuess
from millbench.methods.line_monitoring.outliers import adapted
from millbench.records.errors import InputError


@pytest.fixture(scope="module")
def mill(toy_mill):
    return toy_mill(3)


def fitted(method, mill, line=None):
    method.fit(line or mill.line, mill.coils(range(10)), mill.coils(range(10, 14)))
    return method


def assert_streams_as_it_detects(method, coil):
    stream, whole = method.stream(coil.facts, coil.id), method.detect(coil)
    scans = [stream.update(sample) for sample in coil.signals.to_dict("records")]
    assert whole.alarm.any()
    np.testing.assert_allclose([each.score for each in scans], whole.score, rtol=1e-8)
    assert [each.alarm for each in scans] == whole.alarm.tolist()
    related = [None] * len(scans) if whole.quality_related is None else whole.quality_related.tolist()
    assert [each.quality_related for each in scans] == related


@pytest.mark.parametrize(
    "method",
    [
        RandomGuess(),
        LineMonitor("zscore", inputs="all"),
        LineMonitor("tpls", scope="line"),
        LineMonitor("wkpls", smoothing=0.1, training_rows=500),
        OutlierDetector(EllipticEnvelope(), scope="line", training_rows=300),
        OutlierDetector(ResidualMonitor()),
    ],
)
def test_streams_give_the_batch_answers(mill, method):
    assert_streams_as_it_detects(fitted(method, mill), mill.coil(50, "thin", "f2_gap_mm", 8))


def test_a_new_product_and_a_stand_without_load_stream_alike(mill):
    method, coil = fitted(LineMonitor(), mill), mill.coil(50, "new", "f2_gap_mm", 30)
    assert_streams_as_it_detects(method, coil)
    assert_streams_as_it_detects(method, replace(coil, signals=coil.signals.assign(f2_force_kn=0.0)))


@pytest.mark.parametrize("method", [LineMonitor("pls", smoothing=0.2), RelationMonitor()])
def test_a_process_without_stands_streams(mill, method):
    line = mill.line.model_copy(update={"stand_count": 0, "influence": {}})
    assert_streams_as_it_detects(fitted(method, mill, line), mill.coil(50, "thin", "f2_gap_mm", 100))


def test_a_refused_sample_changes_nothing(mill, monkeypatch):
    method, coil = fitted(LineMonitor(smoothing=0.1), mill), mill.coil(50)
    stream, scores = method.stream(coil.facts), []
    for sample in coil.signals.drop(columns="time_s")[:60].to_dict("records"):
        for bad in ({}, sample | {"f1_gap_mm": "shut"}):
            with pytest.raises(InputError, match="channel"):
                stream.update(bad)
        scores.append(stream.update(sample).score)
    assert scores == pytest.approx(method.detect(coil).score[:60])
    monkeypatch.setattr(line_monitor, "MOST_STREAMED_SAMPLES", 60)
    with pytest.raises(InputError, match="new stream for each coil"):
        stream.update(sample)


def test_an_array_monitor_run_as_a_method_is_the_built_in_one(mill):
    settings, coil = {"n_components": 2, "smoothing": 0.2, "confidence": 0.98}, mill.coil(50, "thin", "f2_gap_mm", 8)
    ours, built_in = fitted(adapted(PLSMonitor)(**settings), mill), fitted(LineMonitor("pls", **settings), mill)
    np.testing.assert_array_equal(ours.detect(coil).score, built_in.detect(coil).score)
    np.testing.assert_array_equal(ours.detect(coil).quality_related, built_in.detect(coil).quality_related)
    assert ours.isolate(coil) == built_in.isolate(coil)
    assert fitted(adapted(ResidualMonitor)(), mill).isolate(coil).stands[0] == 2
