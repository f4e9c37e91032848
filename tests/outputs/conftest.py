import pytest
from outputs.invented import Lab


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
