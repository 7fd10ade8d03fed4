"""Writing the tasks, and apart from them the key."""

import secrets
import tempfile
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_limits

from millbench.benchmarks.blind.key import KEY_FILE, SEED_BYTES, KeptData, Key
from millbench.benchmarks.blind.task_folders import TaskFolder, task_folders
from millbench.benchmarks.blind.writing import write_task_folder
from millbench.benchmarks.output.folder import new_folder
from millbench.benchmarks.runner.preparation import (
    OnProgress,
    check_data_options,
    known_tracks,
    prepare,
    quietly,
    studies_of,
    tables_of,
)
from millbench.benchmarks.runner.processes import workers
from millbench.benchmarks.runner.sources import given_source
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.monitoring import MONITORING_TRACKS
from millbench.records.errors import InputError
from millbench.records.validation import as_list
from millbench.scenarios.suite import Suite, load_suite
from millbench.scenarios.suite_tables import simulate_table


def export(
    suite: str | Path | Suite,
    out: str | Path,
    key: str | Path,
    *,
    tracks: str | Sequence[str] = (),
    mills: str | Sequence[str] = (),
    data: str | Path | None = None,
    jobs: int = 1,
    on_progress: OnProgress = quietly,
) -> list[Path]:
    """Rolls the suite with a fresh secret seed, or takes ``data``, and gives the folders of tasks within ``out``.

    Both ``out`` and ``key`` must be new or empty. Nothing goes through the cache.
    """
    suite, out, key, mills = load_suite(suite), Path(out), Path(key), as_list(mills)
    check_data_options(suite, mills, data)
    tracks = known_tracks(as_list(tracks) or suite.tracks or MONITORING_TRACKS, suite)
    _check_no_track_answers_another(tracks, data is not None)
    if key.resolve().is_relative_to(out.resolve()) or out.resolve().is_relative_to(key.resolve()):
        raise InputError(f"{key}: the key and the tasks must be apart, with neither folder inside the other.")
    secret = secrets.token_hex(SEED_BYTES)
    seed = int(secret, 16)
    with new_folder(out) as staged, new_folder(key) as kept, workers(jobs) as executor, threadpool_limits(1):
        kept.chmod(0o700)
        folders = [] if data is None else [(table, Path(data).resolve()) for table in tables_of(tracks)]
        for table, study, mill in studies_of(suite, tracks, mills) if data is None else ():
            folders.append((table, Path(f"data-{len(folders) + 1}")))
            rolling = partial(on_progress, f"Rolling coils on {mill.name} for [{table}]")
            simulate_table(study, mill, kept / folders[-1][1], seed, executor, rolling)
        sources = [(table, given_source(kept / folder)) for table, folder in folders]
        with tempfile.TemporaryDirectory(dir=kept) as scratch:
            tasks = task_folders(prepare(sources, suite, seed, tracks)[0], tracks, seed, Path(scratch))
            if missing := [track for track in tracks if not any(track in task.tracks for task in tasks)]:
                raise InputError(f"{data or suite.name}: has no case of {missing[0]}. Choose another track.")
            for done, task in enumerate(tasks, 1):
                write_task_folder(task, staged / task.name)
                on_progress("Writing tasks", done, len(tasks))
        (staged / "README.md").write_text(_instructions(tasks, tracks), encoding="utf-8")
        content = Key(
            millbench=version("millbench"),
            seed=secret,
            suite=suite,
            tracks=tracks,
            data_sets=[
                KeptData(table=table, folder=str(folder), digest=source.key)
                for (table, folder), (_, source) in zip(folders, sources, strict=True)
            ],
            papers={task.name: task.fingerprint() for task in tasks},
        )
        (kept / KEY_FILE).write_text(content.model_dump_json(indent=1, by_alias=True), encoding="utf-8")
    return [out / task.name for task in tasks]


def _check_no_track_answers_another(tracks: Sequence[str], one_data_set: bool) -> None:
    for track in tracks:
        for other in set(TRACKS[track].reveals) & set(tracks):
            raise InputError(f"The tasks of {track} give away the answers of {other}, so export {other} apart.")
    if one_data_set and len(tracks) > 1 and set(tracks) != set(MONITORING_TRACKS):
        raise InputError("With --data, one track's tasks would give away another's answers. Export a single track.")


def _instructions(tasks: Sequence[TaskFolder], tracks: Sequence[str]) -> str:
    blocks = [
        "# Tasks from millbench, format 1",
        "Each folder is one task on one mill. Its `line.json` lists the channels with their units. A folder of coils "
        "has `coils.parquet`, with a row for each coil, and `signals.parquet`, with a row for each sample.",
        "Answer with one file for each track, named as below, with the rows for all its folders. It may be Parquet, or "
        "CSV in UTF-8 with the columns named in the first line. A flag is true, false, 1 or 0. Unless said otherwise, "
        "a case that has no answer gets the worst score.",
    ]
    for track in tracks:
        form, folders = TRACKS[track].form, ", ".join(f"`{task.name}`" for task in tasks if track in task.tracks)
        columns = (f"`{name}` ({kind}{', optional' * (name in form.optional)})" for name, kind in form.columns.items())
        blocks += [f"## {track}.csv", f"Folders: {folders}.", form.instruction, f"Columns: {', '.join(columns)}."]
    return "\n\n".join(blocks) + "\n"
