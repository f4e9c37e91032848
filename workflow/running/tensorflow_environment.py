"""Find a TensorFlow for TFCO's jobs."""

import os
import sys
from importlib.util import find_spec

from dtp.trainer.progress import say
from envs.environment import has_nvidia_driver, python_path
from workflow.receipts import Job
from workflow.running.devices import REMEDIES, cuda_libraries, gpu_probe
from workflow.running.gpus import has_gpu
from workflow.running.machine import SkipError


def find_tensorflow(job: Job) -> None:
    """Move to the environment with TensorFlow's GPU build if that works, or else stay or skip."""
    if has_gpu(job):
        if "DTP_HAS_CUDA_LIBRARIES" not in os.environ:  # their path is read only at a start
            python = python_path()
            variables = {**os.environ, **cuda_libraries(python), "DTP_HAS_CUDA_LIBRARIES": "1"}
            os.execve(python, [str(python), *sys.orig_argv[1:]], variables)
        return
    if job.place["device"] != "cpu" and has_nvidia_driver():
        cause = gpu_probe("tensorflow", sys.executable).problem
        say(job.settings, f"TFCO uses the CPU: {cause}\n{REMEDIES['tensorflow']}")
    if not (find_spec("tensorflow") and find_spec("tensorflow_constrained_optimization")):
        reason = "it, or tensorflow-constrained-optimization, is not installed."
        raise SkipError(f"TFCO needs TensorFlow, which cannot be had here: {reason}")
