"""Try a framework on a device, and print what was found as JSON.

usage: python gpu_check.py torch|tensorflow cuda|cpu

It runs by its path in the jobs' Python, so it imports nothing of the project.
"""

import json
import sys
import timeit
from collections.abc import Callable

# The colour network's second convolution on a batch of 32, which is most of the paper's work.
BATCH, SIDE, INPUTS, OUTPUTS, KERNEL = 32, 16, 64, 128, 3
OPERATIONS = 3 * 2 * BATCH * SIDE**2 * INPUTS * OUTPUTS * KERNEL**2  # forward, and two gradients

Work = Callable[[int], object]  # takes so many passes, and waits for them


def in_torch(device: str) -> tuple[str, Work]:
    import torch

    name = torch.cuda.get_device_name() if device == "cuda" else "CPU"
    torch.backends.cudnn.conv.fp32_precision = "ieee"  # type: ignore[attr-defined]
    images = torch.ones(BATCH, INPUTS, SIDE, SIDE, device=device, requires_grad=True)
    layer = torch.nn.Conv2d(INPUTS, OUTPUTS, KERNEL, padding="same", device=device)

    def work(passes: int) -> float:
        for _ in range(passes):
            layer(images).sum().backward()
        return (layer.weight.flatten(1) @ layer.weight.flatten(1).T).sum().item()

    return name, work


def in_tensorflow(device: str) -> tuple[str, Work]:
    import tensorflow as tf

    name = "CPU"
    if device == "cuda":
        if not (gpus := tf.config.list_physical_devices("GPU")):
            raise RuntimeError(f"TensorFlow {tf.__version__} finds no GPU")
        for gpu in gpus:
            tf.config.experimental.set_memory_growth(gpu, True)
        name = tf.config.experimental.get_device_details(gpus[0])["device_name"]
    tf.config.experimental.enable_tensor_float_32_execution(False)

    def gradients(images: tf.Tensor, kernel: tf.Tensor) -> object:
        return tf.gradients(tf.nn.conv2d(images, kernel, 1, "SAME"), [images, kernel])

    step = tf.function(gradients, autograph=False)
    given = tf.ones((BATCH, SIDE, SIDE, INPUTS)), tf.ones((KERNEL, KERNEL, INPUTS, OUTPUTS))

    def work(passes: int) -> object:
        for _ in range(passes):
            last = tf.reshape(step(*given)[1], (-1, OUTPUTS))
        return tf.matmul(last, last, transpose_a=True).numpy()

    return name, work


def main(framework: str, device: str) -> None:
    try:
        name, work = {"torch": in_torch, "tensorflow": in_tensorflow}[framework](device)
        passes = 30 if device == "cuda" else 1
        seconds = min(timeit.repeat(lambda: work(passes), number=1, repeat=4)) / passes
        print(json.dumps({"name": name, "gflops": OPERATIONS / seconds / 1e9}))
    except Exception as error:  # each layer down to the driver has its own
        print(json.dumps({"problem": (str(error).strip() or repr(error)).splitlines()[0]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
