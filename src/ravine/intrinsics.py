"""Machine instructions that Python has no word for.

Each function's plain body says what it does, and runs when nothing is compiled.
Compiled code gets the faster equivalent in ``compiled/instructions.py``.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ravine.compiled import instruction
from ravine.compiled.lanes import LANES


@instruction
def prefetch(array: NDArray[Any], index: Any) -> None:
    """Start loading element ``index`` of a contiguous array, counted flat, into the cache.

    It is only a hint, so an index past the end is harmless.
    """


@instruction
def add_pair(pairs: NDArray[np.int64], index: Any, first: Any, second: Any) -> None:
    """Add two integers to pair ``index`` of a contiguous array of pairs, in one instruction."""
    pairs.reshape(-1, 2)[index] += (first, second)


@instruction
def accumulate(pairs: NDArray[np.int64], running: NDArray[np.int64], clear: bool) -> None:
    """Write the running sums of pairs that lie end to end. ``clear`` then sets the pairs to 0."""
    running[: len(pairs)] = pairs.reshape(-1, 2).cumsum(axis=0).ravel()
    pairs *= not clear


@instruction
def lowest_bit(word: int) -> int:
    """Return the place, from 0 to 63, of the lowest bit that is set in a word that is not 0."""
    return (int(word) & -int(word)).bit_length() - 1


@instruction
def count_smaller(keys: NDArray[Any], start: int, counts: NDArray[Any]) -> None:
    """For each of ``LANES`` 64-bit keys from ``start``, count the keys that are smaller.

    Compiled, it goes through all the lanes even at the end, so both arrays need room after them.
    """
    own = keys[start : start + LANES, None]
    counts[start : start + len(own)] = (keys < own).sum(axis=1)


@instruction
def by_reference(fields: Any) -> Any:
    """Return a named tuple in a form that is quick to pass on, until the calling function returns.

    Compiled, it is an address, through which fields can be read only by name. The tuple must be
    an argument from Python, which keeps its arrays alive.
    """
    return fields


@instruction
def bind(task: Any, args: tuple[Any, ...]) -> Any:
    """Pack a compiled task with its arguments for ``call``, until the calling function returns.

    Compiled, the result is two addresses, whatever the task. So one loop, compiled
    once, can run them all.
    """
    return task, args


@instruction
def call(bound: Any, thread: int, n_threads: int) -> None:
    """Run one thread's share of a task that ``bind`` packed."""
    task, args = bound
    task(thread, n_threads, *args)


@instruction
def own_mailboxes() -> NDArray[np.int64]:
    """Return the mailboxes of the threads that help this one. Plain Python has no helpers."""
    return np.zeros((0, 0), np.int64)


@instruction
def publish(mailbox: NDArray[np.int64], state: int) -> None:
    """Set a mailbox's first number, so that whoever sees it also sees all that went before."""
    mailbox[0] = state


@instruction
def observe(mailbox: NDArray[np.int64]) -> int:
    """Read the number that any thread last published."""
    return int(mailbox[0])


@instruction
def exchange(mailbox: NDArray[np.int64], old: int, new: int) -> bool:
    """Replace that number if it is ``old``, and say if it was. Only one thread can succeed."""
    found = observe(mailbox) == old
    mailbox[0] = new if found else mailbox[0]
    return found


@instruction
def larger(a: float, b: float) -> float:
    """Return the larger of two numbers, neither of them NaN.

    Python's ``max`` makes promises about NaN that would keep a loop to one number at a time.
    """
    return max(a, b)


@instruction
def exp(x: float) -> float:
    """Return e to the power x, for x clipped to [-708, 708].

    The C library's version takes one number at a time. The compiled one is plain
    arithmetic, so a loop around it handles several rows with each instruction.
    """
    return math.exp(min(max(x, -708.0), 708.0))


@instruction
def log_factorial(n: int) -> float:
    """Return log n!. Compiled, it remembers its answers for small n."""
    return math.lgamma(n + 1)
