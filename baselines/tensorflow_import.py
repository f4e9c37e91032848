"""Import TensorFlow quietly, on one thread of the CPU, beside a torch that may own the GPU."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any


def import_tensorflow() -> Any:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    with suppress(ImportError):  # torch's CUDA build loads triton, which after TensorFlow crashes
        import_module("triton")
    with without_stderr():  # its greetings ignore that level; an import error is still raised
        import tensorflow as tf

        with suppress(RuntimeError):  # these can be set only once in a process
            tf.config.set_visible_devices([], "GPU")
            tf.config.threading.set_intra_op_parallelism_threads(1)
            tf.config.threading.set_inter_op_parallelism_threads(1)
    return tf


@contextmanager
def without_stderr() -> Iterator[None]:
    stderr, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
        os.close(nowhere)
