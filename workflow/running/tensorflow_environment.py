"""Find a TensorFlow for TFCO's jobs."""

import os
import subprocess
import sys
from importlib.util import find_spec

from envs.environment import SetupError, ensure, has_nvidia_driver, tensorflow_problem
from workflow.receipts import Job
from workflow.running.gpus import wants_gpu
from workflow.running.progress import say

_TRY_GPU = """
import tensorflow as tf
tf.config.experimental.set_memory_growth(tf.config.list_physical_devices("GPU")[0], True)
tf.nn.conv2d(tf.ones((1, 4, 4, 1)), tf.ones((3, 3, 1, 1)), 1, "SAME").numpy()
"""


class SkipError(Exception):
    """The job cannot run here, through no fault."""


def find_tensorflow(job: Job) -> None:
    """Move to the environment with TensorFlow's GPU build if that works, or else stay or skip."""
    if wants_gpu(job) and has_nvidia_driver():
        try:
            python = str(ensure("tensorflow-gpu"))
            if python != sys.executable:
                subprocess.run([python, "-c", _TRY_GPU], capture_output=True, check=True)
                os.execv(python, [python, "-P", "-m", "workflow.job", *sys.argv[1:]])
        except (SetupError, subprocess.CalledProcessError) as error:
            say(job.settings, f"TensorFlow's GPU build does not work, so using the CPU: {error}")
    problem = tensorflow_problem() if "tensorflow-gpu" not in sys.prefix else None
    if problem or not (
        find_spec("tensorflow") and find_spec("tensorflow_constrained_optimization")
    ):
        reason = problem or "it, or tensorflow-constrained-optimization, is not installed."
        raise SkipError(f"TFCO needs TensorFlow, which cannot be had here: {reason}")
