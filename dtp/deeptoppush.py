"""The paper's Algorithm 2."""

from torch import Tensor

from dtp.base_loss import Inputs, zero_unless_both_classes
from dtp.losses.at_top import TopPush
from dtp.losses.delayed import DelayedSample


class DeepTopPush(TopPush):
    """TopPush with one delayed value: the last step's threshold sample joins the next minibatch.

        inputs, labels = loss.enhance(inputs, labels)
        loss(model(inputs), labels).backward()

    Under `torch.no_grad()` or after `loss.eval()`, the delayed sample is neither used nor changed.
    """

    def __init__(
        self, *, surrogate: str = "quadratic", check_every: int = 100, gather: bool | None = None
    ) -> None:
        super().__init__(surrogate=surrogate, check_every=check_every, gather=gather)
        self.delayed = DelayedSample()

    def enhance(self, inputs: Inputs, labels: Tensor) -> tuple[Inputs, Tensor]:
        """Step 4: enhance the minibatch with the sample j*."""
        return self.delayed.append_to(inputs, labels) if self.is_learning() else (inputs, labels)

    def value(self, scores: Tensor, positive: Tensor) -> Tensor:
        # Step 6: the threshold is the maximum of the negatives' scores.
        j_star = self.rule(scores, positive)
        # Step 7: keep the sample that equals the threshold.
        learning = self.is_learning()
        counted = self.delayed.keep(j_star, positive, self._shards) if learning else positive
        # Step 8: the gradient comes from the positives, and from the threshold sample.
        return zero_unless_both_classes(self.objective_at(j_star, scores, counted), positive)

    def _joined(self, scores: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        return super()._joined(*self.delayed.in_last_process_only(scores, labels))
