import pytest
from checkouts import Checkout, Project

from workflow.methods import METHODS
from workflow.settings import SETTINGS


@pytest.fixture
def checkout(tmp_path):
    """With a space and a quote in its path, and the quick method `bright`."""
    copy = Checkout(tmp_path / "user's copy")
    copy.add_method("bright")
    return copy


@pytest.fixture
def project(tmp_path, monkeypatch):
    """With the quick method `bright`."""
    listed = [(each, dict(each)) for each in (METHODS, SETTINGS)]
    project = Project(tmp_path / "project", monkeypatch)
    project.add_method("bright")
    yield project
    project.forget_code()
    monkeypatch.undo()
    for now, before in listed:  # a user's methods and their settings join these
        for name in now.keys() - before.keys():
            del now[name]
