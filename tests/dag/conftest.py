import pytest
from checkouts import Checkout, Project


@pytest.fixture
def checkout(tmp_path):
    """With a space and a quote in its path, and the quick method `bright`."""
    copy = Checkout(tmp_path / "user's copy")
    copy.add_method("bright")
    return copy


@pytest.fixture
def project(tmp_path, monkeypatch):
    """With the quick method `bright`."""
    project = Project(tmp_path / "project", monkeypatch)
    project.add_method("bright")
    yield project
    project.forget_code()
