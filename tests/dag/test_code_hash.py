"""A record's name holds what the code does, and nothing that it only says."""

import ast

import pytest

from workflow.identity import user_code_hash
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


def test_a_hash_is_kept_by_the_files_content_and_made_again_if_that_is_damaged(project):
    def of(source):
        file.write_text(source)
        return user_code_hash.__wrapped__(file)

    file = project.folder / "mine.py"
    expected = of("x = 1"), of("x = 2")
    (project.folder / ".snakemake").mkdir()
    for _ in "stored", "read":
        assert (of("x = 1"), of("x = 2")) == expected
    for kept in (stored := list(project.folder.glob(".snakemake/code/*"))):
        kept.write_text('["half')
    assert len(stored) == 2 and (of("x = 1"), of("x = 2")) == expected and len({*expected}) == 2
