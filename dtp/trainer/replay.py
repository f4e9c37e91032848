"""Replay a training step without its Python: at batch 32, much of a step is overhead.

A GPU replays a CUDA graph. A CPU replays a trace of the step's operations.
"""

import gc
import warnings
from collections.abc import Callable

import torch
from torch import Tensor

Step = Callable[[Tensor], Tensor]

TRIAL_STEPS = 3
# Kernels may sum in any order, so the two updates only have to agree to a hundredth.
TOLERANCE = 1e-2
# A loss of differences of scores gives the last biases no gradient, so their update is only noise.
# Each tensor may therefore also differ by this share of all the updates together.
NOISE = 2e-4


class Replayed:
    """A step that is replayed once the replay has matched it, and is eager if it has not.

    The first steps are eager: they create the optimiser's and the loss's state. The trial then
    takes their batches again both ways, and puts every tensor back, so it never changes the run.
    """

    def __init__(
        self,
        step: Step,
        tensors: Callable[[], list[Tensor]],
        capture: Callable[[Step, Tensor], Step],
    ) -> None:
        self._eager, self._tensors, self._capture = step, tensors, capture
        self._step = step
        self._first_batches: list[Tensor] = []

    @property
    def active(self) -> bool:
        return self._step is not self._eager

    def __call__(self, rows: Tensor) -> Tensor:
        value = self._step(rows)
        if len(self._first_batches) < TRIAL_STEPS:
            self._first_batches.append(rows.clone())
            if len(self._first_batches) == TRIAL_STEPS:
                self._try_replay()
        return value

    def _try_replay(self) -> None:
        start = [tensor.clone() for tensor in self._tensors()]
        try:
            replay = self._capture(self._eager, self._first_batches[0])
            replayed, eager = self._changes(replay, start), self._changes(self._eager, start)
            if not updates_agree(replayed, eager, start):
                raise RuntimeError("its updates differ from the eager ones")
            self._step = replay
        except (RuntimeError, AttributeError) as error:
            message = f"the step is not replayed, and training goes on eagerly: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        finally:
            self._reset(start)

    def _changes(self, step: Step, start: list[Tensor]) -> list[Tensor]:
        self._reset(start)
        for rows in self._first_batches:
            step(rows)
        pairs = zip(self._tensors(), start, strict=True)
        return [now.double() - then.double() for now, then in pairs]

    def _reset(self, start: list[Tensor]) -> None:
        for tensor, saved in zip(self._tensors(), start, strict=True):
            tensor.copy_(saved)


def updates_agree(ours: list[Tensor], expected: list[Tensor], start: list[Tensor]) -> bool:
    """Whether two lists of changes to the tensors `start` differ by no more than rounding."""
    sizes = [
        c.norm().item() for c, was in zip(expected, start, strict=True) if was.is_floating_point()
    ]
    noise = NOISE * torch.tensor(sizes).norm().item()
    for change, wanted, was in zip(ours, expected, start, strict=True):
        allowed = TOLERANCE * wanted.norm() + 1e-6 * was.double().norm() + noise
        if not (change - wanted).norm() <= (allowed if was.is_floating_point() else 0):
            return False
    return True


def trace(step: Step, example: Tensor) -> Step:
    """Like a CUDA graph, it repeats operations on fixed memory, and none of the step's Python."""
    from torch.fx.experimental.proxy_tensor import make_fx  # here, since it takes a second

    def once(rows: Tensor) -> Tensor:  # `make_fx` would count a method's `self` as an argument
        return step(rows)

    traced = make_fx(once)(example)
    for node in traced.graph.find_nodes(op="call_function", target=torch.ops.aten.detach.default):
        node.replace_all_uses_with(node.args[0])  # a replay has no autograd to detach from
        traced.graph.erase_node(node)
    traced.recompile()
    return torch.no_grad()(traced.forward)


def cuda_graph(step: Step, example: Tensor) -> Step:
    # A graph that is freed takes its stream's cuBLAS workspace with it. So each has a stream of
    # its own, and earlier ones go now and not during the capture.
    gc.collect()
    rows, stream = example.clone(), torch.cuda.Stream(example.device)
    graph = torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    try:
        with torch.cuda.stream(stream):  # it restores the stream, which a failed capture does not
            for _ in range(TRIAL_STEPS):  # libraries set up on first use, which a capture forbids
                step(rows)
            with torch.cuda.graph(graph, stream=stream):
                value = step(rows)
    finally:
        torch.cuda.current_stream().wait_stream(stream)

    def replay(batch: Tensor) -> Tensor:
        rows.copy_(batch)
        graph.replay()
        return value

    return replay
