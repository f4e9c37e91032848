"""The paper's Algorithm 2."""

import torch
from torch import Tensor

from dtp.base_loss import Inputs
from dtp.losses.at_top import TopPush
from dtp.losses.delayed import DelayedSample


class DeepTopPush(TopPush):
    """TopPush with one delayed value: the last step's threshold sample joins the next minibatch.

        inputs, labels = loss.enhance(inputs, labels)
        loss(model(inputs), labels).backward()

    Under `torch.no_grad()` or after `loss.eval()`, the delayed sample is neither used nor changed.
    It is a row of the training data, so `state_dict` holds it only with `save_delayed`.
    """

    def __init__(
        self,
        *,
        surrogate: str = "quadratic",
        save_delayed: bool = False,
        check_every: int = 100,
        gather: bool = True,
    ) -> None:
        super().__init__(surrogate=surrogate, check_every=check_every, gather=gather)
        self.delayed = DelayedSample(save_delayed)

    def enhance(self, inputs: Inputs, labels: Tensor) -> tuple[Inputs, Tensor]:
        """Step 4: enhance the minibatch with the sample j*."""
        return self.delayed.append_to(inputs, labels) if self.is_learning() else (inputs, labels)

    def value(self, scores: Tensor, positive: Tensor) -> Tensor:
        # Step 6: the threshold is the maximum of the negatives' scores.
        negative = self.negatives(positive)
        candidates = torch.where(negative, scores.detach(), -torch.inf)
        j_star = candidates.argmax(0, keepdim=True)
        # Step 7: keep the sample that equals the threshold.
        if self.is_learning():
            positive = self.delayed.keep(candidates, positive, self._shards)
        # Step 8: the gradient comes from the positives, and from the threshold sample.
        value = self.objective_at(j_star, scores, positive, negative)
        if self.check_every:
            self.delayed.drop_after_overflow(value)
        return value

    def start(self) -> None:
        self.delayed.keep_in_buffers()

    def _joined(self, scores: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        return super()._joined(*self.delayed.in_last_process_only(scores, labels))
