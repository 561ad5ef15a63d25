"""Each machine instruction does what its plain Python body says."""

import math
import sys
from itertools import product
from typing import NamedTuple

import numba
import numpy as np
import pytest

from ravine.compiled.lanes import LANES
from ravine.intrinsics import (
    accumulate,
    add_pair,
    bind,
    by_reference,
    call,
    count_smaller,
    exp,
    larger,
    log_factorial,
    lowest_bit,
    prefetch,
)


def test_exp():
    fast = numba.njit(lambda x: exp(x))
    x = np.concatenate([np.linspace(-750, 750, 3001), np.linspace(-1, 1, 3001), [-np.inf, np.inf]])
    np.testing.assert_array_max_ulp([*map(fast, x)], [*map(exp, x)], maxulp=2)
    assert fast(0.0) == 1
    assert np.isnan(fast(np.nan))


def test_larger():
    fast = numba.njit(lambda a, b: larger(a, b))
    for a, b in [(1.0, 2.0), (2.0, 1.0), (-3.0, 0.0), (np.inf, 1.0), (-1.0, -np.inf)]:
        assert fast(a, b) == larger(a, b) == max(a, b)


def test_accumulate_stays_within_its_pairs():
    rng = np.random.default_rng(0)
    for run in (accumulate, numba.njit(lambda *args: accumulate(*args))):
        for n, clear in product(range(14), (True, False)):
            pairs, running = rng.integers(-(2**55), 2**55, 2 * n + 8), np.full(2 * n + 8, 7)
            before = pairs.copy()
            run(pairs[: 2 * n], running, clear)
            sums = before[: 2 * n].reshape(n, 2).cumsum(axis=0)
            assert running.tolist() == [*sums.ravel(), *[7] * 8]
            assert pairs.tolist() == [*before[: 2 * n] * (not clear), *before[2 * n :]]


def test_lowest_bit():
    for find in (lowest_bit, numba.njit(lambda word: lowest_bit(word))):
        words = np.array([1, 6, -8, 5 << 40, -(2**63)], np.int64)
        assert [*map(find, words)] == [0, 1, 3, 40, 63]


def test_count_smaller():
    keys = np.random.default_rng(0).integers(-(2**62), 2**62, 3 * LANES)
    for count in (count_smaller, numba.njit(lambda *args: count_smaller(*args))):
        counts = np.full(3 * LANES, -1)
        count(keys[: LANES + 5], LANES, counts)
        assert (counts[:LANES] == -1).all()
        assert counts[LANES:][:5].tolist() == keys[: LANES + 5].argsort().argsort()[-5:].tolist()


def test_remembering_a_log_factorial_changes_no_bit_of_it():
    fast, plain = numba.njit(lambda n: log_factorial(n)), numba.njit(lambda n: math.lgamma(n + 1))
    for n in 2 * [0, 1, 2, 5, 4095, 4096, 10**9]:
        assert fast(n) == plain(n) == pytest.approx(log_factorial(n))
    assert log_factorial(5) == pytest.approx(math.log(120))


def test_add_pair():
    for add in (add_pair, numba.njit(lambda *args: add_pair(*args))):
        pairs = np.ones((3, 2), np.int64)
        add(pairs, 1, -5, 2**60)
        assert pairs.tolist() == [[1, 1], [-4, 2**60 + 1], [1, 1]]


def test_prefetch_changes_nothing():
    def read(values):
        prefetch(values, 10**12)
        return values[1]

    assert numba.njit(read)(np.arange(3.0)) == read(np.arange(3.0)) == 1


def test_a_bound_task_gets_its_thread_and_arguments():
    @numba.njit
    def task(thread, n_threads, out, nested):
        out[thread] = n_threads + nested[0] + nested[1][0]

    def run(out):
        call(bind(task, (out, (10, (True, 2.0)))), 1, 3)
        return out

    assert numba.njit(run)(np.zeros(2)).tolist() == run(np.zeros(2)).tolist() == [0, 14]


class Scale(NamedTuple):
    factor: float
    applied: bool


class Inner(NamedTuple):
    scale: Scale
    values: np.ndarray


class Outer(NamedTuple):
    flag: bool
    inner: Inner


def test_a_reference_reads_every_field_and_leaks_no_array():
    @numba.njit
    def add(outer):
        factor, applied = outer.inner.scale
        outer.inner.values[outer.flag + 0] += factor * applied

    fast = numba.njit(lambda outer: add(by_reference(outer)))
    for values in (np.zeros(2), np.zeros(2, np.float32)):
        outer = Outer(True, Inner(Scale(1.5, True), values))
        n_holders = sys.getrefcount(values)
        fast(outer)
        add.py_func(by_reference(outer))
        assert values.tolist() == [0, 3]
        assert sys.getrefcount(values) == n_holders
