import dis
import gc
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest

import ravine.compiled
from ravine.compiled import by_type, compiled, inner, kernel, specialised, task_kernel
from ravine.compiled.divisions import share_divisions
from ravine.losses import sigmoid

FORMULA = """
from ravine.compiled import kernel
@kernel
def formula(x):
    return x + {}
"""
CALLER = """
from ravine.compiled import compiled
from ravine.formula import formula
@compiled
def caller(x):
    return 10 * formula(x)
"""
TASKS = """
from ravine.threads import threaded
@threaded
def first(thread, n_threads, out):
    out[thread] = 1
@threaded
def second(thread, n_threads, out):
    out[thread] = 2
"""
FORK = """
import os, signal, numba, numpy
numba.njit(parallel=True)(lambda x: (x + 1).sum())(numpy.ones(99))
if not os.fork():
    signal.alarm(200)
    from ravine.tasks import first
    from ravine.threads import threads
    with threads(2, 2) as n_threads:
        first(n_threads, (out := numpy.zeros(2),))
    print(n_threads, out.sum(), flush=True)
    os._exit(0)
print(os.wait()[1])
"""


@pytest.fixture
def package(tmp_path):
    """A package called ravine that holds only the plumbing and two tiny functions."""
    package = tmp_path / "ravine"
    package.mkdir()
    source = Path(ravine.compiled.__file__).parent
    shutil.copytree(source, package / "compiled", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("intrinsics.py", "threads.py"):
        shutil.copy(source.with_name(name), package)
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)
    (package / "formula.py").write_text(FORMULA.format(1))
    return package


def run(package, code, **settings):
    own = {"PYTHONPATH": str(package.parent), "NUMBA_DISABLE_JIT": "0", "NUMBA_CACHE_DIR": ""}
    command, environment = [sys.executable, "-Bc", code], os.environ | own | settings
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def result_hits_and_notice(package, **settings):
    code = "from ravine.caller import caller; print(caller(1), len(caller.stats.cache_hits))"
    done = run(package, code, **settings)
    return *map(int, done.stdout.split()), done.stderr.count("is compiling")


@pytest.mark.slow
def test_the_cache_is_used_until_a_callee_in_another_file_is_edited(package):
    assert result_hits_and_notice(package) == (20, 0, 1)
    assert result_hits_and_notice(package) == (20, 1, 0)
    (package / "formula.py").write_text(FORMULA.format(2))
    assert result_hits_and_notice(package) == (30, 0, 1)


@pytest.mark.slow
def test_a_read_only_install_caches_in_the_home_folder_or_not_at_all(package, tmp_path):
    blocked = package / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even root
    for hits in (0, 1):
        home = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path))
        assert result_hits_and_notice(package, **home)[:2] == (20, hits)
    no_home = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(blocked))
    assert result_hits_and_notice(package, **no_home)[:2] == (20, 0)


@pytest.mark.slow
def test_a_task_compiled_against_a_cached_parallel_loop_loads_later(package):
    (package / "tasks.py").write_text(TASKS)
    code = "import numpy, ravine.tasks; x = numpy.zeros(2); ravine.tasks.{}(2, (x,)); print(*x)"
    printed = [run(package, code.format(name)).stdout for name in ("first", "second", "second")]
    assert printed == ["1.0 1.0\n", "2.0 2.0\n", "2.0 2.0\n"]


@pytest.mark.slow
@pytest.mark.parametrize(("pattern", "share"), [("*.nbi", 0), ("*.nbi", 0.5), ("*.nbc", 0.5)])
def test_a_cut_cache_file_is_replaced(package, pattern, share):
    result_hits_and_notice(package)
    for path in package.rglob(pattern):
        os.truncate(path, int(share * path.stat().st_size))
    assert result_hits_and_notice(package) == (20, 0, 1)
    assert result_hits_and_notice(package) == (20, 1, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "trouble",
    [
        "import numba; numba.njit(lambda: 0)(); del caching.FunctionCache",
        "caching.IndexDataCacheFile.__init__ = lambda self, **renamed: None",
        "caching.IndexDataCacheFile.save = lambda *_: open('/', 'w')",
    ],
)
def test_a_renamed_internal_or_a_failed_write_costs_only_the_cache(package, trouble):
    code = f"from numba.core import caching; {trouble}; from ravine.caller import caller"
    done = run(package, code + "; print(caller(1))")
    assert (done.stdout, done.stderr.count("cannot keep")) == ("20\n", 1)


