import pytest


@pytest.fixture
def uncompiled(monkeypatch):
    """As with many threads or on a GPU: convolutions are the frameworks' own operations."""
    monkeypatch.setattr("dtp.fused.block.MOST_THREADS", -1)
