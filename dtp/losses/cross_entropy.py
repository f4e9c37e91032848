"""The standard loss that the methods at the top are compared with."""

import math

from torch import Tensor
from torch.nn.functional import softplus

from dtp.base_loss import Loss, masked_mean


class BalancedCrossEntropy(Loss):
    """The mean cross-entropy of the positives plus that of the negatives, from logits.

    A `negative_weight` above 1 multiplies the second term, so a false alarm costs more than a miss.
    """

    replayable = masks_unlabelled = True

    def __init__(
        self, *, negative_weight: float = 1.0, check_every: int = 100, gather: bool = True
    ) -> None:
        super().__init__(check_every, gather)
        if not 0 < negative_weight < math.inf:
            raise ValueError(f"negative_weight must be a number above 0, but is {negative_weight}")
        self.negative_weight = negative_weight

    def value(self, scores: Tensor, positive: Tensor) -> Tensor:
        negative = self.negatives(positive)
        # A batch that lacks a class gives zero.
        misses = masked_mean(softplus(-scores), positive & negative.any())
        false_alarms = masked_mean(softplus(scores), negative & positive.any())
        return misses.add(false_alarms, alpha=self.negative_weight)
