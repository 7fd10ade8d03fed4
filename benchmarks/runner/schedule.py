"""Getting every method's result on every data set: from the cache, or else from a task."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, as_completed
from pathlib import Path

from millbench.benchmarks.runner.cache import Cache
from millbench.benchmarks.runner.entrants import Entrant
from millbench.benchmarks.runner.exam import write_exam
from millbench.benchmarks.runner.result import Result, recall, store
from millbench.benchmarks.runner.sources import Source
from millbench.benchmarks.runner.split import Split
from millbench.benchmarks.runner.task import Task, perform
from millbench.scenarios.suite import Suite


def gather_results(
    sources: Sequence[tuple[Source, Split]],
    entrants: Sequence[Entrant],
    suite: Suite,
    seed: int,
    cache: Cache,
    scratch: Path,
    executor: Executor | None,
    on_progress: Callable[[int, int], None],
) -> list[Result]:
    """In order of method and mill, whichever finished first."""
    environment = dict(os.environ)

    def finished() -> Iterator[tuple[Task, Result]]:
        running: dict[Future[Result], Task] = {}
        for source, split in sources:
            exam = None
            for entrant in entrants:
                task = Task(entrant, source.key, seed, suite.show_gauges, suite.fit_timeout_s, suite.coil_timeout_s)
                if result := recall(cache, task.key):
                    yield task, result
                    continue
                exam = exam or write_exam(source.data, split, seed, suite.show_gauges, scratch / f"{source.key}.exam")
                if executor is None:
                    yield task, perform(task, exam, environment)
                else:
                    running[executor.submit(perform, task, exam, environment)] = task
        for future in as_completed(running):
            yield running[future], future.result()

    results: list[Result] = []
    on_progress(0, len(sources) * len(entrants))
    for task, result in finished():
        if not result.cached:
            store(cache, task.key, result)  # at once, so that a run that is stopped resumes from here
        results.append(result)
        on_progress(len(results), len(sources) * len(entrants))
    return sorted(results, key=lambda result: (result.method, result.mill))
