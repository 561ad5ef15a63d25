"""The nested, raced random search.

A search is a generator: it yields a list of jobs and is sent their results. It neither knows
nor cares whether they came from a local core, a cluster or the journal of an earlier run, so
its decisions depend on the results alone.
"""

import heapq
import math
import zlib
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from ravine.compare.fitting import Job, Result, Study
from ravine.compare.folds import INNER_FOLDS
from ravine.compare.interface import Params
from ravine.compare.journal import Journal
from ravine.compare.metrics import METRICS

T = TypeVar("T")
K = TypeVar("K")
Search = Generator[list[Job], list[Result], T]


class Pool(Protocol):
    """Somewhere to run jobs."""

    capacity: int

    def submit(self, job: Job) -> Future[Result]: ...


@dataclass(frozen=True)
class Budget:
    """What each outer fold's search may spend: `trials`, or else `seconds` of fitting."""

    trials: int
    seconds: float | None = None


def race_sizes(n_trials: int) -> list[int]:
    """How many trials run on each inner fold: all, then the best quarter, but at least two."""
    sizes = [n_trials]
    while len(sizes) < INNER_FOLDS:
        sizes.append(min(sizes[-1], max(2, math.ceil(sizes[-1] / 4))))
    return sizes


def draw_setting(study: Study, library: str, fold: int, trial: int) -> Params:
    """A trial's setting, which does not depend on how many trials there are.

    Each outer fold draws afresh. With one list for all folds, a library that happened to draw
    well would lead on every fold, and the intervals would mistake that luck for a difference.
    """
    rng = np.random.default_rng([study.seed, zlib.crc32(library.encode()), fold, trial])
    return study.contenders[library].draw(rng)


def race(study: Study, jobs: list[Job], results: list[Result]) -> Search[Params | None]:
    """Given every trial's result on the first inner fold, run the best on the other folds.

    Returns the winner's setting with its mean best round, or None if every trial failed.
    """
    metric = METRICS[study.metric]

    def ranked(field: list[tuple[Job, list[Result]]]) -> list[tuple[Job, list[Result]]]:
        sound = [(job, runs) for job, runs in field if "error" not in runs[-1]]
        return sorted(sound, key=lambda entry: sum(metric.loss(r["score"]) for r in entry[1]))

    field = ranked([(job, [result]) for job, result in zip(jobs, results, strict=True)])
    for inner, size in enumerate(race_sizes(len(jobs))[1:], start=1):
        field = field[:size]
        results = yield [
            Job(j.library, j.stage, j.fold, inner, j.trial, j.params) for j, _ in field
        ]
        field = ranked([(j, [*runs, r]) for (j, runs), r in zip(field, results, strict=True)])
    if not field:
        return None
    job, runs = field[0]
    rounds = round(sum(run["rounds"] for run in runs) / len(runs))
    return job.params | {study.contenders[job.library].rounds: rounds}


def tune_and_score(
    study: Study, library: str, fold: int, budget: Budget
) -> Search[tuple[Params, Result]]:
    """Tune within one outer fold's training rows, then score the winner on its test rows."""

    def trial(number: int) -> Job:
        return Job(library, "trial", fold, 0, number, draw_setting(study, library, fold, number))

    jobs = [trial(number) for number in range(budget.trials if budget.seconds is None else 1)]
    results = yield jobs
    while budget.seconds is not None and can_afford_another(results, budget.seconds):
        jobs.append(trial(len(jobs)))
        results += yield jobs[-1:]
    params = yield from race(study, jobs, results)
    if params is None:
        return {}, {"error": "no trial finished"}
    (result,) = yield [Job(library, "tuned", fold, params=params)]
    return params, result


def can_afford_another(results: list[Result], seconds: float) -> bool:
    """Whether one more trial, and the race that follows, should fit into `seconds`."""
    if sum("error" in result for result in results) > max(2, len(results) // 2):
        return False  # failures can be instant, and would never use the time up
    mean = sum(result["seconds"] for result in results) / len(results)
    return bool(mean * sum(race_sizes(len(results) + 1)) <= seconds)


def final_setting(study: Study, library: str, winners: list[Params]) -> Search[Params | None]:
    """Race the outer folds' winners on all rows, for the model that the user takes away."""
    rounds = study.contenders[library].rounds
    settings = [{k: v for k, v in params.items() if k != rounds} for params in winners]
    jobs = [Job(library, "trial", len(study.outer), 0, *pair) for pair in enumerate(settings)]
    return (yield from race(study, jobs, (yield jobs)))


def single(job: Job) -> Search[Result]:
    (result,) = yield [job]
    return result


def drive(
    searches: Mapping[K, Search[Any]],
    pool: Pool,
    journal: Journal,
    on_result: Callable[[Job, Result, bool], None],
) -> dict[K, Any]:
    """Run searches to their ends. `on_result` hears of each result, and whether it was reused.

    Earlier searches go first, so that a worker's next job tends to use the fold it has binned.
    """
    keys, outcomes = list(searches), {}
    batches: dict[int, list[Any]] = {}
    waiting: list[tuple[int, int, Job]] = []
    running: dict[Future[Result], tuple[int, int, Job]] = {}

    def advance(number: int, results: Any) -> None:
        while None not in (results or []):
            try:
                jobs = searches[keys[number]].send(results)
            except StopIteration as end:
                outcomes[keys[number]] = end.value
                return
            results = batches[number] = [journal.find(job) for job in jobs]
            for place, (job, result) in enumerate(zip(jobs, results, strict=True)):
                if result is None:
                    heapq.heappush(waiting, (number, place, job))
                else:
                    on_result(job, result, True)

    for number in range(len(keys)):
        advance(number, None)
    while waiting or running:
        while waiting and len(running) < pool.capacity:
            entry = heapq.heappop(waiting)
            running[pool.submit(entry[2])] = entry
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            number, place, job = running.pop(future)
            result = batches[number][place] = future.result()
            journal.record(job, result)
            on_result(job, result, False)
            advance(number, batches[number])
    return outcomes
