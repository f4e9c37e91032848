import os
import shlex
import shutil

import pytest
import torch

from dtp.trainer.fused.block import fused_block
from workflow.running.machine import SkipError


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """A machine with a GPU often has torch and little else."""
    try:
        return (yield)
    except (ModuleNotFoundError, SkipError) as error:
        if any(name in str(error) for name in ("'highspy'", "'ap_perf'", "'tensorflow'")):
            pytest.skip(str(error))
        raise


@pytest.fixture
def always_traced(monkeypatch):
    monkeypatch.setattr("dtp.trainer.learner.STEPS_WORTH_A_TRACE", 0)


@pytest.fixture
def uncompiled(monkeypatch):
    """As with many threads or on a GPU: convolutions are torch's own operations."""
    monkeypatch.setattr("dtp.trainer.fused.block.MOST_THREADS", -1)


@pytest.fixture
def compiled():
    """Without a compiler, a test of the compiled convolution would pass on another path."""
    if not shutil.which(shlex.split(os.environ.get("CC", "cc"))[0]):
        pytest.skip("needs a C compiler")
    assert fused_block((10, 10, 2), 3, 3, 0, torch.float64)


@pytest.fixture(params=["compiled", "uncompiled"])
def each_convolution(request):
    request.getfixturevalue(request.param)
