import os

import pytest

# Two test workers share the machine, and repeatability is promised for a fixed number of threads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture(scope="session", autouse=True)
def compile_once(tmp_path_factory):
    os.environ["DTP_COMPILED"] = str(tmp_path_factory.mktemp("compiled"))
