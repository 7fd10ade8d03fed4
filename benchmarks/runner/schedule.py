"""Getting every method's result on every data set: from the cache, or else from a task."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, as_completed
from pathlib import Path

from millbench.benchmarks.runner.cache import Cache
from millbench.benchmarks.runner.entrants import Entrant
from millbench.benchmarks.runner.processes import Environment
from millbench.benchmarks.runner.result import Result, recall, store
from millbench.benchmarks.runner.sources import Prepared
from millbench.benchmarks.runner.task import Task, perform
from millbench.scenarios.suite import Suite


def gather_results(
    prepared: Sequence[Prepared],
    entrants: Sequence[Entrant],
    suite: Suite,
    seed: int,
    cache: Cache,
    scratch: Path,
    executor: Executor | None,
    on_progress: Callable[[int, int], None],
) -> list[Result]:
    """In order of method, mill and exam, whichever finished first."""
    environment = Environment(os.environ)
    options = seed, suite.show_gauges, suite.fit_timeout_s, suite.coil_timeout_s, suite.memory_gb
    sittings = []
    for each in prepared:
        for tracks, write in each.material.exams.items():
            settings = f"{tracks} {getattr(suite, each.subject.table).model_dump_json()}"
            sitting = (entrant.on(tracks) for entrant in entrants)
            shared = each.source.key, settings, *options
            sittings.append((write, [Task(one, *shared) for one in sitting if one.tracks]))
    total = sum(len(tasks) for _, tasks in sittings)

    def finished() -> Iterator[tuple[Task, Result]]:
        running: dict[Future[Result], Task] = {}
        for number, (write, tasks) in enumerate(sittings):
            exam = None
            for task in tasks:
                if task.key and (result := recall(cache, task.key)):
                    yield task, result
                    continue
                exam = exam or write(scratch / f"{number}.exam")
                if executor is None:
                    yield task, perform(task, exam, environment)
                else:
                    running[executor.submit(perform, task, exam, environment)] = task
        for future in as_completed(running):
            yield running[future], future.result()

    results: list[tuple[str, Result]] = []
    on_progress(0, total)
    for task, result in finished():
        if task.key and not result.cached:
            store(cache, task.key, result)  # at once, so that a run that is stopped resumes from here
        results.append((task.settings, result))
        on_progress(len(results), total)
    return [result for _, result in sorted(results, key=lambda pair: (pair[1].method, pair[1].mill, pair[0]))]
