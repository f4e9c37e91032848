"""ICO (Kumar, Narasimhan and Cotter, 2021): the threshold as an implicit function of the weights.

It minimises the smoothed share of positives below a threshold t, and moves t with the weights so
that the smoothed false positive rate stays as it is. Now and then it sets t to the true quantile.
"""

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, softplus

from dtp.base_loss import Inputs
from dtp.losses.thresholds import TopShare
from dtp.trainer.method import TrainingMethod

CORRECTION_STEPS = 1000
CORRECTION_ROWS = 5120  # ten of the authors' batches; ten of ours would hold two negatives of 1%


class ICO(TrainingMethod):
    threshold: Tensor
    steps: Tensor  # its own, which start after any warm-up

    def __init__(self, tau: float, sharpness: float) -> None:
        super().__init__()
        self.quantile, self.sharpness = TopShare("all", tau), sharpness

    def start(self) -> None:
        self.register_buffer("threshold", self.trainer.parameters[0].new_zeros(()))
        self.register_buffer("steps", torch.tensor(0))

    def enhance(self, inputs: Inputs, labels: Tensor) -> tuple[Inputs, Tensor]:
        if self.steps % CORRECTION_STEPS == 0:
            negatives = (~self.trainer.positive).nonzero()[:, 0].cpu().numpy()
            rows = self.trainer.random().permutation(negatives)[:CORRECTION_ROWS]
            scores = self.trainer.score(rows)
            self.threshold.copy_(scores[self.quantile(scores, scores > 0)][0])
        return inputs, labels

    def value(self, scores: Tensor, positive: Tensor) -> Tensor:
        margins = self.sharpness * (scores - self.threshold)
        # With g the smoothed rate, ∇t = -∇g / (∂g/∂t): the mean of the negatives' gradients,
        # weighted by the softplus's slope. As a softmax, that survives slopes that underflow.
        slopes = logsigmoid(margins[~positive].detach())
        self._threshold_gradient = self.trainer.gradient(slopes.softmax(0) @ scores[~positive])
        shortfalls = -margins[positive]
        self._slope_in_threshold = self.sharpness * torch.sigmoid(shortfalls.detach()).mean()
        return softplus(shortfalls).mean()

    def adjust_gradients(self) -> None:
        self._before = [parameter.detach().clone() for parameter in self.trainer.parameters]
        for parameter, part in zip(self.trainer.parameters, self._threshold_gradient, strict=True):
            if parameter.grad is None:  # no positive of this batch used it
                parameter.grad = torch.zeros_like(parameter)
            parameter.grad.addcmul_(part, self._slope_in_threshold)

    def after_step(self) -> None:
        parts = zip(self.trainer.parameters, self._before, self._threshold_gradient, strict=True)
        self.threshold += sum(((now.detach() - then) * part).sum() for now, then, part in parts)
        self.steps += 1
