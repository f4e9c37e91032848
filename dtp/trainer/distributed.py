"""One run over several processes.

Every process draws the same batch, scores its share, and computes the same loss from all the
scores. So the threshold and the delayed sample are global, and the gradients only need summing.
"""

from collections.abc import Sequence

import torch
import torch.distributed as dist
from torch import Tensor

from dtp.trainer.score_wrappers import Score


def process_count() -> int:
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1


def process_rank() -> int:
    return dist.get_rank() if process_count() > 1 else 0


def sharded(score: Score) -> Score:
    def sharded_score(rows: Tensor) -> Tensor:
        rank = dist.get_rank()
        shares = rows.tensor_split(dist.get_world_size())
        # A process without a share scores one row and drops it, so that it has a graph too.
        own = score(shares[rank]) if len(shares[rank]) else score(rows[:1])[:0]
        before = sum(len(share) for share in shares[:rank])
        spread = torch.nn.functional.pad(own, (before, len(rows) - before - len(own)))
        gathered = spread.detach().clone()
        dist.all_reduce(gathered)
        return gathered + (spread - spread.detach())

    return sharded_score


def sum_gradients(parameters: Sequence[Tensor]) -> None:
    """One message for all. A parameter that no process used keeps no gradient, as in one."""
    gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
    used = gradients[0].new_tensor([p.grad is not None for p in parameters])
    message = torch.cat([*(gradient.reshape(-1) for gradient in gradients), used])
    dist.all_reduce(message)
    *sums, users = message.split([*(p.numel() for p in parameters), len(parameters)])
    for parameter, gradient, total, count in zip(
        parameters, gradients, sums, users.tolist(), strict=True
    ):
        parameter.grad = gradient.copy_(total.view(gradient.shape)) if count else None
