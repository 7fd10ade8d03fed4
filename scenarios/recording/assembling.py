"""Running campaigns, here or on an executor, and joining their parts into one data set."""

import shutil
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, wait
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path

import pyarrow.parquet as pq

from millbench.records import truth
from millbench.records.data_set import TRUTH_FOLDER, DataSet
from millbench.records.writing import CoilWriter, staged_data_set
from millbench.scenarios.mills.prepared import prepared
from millbench.scenarios.recording.campaign_job import CampaignJob, Recording
from millbench.scenarios.recording.tables import TABLES, record_campaign
from millbench.scenarios.rerolling import saved_origin
from millbench.simulator.description import describe_line

Progress = Callable[[int, int], None]  # coils done, coils in all


def write_data_set(
    recording: Recording,
    jobs: Sequence[CampaignJob],
    out: str | Path,
    seed: int,
    executor: Executor | None,
    on_progress: Progress | None,
) -> DataSet:
    mill = prepared(recording.mill)
    done, total = count(1), sum(len(job.faults) for job in jobs)

    def on_coil() -> None:
        if on_progress is not None:
            on_progress(next(done), total)

    line = describe_line(mill, recording.products, recording.sample_period_s, recording.kind)
    with staged_data_set(out, line) as staged:
        if len(jobs) == 1:
            record_campaign(recording, jobs[0], staged, on_coil)
        else:
            with closing(_parts(recording, jobs, staged / "parts", executor, on_coil)) as parts:
                _join(parts, staged)
        if not (faults_path := staged / TRUTH_FOLDER / truth.FAULTS).exists():
            pq.write_table(truth.FAULTS_SCHEMA.empty_table(), faults_path)
        (staged / TRUTH_FOLDER / truth.SCENARIO).write_text(saved_origin(mill.spec, seed), encoding="utf-8")
    return DataSet(out)


def _parts(
    recording: Recording,
    jobs: Sequence[CampaignJob],
    folder: Path,
    executor: Executor | None,
    on_coil: Callable[[], None],
) -> Generator[Path, None, None]:
    """Each campaign's folder once it is complete, in the order of the jobs."""
    parts = [folder / str(index) for index in range(len(jobs))]
    if executor is None:
        for job, part in zip(jobs, parts, strict=True):
            record_campaign(recording, job, part, on_coil)
            yield part
        return
    futures = [executor.submit(record_campaign, recording, job, part) for job, part in zip(jobs, parts, strict=True)]
    try:
        for job, part, future in zip(jobs, parts, futures, strict=True):
            future.result()
            for _ in job.faults:
                on_coil()
            yield part
    finally:
        # No task may still be writing when the staged folder is removed.
        wait([future for future in futures if not future.cancel()])


def _join(parts: Iterator[Path], staged: Path) -> None:
    with ExitStack() as stack:
        writers = {name: stack.enter_context(CoilWriter(staged / name)) for name in TABLES}
        for part in parts:
            for name, writer in writers.items():
                if (part / name).exists():
                    with pq.ParquetFile(part / name) as file:
                        for group in range(file.num_row_groups):
                            writer.extend(file.read_row_group(group, use_threads=False))
            shutil.rmtree(part)
