"""Hashes that name jobs and records.

Code is hashed by its syntax tree, with all the project modules that it imports. So an edit to a
comment, a docstring or an unrelated module changes nothing, and any other edit does.
"""

import ast
import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import dtp
from workflow.methods import ENGINES, METHODS

ROOT = Path(__file__).resolve().parents[1]

#: What measures each kind of record.
MEASURERS = {
    "run": "workflow.measure.run",
    "timing": "workflow.measure.timing",
    "batch_timing": "workflow.measure.timing",
    "tracking": "workflow.measure.tracking",
    "bias": "workflow.measure.bias",
    "search": "workflow.measure.search",
    "trial": "workflow.measure.validation",
}

# The lists of methods, datasets and names, and modules that only print or describe the machine.
_NO_EFFECT = {
    "data",
    "dtp",
    "envs.devices",
    "envs.environment",
    "figures",
    "workflow.identity",
    "workflow.methods",
    "workflow.running.machine",
    "workflow.running.progress",
}


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def measuring_code(kind: str, method: str, data_kind: str) -> str:
    """The hash of the code that a job on this method runs."""
    engine = ENGINES.get((METHODS[method].framework, data_kind))
    return code_hash(MEASURERS[kind], METHODS[method].module, *filter(None, [engine]))


@cache
def code_hash(*modules: str) -> str:
    return digest({name: _parsed(name)[0] for name in used_modules(modules)})


def used_modules(modules: Iterable[str]) -> set[str]:
    found: set[str] = set()
    waiting = list(modules)
    for name in waiting:
        if source_file(name) is None:
            raise ValueError(f"there is no module {name} in {ROOT}; check the line that lists it")
    while waiting:
        name = waiting.pop()
        if name not in found and name not in _NO_EFFECT and source_file(name):
            found.add(name)
            waiting += _parsed(name)[1]
    return found


@cache
def source_file(module: str) -> Path | None:
    # Installed from a wheel, the suite lies inside `dtp` and not beside it.
    base = Path(dtp.__file__).parents[1] if module.split(".")[0] == "dtp" else ROOT
    path = base.joinpath(*module.split("."))
    for candidate in path.with_suffix(".py"), path / "__init__.py":
        # By listing, since on macOS dtp/DeepTopPush.py would seem to exist.
        if candidate.is_file() and candidate in candidate.parent.iterdir():
            return candidate
    return None


@cache
def _parsed(module: str) -> tuple[str, list[str]]:
    """A module's own hash, and the names that may be modules that it imports."""
    path = source_file(module)
    assert path is not None
    tree = ast.parse(path.read_bytes(), str(path))
    is_package = path.name == "__init__.py"
    names = list(_imported(tree, module if is_package else module.rpartition(".")[0]))
    if is_package:  # it may load its modules lazily
        names += [f"{module}.{sibling.stem}" for sibling in path.parent.glob("[!_]*.py")]
    lazy = [dtp._HOMES.get(name.removeprefix("dtp."), "") for name in names]
    return digest([_plain(tree), *_c_beside(path)]), names + list(filter(None, lazy))


def _c_beside(path: Path) -> list[list[str]]:
    """The words of the C files in a module's folder, without their comments."""
    texts = (file.read_text(encoding="utf-8") for file in sorted(path.parent.glob("*.[ch]")))
    return [re.sub(r"/\*.*?\*/", " ", text, flags=re.DOTALL).split() for text in texts]


def _imported(tree: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = [package.rsplit(".", node.level - 1)[0]] if node.level else []
            module = ".".join(filter(None, [*parents, node.module]))
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "dtp":
            yield f"dtp.{node.attr}"


def _plain(node: Any) -> Any:
    """The tree without docstrings, and without the empty fields in which Pythons differ."""
    if isinstance(node, list):
        return [_plain(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.AST):
        fields = {name: _plain(value) for name, value in ast.iter_fields(node) if value is not None}
        return [type(node).__name__, {name: value for name, value in fields.items() if value != []}]
    return repr(node)


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
