"""Hashes that name jobs and records.

Code is hashed by what it does (see workflow/syntax.py), with all our modules that it imports.
"""

import ast
import hashlib
import json
import re
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from typing import Any, NoReturn

import dtp
from dtp.trainer.network_file import file_and_name
from workflow.methods import METHODS
from workflow.syntax import as_data, behaviour, imported

ROOT = Path(__file__).resolve().parents[1]

_PROBING = ("tracking", "trained_tracking", "rate_tracking", "bias")
#: What measures each kind of record.
MEASURERS = {
    "run": "workflow.measure.run",
    **dict.fromkeys(("timing", "batch_timing"), "workflow.measure.timing"),
    **dict.fromkeys(_PROBING, "workflow.measure.tracking"),
    "search": "workflow.measure.search",
    "trial": "workflow.measure.validation",
}

# The lists of methods, datasets and names, and modules that only store, check, print or describe.
_NO_EFFECT = {
    *("data", "dtp", "figures", "workflow.methods"),
    *("dtp.records.files", "dtp.records.records", "dtp.trainer.checkpoints", "dtp.trainer.setting"),
    *("data.files.download", "data.files.progress", "data.files.supplied", "envs.environment"),
    *(
        "dtp.trainer.progress",
        "workflow.running.devices",
        "workflow.running.machine",
        "workflow.identity",
    ),
    "workflow.running.recording",
}


class StaleCodeError(Exception):
    pass


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def measuring_code(kind: str, method: str, data_kind: str) -> str:
    """The hash of the code that a job on this method runs."""
    return code_hash(MEASURERS[kind], METHODS[method].module, f"workflow.measure.{data_kind}")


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


def expect_code(planned: str, found: str) -> None:
    if planned != found:
        raise StaleCodeError("The code changed after the jobs were planned.")


def network_settings(reference: str | None) -> dict[str, str]:
    """What a user's own network adds to a run's settings, and so to its name."""
    if reference is None:
        return {}
    tree = behaviour(ast.parse(_content(file_and_name(reference)[0])))
    return {"network": reference, "network_code": digest(as_data(tree))}


def network_source(settings: Mapping[str, Any]) -> bytes:
    expect_code(settings["network_code"], network_settings(settings["network"])["network_code"])
    return _content(file_and_name(settings["network"])[0])


def import_as_hashed() -> None:
    """From now on, import our modules from the bytes that are hashed, whatever is edited later."""
    sys.meta_path.insert(0, _HashedSource)


class _HashedSource(SourceFileLoader):
    @classmethod
    def find_spec(cls, module: str, *_: Any) -> ModuleSpec | None:
        if (path := source_file(module)) is None:
            return None
        return spec_from_file_location(module, path, loader=cls(module, str(path)))

    def get_data(self, path: str) -> bytes:
        return _content(Path(path))

    def path_stats(self, path: str) -> NoReturn:
        raise OSError  # so that no cached bytecode is taken in its place


@cache
def _content(path: Path) -> bytes:
    return path.read_bytes()


@cache
def _parsed(module: str) -> tuple[str, list[str]]:
    """A module's own hash, and the names that may be modules that it imports."""
    path = source_file(module)
    assert path is not None
    tree = behaviour(ast.parse(_content(path), str(path)))
    is_package = path.name == "__init__.py"
    names = list(imported(tree, module if is_package else module.rpartition(".")[0]))
    if is_package and b"def __getattr__" in _content(path):  # it loads its modules lazily
        names += [f"{module}.{sibling.stem}" for sibling in path.parent.glob("[!_]*.py")]
    lazy = [dtp._HOMES.get(name.removeprefix("dtp."), "") for name in names]
    sources = (_content(file).decode() for file in sorted(path.parent.glob("*.[ch]")))
    c_words = [re.sub(r"/\*.*?\*/", " ", text, flags=re.DOTALL).split() for text in sources]
    return digest([as_data(tree), *c_words]), names + list(filter(None, lazy))
