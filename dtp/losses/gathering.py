"""A batch that lies in shards over the processes of torch.distributed."""

from dataclasses import dataclass
from typing import Self

import torch
import torch.distributed as dist
from torch import Tensor
from torch.nn.functional import pad


def process_count() -> int:
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1


def process_rank() -> int:
    return dist.get_rank() if process_count() > 1 else 0


@dataclass(frozen=True)
class ShardSizes:
    """How many samples each process holds. The joined batch has them in the order of the ranks."""

    sizes: list[int]
    device: torch.device  # the one through which the processes talk

    @classmethod
    def of(cls, own: Tensor) -> Self:
        """Ask each process for the length of its shard."""
        ones = cls([1] * process_count(), own.device)
        return cls(ones.join(torch.tensor([len(own)], device=own.device)).tolist(), own.device)

    def join(self, own: Tensor, gradient_scale: int = 1) -> Tensor:
        """The vector of all the shards. Its gradient reaches this process's shard alone."""
        before = sum(self.sizes[: process_rank()])
        spread = pad(own.to(self.device), (before, sum(self.sizes) - before - len(own)))
        joined = spread.detach().clone()
        dist.all_reduce(joined)
        return joined + gradient_scale * (spread - spread.detach())

    def sample(self, own: Tensor, position: int) -> Tensor:
        """The joined batch's sample at `position`, as a batch of one, sent by its process."""
        owner = 0
        while position >= self.sizes[owner]:
            position, owner = position - self.sizes[owner], owner + 1
        position = position if owner == process_rank() else 0
        chosen = own[position : position + 1].to(self.device).flatten().clone()
        dist.broadcast(chosen.view(torch.uint8), owner)  # as bytes, which every backend can send
        return chosen.view(1, *own.shape[1:])
