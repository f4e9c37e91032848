"""A record's name holds what the code does, and nothing that it only says."""

import ast

import pytest

from workflow.syntax import as_data, behaviour, imported


def hashed(source):
    tree = behaviour(ast.parse(source))
    return as_data(tree), set(imported(tree, "baselines"))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("raise ValueError('a')", "raise ValueError(f'b, {c}' + d)"),
        ("assert x, 'a'", "assert x"),
        ("def f(): m = 'a'; warnings.warn(m)", "def f(): m = f'b'; warnings.warn(m)"),
        ("def f(x): y = x", "from dtp.layers import L\ndef f(x: L) -> L: y: L = x"),
        ("class A: x: int = 1", "class A: x: float = 1"),
        ("x = 1", "from typing import TYPE_CHECKING\nif TYPE_CHECKING: import torch\nx = 1"),
    ],
)
def test_what_is_only_said_does_not_count(one, other):
    assert hashed(one) == hashed(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("raise ValueError('a')", "raise KeyError('a')"),
        ("def f(): m = x(); print(m)", "def f(): m = y(); print(m)"),
        ("def f(): m = 'a'; print(m); g(m)", "def f(): m = 'b'; print(m); g(m)"),
        ("print(step())", "print(other())"),
        ("class A: x: int = 1", "class A: x = 1"),  # in a dataclass, only the first is a field
        ("from baselines.a import make_loss", "from baselines.b import make_loss"),
    ],
)
def test_what_is_done_counts(one, other):
    assert hashed(one) != hashed(other)
