"""What all losses share: the call, its shapes, and checks that stay out of the step."""

from typing import TYPE_CHECKING, TypeVar

import torch
from torch import Tensor, nn

from dtp.losses.checks import BatchChecks, classes_of
from dtp.losses.gathering import ShardSizes, process_count
from dtp.sampling import Rows

if TYPE_CHECKING:
    from dtp.trainer.method import TrainingContext

Inputs = TypeVar("Inputs")


class Loss(nn.Module):
    """`loss(scores, labels)`, with labels 0/1, -1/1 or boolean, and either as (n,) or (n, 1).

    A sample labelled -100 or NaN is left out. Labels and scores are checked at the first training
    step and then at every `check_every`-th. That is the only time that a value is read back from
    the device; 0 turns it off.

    With `gather`, a training step in a process group sees the joined batch of all processes, and
    its gradient is scaled for DistributedDataParallel, which averages over them.
    """

    #: Whether a CUDA graph may replay the loss: its shapes are fixed, and it stays on the device.
    replayable = False
    #: The run that trains it, if that is the benchmark's. Set before `start` is called.
    trainer: "TrainingContext"
    #: Whether `value` asks `negatives` for that class. If not, unlabelled samples are cut out.
    masks_unlabelled = False

    def __init__(self, check_every: int = 100, gather: bool = True) -> None:
        super().__init__()
        self.check_every, self.gather = check_every, gather
        self._checks = BatchChecks()
        self._shards: ShardSizes | None = None  # of this step's batch, if it was gathered
        self._negative: Tensor | None = (
            None  # while `value` has a batch that may be part unlabelled
        )

    def enhance(self, inputs: Inputs, labels: Tensor) -> tuple[Inputs, Tensor]:
        """The batch to score. Only DeepTopPush adds to it."""
        return inputs, labels

    def value(self, scores: Tensor, positive: Tensor) -> Tensor:
        """The loss of a vector of scores, given the boolean mask of the positives."""
        raise NotImplementedError

    def negatives(self, positive: Tensor) -> Tensor:
        """The mask of the negatives in the batch that `value` was given."""
        return ~positive if self._negative is None else self._negative

    def pick_negative(self, negative_scores: Tensor) -> Tensor | None:
        """The position, of shape (1,), of the only negative with a gradient, if there is such."""
        return None

    def reset_solver_state(self) -> None:
        """Drop whatever a `state_dict` cannot hold. Called wherever a run could resume."""

    def check_batch_size(self, negatives: int) -> None:
        """Warn if a batch with so many negatives cannot serve the loss. Called once."""

    # The benchmark calls the next five hooks; a training loop of your own does not.

    def start(self) -> None:
        """Create the state whose size depends on the data or on the network.

        It is called before the first step. In a resumed run, the checkpoint is loaded after it.
        """

    def start_epoch(self, epoch: int, batches: Rows) -> Rows | None:
        """Called once before each epoch, counted from 0, with its batches of row numbers.

        Return other batches to train on those instead: as many, of the same size, and with the
        positives in the first half of each.
        """
        return None

    def adjust_gradients(self) -> None:
        """Change the `.grad` of any parameter before the optimiser uses it."""

    def after_step(self) -> None:
        """Called when the optimiser has changed the parameters."""

    def notes(self, final: bool = False) -> dict[str, float]:
        """The method's own figures, for each epoch's history or, if `final`, for the summary."""
        return {}

    def forward(self, scores: Tensor, labels: Tensor) -> Tensor:
        scores, labels = as_vector(scores, "scores"), as_vector(labels, "labels")
        if len(scores) != len(labels):
            raise ValueError(
                f"there are {len(scores)} scores but {len(labels)} labels; "
                "pass the labels that `enhance` returned with the inputs"
            )
        # Half precision would tie many scores with the threshold.
        scores = scores.to(torch.promote_types(scores.dtype, torch.float32))
        learning = self.is_learning()
        self._shards = None
        if learning and self.gather and process_count() > 1:
            scores, labels = self._joined(scores, labels)
        if len(scores) == 0:
            return scores.sum()
        labels = labels.to(scores.device)
        if learning and self.check_every:
            self._checks.step(scores, labels, self.check_every, self.check_batch_size)
        if labels.dtype == torch.bool:
            return self.value(scores, labels)
        return self._value_of_labelled(scores, *classes_of(labels))

    def is_learning(self) -> bool:
        return self.training and torch.is_grad_enabled()

    def _value_of_labelled(self, scores: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        if not self.masks_unlabelled:
            labelled = positive | negative
            return self.value(scores[labelled], positive[labelled])
        self._negative = negative
        try:
            return self.value(scores, positive)
        finally:
            self._negative = None

    def _joined(self, scores: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        shards = self._shards = ShardSizes.of(scores)
        if 0 in shards.sizes:
            raise ValueError("to gather a batch, every process needs a sample; drop the last batch")
        return shards.join(scores, process_count()), shards.join(labels.to(scores))


def as_vector(values: Tensor, name: str) -> Tensor:
    if not isinstance(values, Tensor):
        raise TypeError(f"{name} must be a tensor, not {type(values).__name__}; use torch.tensor")
    if values.ndim == 2 and values.shape[1] == 1:
        return values[:, 0]
    if values.ndim > 1:
        raise ValueError(
            f"{name} must have shape (n,) or (n, 1), not {tuple(values.shape)}; "
            "give the network one output"
        )
    return values if values.ndim else values.reshape(1)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """The mean where `mask` holds, or 0. Indexing by the mask would read its count back."""
    return torch.where(mask, values, 0).sum() / mask.sum().clamp(min=1)
