"""Hashes that name jobs and records.

Code is hashed by what it does (see workflow/syntax.py), with all our modules that it imports.
"""

import ast
import hashlib
import json
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from typing import Any, NoReturn

import dtp
from dtp.records.files import read_json, write_json
from dtp.trainer.network_file import file_and_name
from workflow import syntax
from workflow.methods import METHODS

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
    *("dtp.trainer.progress", "workflow.identity"),
    *("workflow.running.devices", "workflow.running.machine", "workflow.running.recording"),
}


class StaleCodeError(Exception):
    pass


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def record_key(
    kind: str, settings: Mapping[str, Any], data: Mapping[str, Any], code: str
) -> dict[str, Any]:
    """All that a record is named after. `data` is the metadata of the prepared dataset."""
    named = {"data_hash": data["hash"], "code_hash": code, "caveat": data["caveat"]}
    return {"kind": kind, "settings": dict(settings), **named}


def measuring_code(kind: str, method: str, data_kind: str) -> str:
    """The hash of the code that a job on this method runs."""
    listed, ours = METHODS[method], (MEASURERS[kind], f"workflow.measure.{data_kind}")
    if listed.is_own:
        return digest([code_hash(*ours), user_code_hash(file_and_name(listed.module)[0])])
    return code_hash(*ours, listed.module)


@cache
def code_hash(*modules: str) -> str:
    """Of these modules of ours, and of all ours that they import."""
    for name in modules:
        if source_file(name) is None:
            raise ValueError(f"there is no module {name} in {ROOT}; check the line that lists it")
    return digest(_hashes(modules))


@cache
def user_code_hash(file: Path) -> str:
    """Of a user's file, and of all that it imports from its folder or from this project."""
    own, imports = _parsed(file, "")
    return digest([own, _hashes(imports, file.parent)])


def _hashes(modules: Iterable[str], user_folder: Path | None = None) -> dict[str, str]:
    found: dict[str, str] = {}
    waiting, seen = list(modules), set(_NO_EFFECT)
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        parent, path = name.rpartition(".")[0], source_file(name)
        if not path and user_folder and (path := source_file(name, user_folder)) and parent:
            waiting.append(parent)  # a user's __init__.py may do more than ours
        if path:
            found[name], imports = _parsed(path, name if path.stem == "__init__" else parent)
            waiting += imports
    return found


@cache
def source_file(module: str, folder: Path | None = None) -> Path | None:
    # Installed from a wheel, the suite lies inside `dtp` and not beside it.
    ours = Path(dtp.__file__).parents[1] if module.split(".")[0] == "dtp" else ROOT
    path = (folder or ours).joinpath(*module.split("."))
    for candidate in path / "__init__.py", path.with_suffix(".py"):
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
    return {"network": reference, "network_code": user_code_hash(file_and_name(reference)[0])}


def network_source(settings: Mapping[str, Any]) -> bytes:
    expect_code(settings["network_code"], network_settings(settings["network"])["network_code"])
    return hashed_source(settings["network"])


def hashed_source(reference: str) -> bytes:
    """The bytes of a user's file as they were hashed, whatever is edited later."""
    return _content(file_and_name(reference)[0])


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
def _parsed(path: Path, package: str) -> tuple[str, list[str]]:
    """A file's own hash, and the names that may be modules that it imports."""
    own, names = _read_syntax(path, package)
    if path.stem == "__init__" and b"def __getattr__" in _content(path):  # it loads them lazily
        names += [f"{package}.{sibling.stem}" for sibling in path.parent.glob("[!_]*.py")]
    lazy = [dtp._HOMES.get(name.removeprefix("dtp."), "") for name in names]
    sources = (_content(file).decode() for file in sorted(path.parent.glob("*.[ch]")))
    c_words = [re.sub(r"/\*.*?\*/", " ", text, flags=re.DOTALL).split() for text in sources]
    return digest([own, *c_words]), list(filter(None, names + lazy))


def _read_syntax(path: Path, package: str) -> tuple[str, list[str]]:
    """Every job and every command would spend a second on this, so it is kept by the content."""
    content = _content(Path(syntax.__file__)) + package.encode() + b"\0" + _content(path)
    cached = Path(".snakemake", "code", hashlib.sha256(content).hexdigest())
    with suppress(OSError, ValueError):
        own, names = read_json(cached)
        return own, names
    tree = syntax.behaviour(ast.parse(_content(path), str(path)))
    found = digest(syntax.as_data(tree)), list(syntax.imported(tree, package))
    if Path(".snakemake").is_dir():
        write_json(cached, found)
    return found
