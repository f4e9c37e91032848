"""A user's own loss, named as FILE.py:NAME. Planning has no torch, so its file is read, not run."""

import ast
from typing import Any

from dtp.trainer.network_file import NETWORK_FILE, file_and_name
from dtp.trainer.setting import SettingsError
from workflow.methods import Method


def read_method(reference: str) -> Method:
    """Its constructor's defaults are its settings, and its attribute `grid` is its grid."""
    file, name = file_and_name(NETWORK_FILE.parse("methods", reference))
    classes = {n.name: n for n in ast.parse(file.read_bytes()).body if isinstance(n, ast.ClassDef)}
    if name not in classes:
        raise SettingsError(f"{file} defines no class {name}; name the class of your loss.")
    settings, grid = {}, {}
    for node in classes[name].body:
        match node:
            case ast.FunctionDef("__init__", given):
                missing = [None] * (len(given.args) - 1 - len(given.defaults))
                defaults = [*missing, *given.defaults, *given.kw_defaults]
                for each, default in zip(given.args[1:] + given.kwonlyargs, defaults, strict=True):
                    what = f"{reference}: give {each.arg} a plain default, such as 1.0 or 'hinge'."
                    settings[each.arg] = _literal(default, bool | int | float | str, what)
            case ast.Assign([ast.Name("grid")], value) | ast.AnnAssign(ast.Name("grid"), _, value):
                grid = _literal(value, dict, f"{reference}: write grid out, as in {{'a': [1, 2]}}.")
    return Method(name, reference, settings, loss=name, grid=grid, by_default=False)


def _literal(node: ast.expr | None, kind: Any, remedy: str) -> Any:
    try:
        value = node and ast.literal_eval(node)
    except ValueError:
        value = None
    if not isinstance(value, kind):
        raise SettingsError(remedy)
    return value
