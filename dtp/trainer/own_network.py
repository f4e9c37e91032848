"""A user's own torch network, named as FILE.py:NAME: a function from a sample's shape to it."""

import copy
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dtp.base_loss import as_vector
from dtp.records.records import Arrays
from dtp.trainer.network_file import file_and_name

Build = Callable[[tuple[int, ...]], nn.Module]

PROBE_SAMPLES = 4


class OwnNetwork(nn.Module):
    """Takes samples as they are stored, with an image's channels last, and gives a vector."""

    #: Its `forward` may draw random numbers in ways that no look at its layers shows.
    may_be_random = True

    def __init__(self, reference: str, stored_shape: Sequence[int], source: bytes | None = None):
        super().__init__()
        shape = tuple(stored_shape)
        self._reference = reference
        self._shape = (shape[2], *shape[:2]) if len(shape) == 3 else shape
        self.network = built(imported(reference, source), self._shape)

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim == 4:
            x = x.permute(0, 3, 1, 2).clone(memory_format=torch.contiguous_format)
        return as_vector(self.network(x.float()), "the network's scores")

    def description(self, weights: Arrays) -> dict[str, Any]:
        """What `dtp.load_network` needs, to build it again and to know that it is the same."""
        scores = probe(loaded(copy.deepcopy(self.network).cpu(), weights), self._shape)
        found = {"function": self._reference, "sample_shape": self._shape}
        return found | {"probe": scores if np.isfinite(scores).all() else None}


def imported(reference: str, source: bytes | None = None) -> Build:
    """Run the file, or `source` in its place, and give the function that `reference` names."""
    file, name = file_and_name(reference)
    module = sys.modules["_dtp_own_network"] = ModuleType("_dtp_own_network")
    module.__file__ = str(file)
    if (folder := str(file.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # for the modules beside it; last, so that they shadow nothing
    exec(compile(file.read_bytes() if source is None else source, file, "exec"), vars(module))
    build: Build | None = getattr(module, name, None)
    if not callable(build):
        raise ValueError(f"{file} has no function {name}; name the one that builds the network")
    return build


def built(build: Build, shape: Sequence[int]) -> nn.Module:
    """The network for samples of this shape, once it has shown that it gives each one score."""
    network = build(tuple(shape))
    if not isinstance(network, nn.Module):
        raise ValueError(f"the network's function must return an nn.Module, not {network!r}")
    probe(network, shape)  # which also gives lazy layers their weights
    if not any(parameter.requires_grad for parameter in network.parameters()):
        raise ValueError("the network has no parameter to train")
    return network


def loaded(network: nn.Module, weights: Arrays) -> nn.Module:
    """The module with these weights, which may be those of an `OwnNetwork` around it."""
    own = {name.removeprefix("network."): torch.tensor(array) for name, array in weights.items()}
    network.load_state_dict(own)
    return network


@torch.no_grad()
def probe(network: nn.Module, shape: Sequence[int]) -> list[float]:
    """Its scores of a few fixed inputs, which tell it from another with weights of that shape."""
    inputs = np.random.default_rng(0).random((PROBE_SAMPLES, *shape), np.float32)
    scores = network.eval()(torch.from_numpy(inputs))
    found = tuple(scores.shape) if isinstance(scores, Tensor) else type(scores).__name__
    if found not in ((PROBE_SAMPLES,), (PROBE_SAMPLES, 1)):
        raise ValueError(
            "the network must give one score a sample, as a tensor of shape (n,) or (n, 1), but "
            f"for {PROBE_SAMPLES} samples it gave {found}; end it with nn.Linear(..., 1)"
        )
    return [float(score) for score in scores.flatten()]
