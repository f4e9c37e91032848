"""What a module does: its syntax tree without comments, docstrings, annotations and messages."""

import ast
from collections.abc import Iterator
from typing import Any

_SPEAKERS = {"print", "say", "warn", "_warn", "exit"}


def behaviour(tree: ast.Module) -> ast.Module:
    before = _names(tree)
    _Silencer(tree).visit(tree)
    only_said = before - _names(tree)  # their imports go too
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            node.names = [a for a in node.names if (a.asname or a.name) not in only_said]
    return tree


def imported(tree: ast.Module, package: str) -> Iterator[str]:
    """Every dotted name that may be a module that it imports."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.names:
            parents = [package.rsplit(".", node.level - 1)[0]] if node.level else []
            module = ".".join(filter(None, [*parents, node.module]))
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "dtp":
            yield f"dtp.{node.attr}"


def as_data(node: Any) -> Any:
    """Without empty fields, in which Pythons differ, or imports that have lost all names."""
    if isinstance(node, list):
        return [as_data(item) for item in node if getattr(item, "names", None) != []]
    if isinstance(node, ast.AST):
        fields = {k: as_data(value) for k, value in ast.iter_fields(node) if value is not None}
        return [type(node).__name__, {k: value for k, value in fields.items() if value != []}]
    return repr(node)


def _names(tree: ast.Module) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _is_text(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_text(node.left)
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)


def _messages(node: ast.AST) -> list[ast.expr] | None:
    """The arguments of an error that is raised, or of a call that only speaks."""
    match node:
        case ast.Raise(ast.Call(args=arguments)):
            return arguments
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), arguments) if name in _SPEAKERS:
            return arguments
    return None


class _Silencer(ast.NodeTransformer):
    def __init__(self, tree: ast.Module) -> None:
        nodes = list(ast.walk(tree))
        read = {n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
        spoken = {argument for node in nodes for argument in _messages(node) or ()}
        #: The variables that are read only to be said.
        self._said = {n.id for n in read & spoken} - {n.id for n in read - spoken}
        self._in_function = False

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Expr(ast.Constant()) | ast.If(ast.Name("TYPE_CHECKING"), orelse=[]):
                return None
            case ast.Assign([ast.Name(name)], value) if (
                name in self._said and self._in_function and _is_text(value)
            ):
                return None
            case ast.AnnAssign(target, _, ast.expr() as value) if self._in_function:
                node = ast.Assign([target], value)
        if arguments := _messages(node):
            arguments[:] = [argument for argument in arguments if not _is_text(argument)]
        for field in {"annotation", "returns", "msg"} & set(node._fields):
            setattr(node, field, None)
        outer = self._in_function  # in a class, an annotation makes a field
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            self._in_function = isinstance(node, ast.FunctionDef)
        self.generic_visit(node)
        self._in_function = outer
        return node
