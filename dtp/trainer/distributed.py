"""One run over several processes.

Every process draws the same batch, scores its share, and computes the same loss from all the
scores. So the threshold and the delayed sample are global, and the gradients only need summing.
"""

from collections.abc import Sequence

import torch
import torch.distributed as dist
from torch import Tensor

from dtp.losses.gathering import ShardSizes, process_count, process_rank
from dtp.trainer.score_wrappers import Score


def sharded(score: Score) -> Score:
    def sharded_score(rows: Tensor) -> Tensor:
        shares = rows.tensor_split(process_count())
        share = shares[process_rank()]
        # A process without a share scores one row and drops it, so that it has a graph too.
        own = score(share) if len(share) else score(rows[:1])[:0]
        return ShardSizes([len(each) for each in shares], own.device).join(own)

    return sharded_score


def summed(tensors: Sequence[Tensor]) -> list[Tensor]:
    """Each tensor's sum over the processes, in one message."""
    if process_count() == 1:
        return list(tensors)
    message = torch.cat([tensor.reshape(-1) for tensor in tensors])
    dist.all_reduce(message)
    sums = message.split([tensor.numel() for tensor in tensors])
    return [total.view(tensor.shape) for total, tensor in zip(sums, tensors, strict=True)]


def sum_gradients(parameters: Sequence[Tensor]) -> None:
    """A parameter that no process used keeps no gradient, as in one process."""
    gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
    used = gradients[0].new_tensor([p.grad is not None for p in parameters])
    *sums, users = summed([*gradients, used])
    for parameter, gradient, total, count in zip(
        parameters, gradients, sums, users.tolist(), strict=True
    ):
        parameter.grad = gradient.copy_(total) if count else None
