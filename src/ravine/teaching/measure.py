"""Error bars and timings for the book's experiments."""

import platform
import statistics
import timeit
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats


class Interval(NamedTuple):
    """A mean and its confidence limits. ``f"{result:.2f}"`` gives ``1.50 [1.20, 1.80]``."""

    mean: Any
    low: Any
    high: Any

    def __format__(self, spec: str) -> str:
        spec = spec or ".3g"
        return f"{self.mean:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


def interval(values: ArrayLike, level: float = 0.95) -> Interval:
    """Return the mean of independent repeats, with Student's t interval for it.

    The repeats run down the first axis, so an array of curves gives a band. Folds of one
    cross-validation are not independent: ``ravine.compare`` allows for their overlap.
    """
    repeats = np.atleast_1d(np.asarray(values, dtype=float))
    if len(repeats) < 2:
        raise ValueError(f"an interval needs at least 2 repeats, not {len(repeats)}")
    if not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1, not {level}")
    mean = repeats.mean(axis=0)
    standard_error = repeats.std(axis=0, ddof=1) / np.sqrt(len(repeats))
    margin = stats.t.ppf((1 + level) / 2, len(repeats) - 1) * standard_error
    return Interval(mean, mean - margin, mean + margin)


def paired_difference(first: ArrayLike, second: ArrayLike, level: float = 0.95) -> Interval:
    """Return the interval of `first` minus `second`, measured on the same seeds or splits."""
    if np.shape(first) != np.shape(second):
        raise ValueError(f"pairs need equal shapes, not {np.shape(first)} and {np.shape(second)}")
    return interval(np.asarray(first, dtype=float) - np.asarray(second, dtype=float), level)


def median_seconds(function: Callable[[], object], repeats: int = 5) -> float:
    """Return the median wall-clock time of `function()`, after one untimed call to compile it."""
    function()
    return statistics.median(timeit.repeat(function, repeat=repeats, number=1))


def hardware() -> str:
    """Describe this machine in one line, to print beside a timing."""
    from ravine.compare import environment  # slow to load, and most pages do without it

    machine = environment.hardware()
    system = platform.system()
    return f"{machine['processor']}, {machine['cores']} cores, {system}, Python {machine['python']}"