@pytest.mark.parametrize(
    ("statement", "follows"),
    [
        ("from ravine.part.formula import formula", True),
        ("from ravine.part import (\n    formula,\n)", True),
        ("from ravine.part import exported", True),
        ("import ravine.part.formula as f", True),
        ("if True:\n    from .part.formula import *", True),
        ("from ravine.part import other", False),
        ("if TYPE_CHECKING:\n    from ravine.part import formula", False),
    ],
)
def test_the_fingerprint_follows_every_form_of_import(package, statement, follows):
    def stamp():
        return runpy.run_path(package / "compiled" / "fingerprint.py")["fingerprint"](
            "ravine.caller"
        )

    (package / "caller.py").write_text(statement)
    (part := package / "part").mkdir()
    (part / "__init__.py").write_text("from .formula import formula as exported")
    (part / "formula.py").write_text("import ravine.caller")
    (part / "other.py").touch()
    before = stamp()
    (part / "formula.py").write_text("import ravine.caller  # edited")
    assert (stamp() != before) == follows


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_child_may_first_import_ravine_after_its_parent_ran_openmp(package):
    (package / "tasks.py").write_text(TASKS)
    assert run(package, FORK, NUMBA_NUM_THREADS="2").stdout == "2 2.0\n0\n"


class Square(NamedTuple):
    side: float


class Line(NamedTuple):
    length: float


@pytest.fixture(autouse=True)
def private_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


def test_division_by_zero_follows_numpy():
    assert compiled(lambda x: 1 / x)(0.0) == np.inf


def test_by_type_chooses_in_python_and_in_compiled_code():
    size = by_type({Square: inner(lambda s: s.side**2), Line: inner(lambda s: s.length)})
    for call in (size, numba.njit(lambda shape: size(shape))):
        assert (call(Square(3.0)), call(Line(3.0))) == (9, 3)


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
def test_an_inner_function_has_machine_code_only_inside_its_caller():
    callee = task_kernel(lambda x: x + 1)
    assert compiled(lambda x: 10 * callee(x))(1) == 20
    (result,) = callee.overloads.values()
    assert result.library.get_pointer_to_function(result.fndesc.mangled_name) == 0


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
@pytest.mark.parametrize("decorate", [compiled, kernel])
def test_a_function_is_not_made_ready_for_python_until_python_calls_it(decorate):
    last = decorate(lambda x: x + 1)
    middle = decorate(lambda x: 2 * last(x))
    assert compiled(lambda x: last(x) + middle(x))(1) == 6
    assert not last.overloads
    assert last(1) == 2


@pytest.mark.parametrize(
    "pair", [(1, 2.5), (-2.5, np.uint8(3)), (np.uint32(7), -1), (1.5, np.nan), (True, 0.0)]
)
def test_compiled_int_min_and_max_are_pythons(pair):
    def choices(a, b):
        return int(a), min(a, b), min(b, a), max(a, b), max(b, a), max(a, b, 2)

    np.testing.assert_array_equal(compiled(choices)(*pair), choices(*pair))


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
def test_a_specialised_function_is_typed_once_for_each_kind_of_argument(monkeypatch):
    corner, table = compiled(lambda square: square.side[0, 1]), np.array([[1, 2], [3, 4]])
    tables = table, np.asfortranarray(table), table.astype(np.float32), table.repeat(2, 1)[:, ::2]
    for _ in range(2):
        assert [specialised(corner, Square(own))(Square(own)) for own in tables] == [2] * 4
        monkeypatch.setattr(numba, "typeof", None)
    assert len(corner.overloads) == 4


def test_compiling_leaves_the_garbage_collector_as_it_was():
    before = gc.get_threshold()
    assert sigmoid(np.int8(0)) == 0.5
    assert gc.get_threshold() == before


def fractions(a, b, c, d):
    return a / b + c / d - a / d


def test_two_divisions_in_a_sum_become_one():
    shared = share_divisions(fractions)
    assert shared(1, 4, 3, 8) == fractions(1, 4, 3, 8) == 0.5
    operations = [step.argrepr for step in dis.get_instructions(shared)]
    assert operations.count("/") == 2
