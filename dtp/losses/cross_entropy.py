"""The standard loss that the methods at the top are compared with."""

from torch import Tensor
from torch.nn.functional import softplus

from dtp.base_loss import Loss, masked_mean, zero_unless_both_classes


class BalancedCrossEntropy(Loss):
    """The mean cross-entropy of the positives plus that of the negatives, from logits."""

    replayable = True

    def value(self, scores: Tensor, positive: Tensor) -> Tensor:
        total = masked_mean(softplus(-scores), positive) + masked_mean(softplus(scores), ~positive)
        return zero_unless_both_classes(total, positive)
