"""Scoring files of answers against a key."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from millbench.benchmarks.blind.answers import score_answers
from millbench.benchmarks.blind.key import Key
from millbench.benchmarks.blind.sheets import read_sheet
from millbench.benchmarks.blind.task_folders import TaskFolder, task_folders
from millbench.benchmarks.output.folder import check_out_folder
from millbench.benchmarks.reports.building import build_scorecard, join_cases
from millbench.benchmarks.reports.files import REPORT_FILES
from millbench.benchmarks.run import Run, publish
from millbench.benchmarks.runner.cache import Cache
from millbench.benchmarks.runner.method_specs import method_specs
from millbench.benchmarks.runner.preparation import OnProgress, prepare, quietly
from millbench.benchmarks.runner.processes import workers
from millbench.benchmarks.runner.result import Skip
from millbench.benchmarks.runner.schedule import gather_results
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import ORACLE
from millbench.records.errors import InputError
from millbench.records.scratch import scratch_folder

_SUFFIXES = (".csv", ".parquet")


def score(
    answers: str | Path,
    key: str | Path,
    out: str | Path = "millbench-out",
    *,
    name: str = "vendor",
    methods: str | Sequence[str] = (),
    jobs: int = 1,
    on_progress: OnProgress = quietly,
) -> Run:
    """Writes the reports of a run, in which the answers go by ``name`` beside the baselines and ``methods``.

    ``answers`` is a file named after its track, such as ``detect.csv``, or a folder of them.
    """
    key, out = Path(key), Path(out)
    secret = Key.read(key)
    suite, seed, files = secret.suite, int(secret.seed, 16), _files(Path(answers), secret.tracks)
    tracks = list(files)
    check_out_folder(out, REPORT_FILES)
    specs = method_specs([*([methods] if isinstance(methods, str) else methods), ORACLE], suite, tracks, {})
    if not name.strip() or name in [spec.name for spec in specs]:
        raise InputError(f"--name {name!r}: is empty, or is the name of another method of this run. Choose another.")
    with scratch_folder() as scratch, workers(jobs) as executor, threadpool_limits(1):
        prepared, skips = prepare(secret.sources(key), suite, seed, secret.tracks)
        tasks = task_folders(prepared, secret.tracks, seed, scratch)
        if {task.name: task.fingerprint() for task in tasks} != secret.fingerprints:
            raise InputError(
                f"{key}: this millbench sets other tasks from it than {secret.millbench} did. Score with that version."
            )
        sheets = {track: read_sheet(path, TRACKS[track].form, _aliases(tasks, track)) for track, path in files.items()}
        results = [result for task in tasks if (result := score_answers(task, sheets, name)).cases]
        scoring = partial(on_progress, "Scoring the baselines")
        results += gather_results(prepared, specs, suite, seed, Cache(Path(scratch)), Path(scratch), executor, scoring)
        for result in (each for each in results if each.method == name):
            result.seconds, result.answer_seconds = {}, {}  # they would be those of reading the file
        skips += [
            Skip(track=track, reason="there is no file of answers") for track in secret.tracks if track not in files
        ]
        cases = join_cases(results)
        scorecard = build_scorecard(
            suite, seed if secret.public else "secret", tracks, prepared, skips, specs, results, cases
        )
        return publish(out, scorecard, cases, results, prepared, {"jobs": jobs})


def _files(answers: Path, tracks: Sequence[str]) -> dict[str, Path]:
    if not answers.exists():
        raise InputError(f"{answers}: there is no such file or folder.")
    paths = [
        path for path in (answers.iterdir() if answers.is_dir() else [answers]) if path.suffix.lower() in _SUFFIXES
    ]
    found = {track: sorted(path for path in paths if path.stem.lower() == track) for track in tracks}
    if twice := [paths for paths in found.values() if len(paths) > 1]:
        raise InputError(f"{twice[0][0]}: {twice[0][1].name} answers the same track. Keep one of them.")
    if not any(found.values()):
        raise InputError(
            f"{answers}: no answers found. Name each .csv or .parquet file after its track: {', '.join(tracks)}."
        )
    return {track: paths[0] for track, paths in found.items() if paths}


def _aliases(tasks: Sequence[TaskFolder], track: str) -> set[str]:
    return {alias for task in tasks if track in task.tracks for alias in task.aliases()}
