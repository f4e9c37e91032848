import pytest
from checkouts import Checkout


@pytest.fixture
def checkout(tmp_path):
    """With a space and a quote in its path, and the quick method `bright`."""
    copy = Checkout(tmp_path / "user's copy")
    copy.add_method("bright")
    return copy
