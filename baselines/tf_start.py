"""Import TensorFlow, and set it up for one job."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module


def start_tensorflow(threads: int, may_use_gpu: bool, tf32: bool) -> str | None:
    """Gives the name of the GPU that it will use, if any."""
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # off by default on AMD, yet faster there
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    with suppress(ImportError):  # torch's CUDA build loads triton, which after TensorFlow crashes
        import_module("triton")
    with _without_stderr():  # its greetings ignore that level; an import error is still raised
        import tensorflow as tf

    gpus = tf.config.list_physical_devices("GPU")[:1] if may_use_gpu else []
    tf.config.experimental.enable_tensor_float_32_execution(tf32)
    with suppress(RuntimeError):  # these can be set only once in a process
        tf.config.threading.set_intra_op_parallelism_threads(threads)
        tf.config.threading.set_inter_op_parallelism_threads(1)
        tf.config.set_visible_devices(gpus, "GPU")
        for gpu in gpus:
            tf.config.experimental.set_memory_growth(gpu, True)
    return str(tf.config.experimental.get_device_details(gpus[0])["device_name"]) if gpus else None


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
