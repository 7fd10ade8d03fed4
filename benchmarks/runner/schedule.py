"""Getting every method's result on every data set: from the cache, or else from a task."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, as_completed
from pathlib import Path

from millbench.benchmarks.runner.cache import Cache
from millbench.benchmarks.runner.method_specs import MethodSpec
from millbench.benchmarks.runner.processes import Environment
from millbench.benchmarks.runner.result import Result, recall, store
from millbench.benchmarks.runner.sources import PreparedData
from millbench.benchmarks.runner.task import Task, perform
from millbench.scenarios.suite import Suite


def gather_results(
    prepared: Sequence[PreparedData],
    specs: Sequence[MethodSpec],
    suite: Suite,
    seed: int,
    cache: Cache,
    scratch: Path,
    executor: Executor | None,
    on_progress: Callable[[int, int], None],
) -> list[Result]:
    """In order of method, mill and evaluation set, whichever finished first."""
    environment = Environment(os.environ)
    options = seed, suite.show_gauges, suite.fit_timeout_s, suite.coil_timeout_s, suite.memory_gb
    batches = []  # of the tasks that share an evaluation set
    for each in prepared:
        for tracks, write in each.track_data.eval_sets.items():
            settings = f"{tracks} {getattr(suite, each.family.table).model_dump_json()}"
            narrowed = (spec.on(tracks) for spec in specs)
            batches.append(
                (write, [Task(spec, each.source.key, settings, *options) for spec in narrowed if spec.tracks])
            )
    total = sum(len(tasks) for _, tasks in batches)

    def finished() -> Iterator[tuple[Task, Result]]:
        running: dict[Future[Result], Task] = {}
        for number, (write, tasks) in enumerate(batches):
            eval_set = None
            for task in tasks:
                if task.key and (result := recall(cache, task.key)):
                    yield task, result
                    continue
                eval_set = eval_set or write(scratch / f"{number}.cases")
                if executor is None:
                    yield task, perform(task, eval_set, environment)
                else:
                    running[executor.submit(perform, task, eval_set, environment)] = task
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
