"""Imports point one way, and the core needs no plotting or boosting library."""

import ast
import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"
# A part may import from its own files and from the layers before its own.
LAYERS = [
    {"compiled", "checks"},
    {"intrinsics"},
    {"threads", "losses", "tables", "datasets"},
    {"storage", "targets"},
    {"descent", "boosting"},
    {"__init__"},
    {"compare"},
    {"teaching"},
    {"course"},
    {"cli"},
    {"__main__"},
]
LAYER = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}
OPTIONAL = {"matplotlib", "plotly", "IPython", "xgboost", "lightgbm", "catboost", "dask"}


def imported_names(path):
    package = ".".join(path.relative_to(SOURCE).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def part_of(name):
    """Map `ravine.descent.rules` to `descent`, and `ravine.load` to `__init__`."""
    part = name.removeprefix("ravine").lstrip(".").partition(".")[0]
    return part if part in LAYER else "__init__"


@pytest.mark.parametrize(
    "path", sorted(SOURCE.glob("ravine/**/*.py")), ids=lambda p: p.relative_to(SOURCE).as_posix()
)
def test_imports_point_one_way(path):
    own = path.relative_to(SOURCE).parts[1].removesuffix(".py")
    assert own in LAYER, f"give {own} a place in LAYERS"
    used = {part_of(name) for name in imported_names(path) if name.split(".")[0] == "ravine"}
    assert {part for part in used - {own} if LAYER[part] >= LAYER[own]} == set()


def test_the_core_loads_no_plotting_or_boosting_library():
    code = "import sys, ravine, ravine.datasets; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "ravine.datasets" in loaded
    assert OPTIONAL & set(loaded) == set()
