"""How rows are dealt to threads.

Rows are counted in *stripes*, which do not depend on the number of threads. Each thread is dealt
a few runs of stripes, its *shard*, and keeps them for the whole fit. More runs would share out a
sorted table's nodes more evenly, but two cores fight over the memory wherever their runs meet.
"""

from ravine.compiled import small_inner

STRIPE = 2048
RUNS = 2  # for each thread


@small_inner
def run_length(n_rows: int, n_threads: int) -> int:
    return STRIPE * max(-(-n_rows // (STRIPE * RUNS * n_threads)), 1)


@small_inner
def own_run(k: int, thread: int, n_threads: int, n_rows: int) -> slice:
    """Return a thread's k-th run of rows, which may be empty. Threads take runs in turn."""
    length = run_length(n_rows, n_threads)
    start = min((k * n_threads + thread) * length, n_rows)
    return slice(start, min(start + length, n_rows))
