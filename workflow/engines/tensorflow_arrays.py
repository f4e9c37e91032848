"""A TensorFlow method on images or vectors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

from data.prepared import Prepared
from dtp.sampling import Rows
from envs.environment import has_nvidia_driver
from workflow.engines.learners import JobSettings, method_module
from workflow.running.machine import Machine, describe


class EngineLearner:
    def __init__(
        self, settings: JobSettings, data: Prepared, machine: Machine, rows: Rows | None
    ) -> None:
        self._hardware = configure(machine, settings.get("precision", "float32"))
        self._data, self._rows, method = data, rows, method_module(settings)
        own = method.make_learner(data.facts["network"], data.array("train", "inputs"), settings)
        self._own, self.state, self.restore, self.weights = own, own.state, own.restore, own.weights

    def run(self, batches: Rows, done: int, total: int) -> Any:
        return self._own.run(batches if self._rows is None else self._rows[batches], done, total)

    def score_split(self, split: str) -> Any:
        return self._own.scores(self._data.array(split, "inputs"))

    def notes(self, final: bool = False) -> Any:
        labels = self._data.array("train", "labels")
        return self._own.summary(labels) if final else self._own.notes()

    def hardware(self) -> dict[str, object]:
        return {**self._hardware, "convolution": self._own.network.convolution_path()}

    def network(self) -> dict[str, Any]:
        shape = self._data.array("train", "inputs").shape[1:]
        return {"layers": self._data.facts["network"], "input_shape": shape}


def configure(machine: Machine, precision: str) -> dict[str, object]:
    """Import and configure TensorFlow, and describe the hardware that it will use."""
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # off by default on AMD, yet faster there
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    with suppress(ImportError):  # torch's CUDA build loads triton, which after TensorFlow crashes
        import_module("triton")
    with _without_stderr():  # its greetings ignore that level; an import error is still raised
        import tensorflow as tf

    gpus = [] if machine.device == "cpu" else tf.config.list_physical_devices("GPU")[:1]
    tf.config.experimental.enable_tensor_float_32_execution(precision == "tf32")
    with suppress(RuntimeError):  # these can be set only once in a process
        tf.config.threading.set_intra_op_parallelism_threads(machine.threads)
        tf.config.threading.set_inter_op_parallelism_threads(1)
        tf.config.set_visible_devices(gpus, "GPU")
        for gpu in gpus:
            tf.config.experimental.set_memory_growth(gpu, True)
    if gpus:
        return describe(machine, tf.config.experimental.get_device_details(gpus[0])["device_name"])
    if machine.device != "cpu" and has_nvidia_driver():
        return describe(machine, note="TensorFlow's GPU build does not work here: ran on the CPU")
    return describe(machine)


@contextmanager
def _without_stderr() -> Iterator[None]:
    stderr, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
        os.close(nowhere)
