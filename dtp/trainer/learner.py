"""A torch network, its loss and its optimiser: the step that `dtp.trainer.loop.train` repeats."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from dtp.base_loss import Loss
from dtp.losses.cross_entropy import BalancedCrossEntropy
from dtp.losses.gathering import process_count, process_rank
from dtp.records.records import Arrays
from dtp.sampling import Rows, batch_labels
from dtp.trainer import distributed, score_wrappers
from dtp.trainer.augmentation import Augmentation
from dtp.trainer.averaging import WeightAverage
from dtp.trainer.method import EpochBatches, TrainingContext
from dtp.trainer.optimizer import Optimizer
from dtp.trainer.recipe import Recipe
from dtp.trainer.replay import Replayed, Step, cuda_graph, trace

#: From row numbers on the device to what the network takes.
Fetch = Callable[[Tensor], Any]

EVALUATION_ROWS = 64
STEPS_WORTH_A_TRACE = 4_000  # tracing takes a second


class Learner:
    def __init__(
        self,
        model: nn.Module,
        loss: Loss,
        fetch: Fetch,
        recipe: Recipe,
        device: torch.device | str = "cpu",
        *,
        fixed_shapes: bool = False,
        labels: Any = None,
    ) -> None:
        """`fixed_shapes` says that `fetch` stays on the device, so the step may be replayed.

        `labels` are those of the rows that `fetch` gives, for a loss that asks its `trainer`.
        """
        self.device, self.recipe, self.fixed_shapes = torch.device(device), recipe, fixed_shapes
        self.stack: Learner | None = None  # the one that takes its steps, if they are shared
        self.model, self.loss = model.to(self.device), loss
        loss.check_every = 0  # the loop watches the loss, and the sampler made the labels
        loss.gather = False  # `distributed.sharded` has joined the scores already
        augments = recipe.flip or recipe.shift
        self._augmentation = Augmentation(fetch, recipe, self.device) if augments else None
        self.fetch = self._augmentation.fetch if self._augmentation else fetch
        self._labels = torch.from_numpy(batch_labels(recipe.batch_size)).to(self.device)
        self._distributed = process_count() > 1
        self._random = score_wrappers.is_random(model)

        self._parameters = [p for p in model.parameters() if p.requires_grad]
        self.context = TrainingContext(labels, self._parameters, self._score_rows, recipe.seed)
        loss.trainer = self.context
        with seeded(recipe.seed):
            loss.to(self.device).start()
        of_loss = [p for p in loss.to(self.device).parameters() if p.requires_grad]
        self.optimizer = Optimizer(self._parameters, of_loss, recipe)
        chooses_batches = type(loss).start_epoch is not Loss.start_epoch
        self._epochs = EpochBatches(loss, recipe) if chooses_batches else None

        self.score = self._wrapped_score(loss)
        self._warm_up_loss = BalancedCrossEntropy(check_every=0, gather=False)
        self._warm_up_score = self._wrapped_score(self._warm_up_loss)
        self.average = WeightAverage(model.state_dict(keep_vars=True), recipe.average)
        self._replayed: Replayed | None = None
        self.may_replay = True  # False for the few steps before it joins a stack
        self._first_numbers = _numbers_in(loss)
        fixed = fixed_shapes and not (self._random or self._distributed or recipe.chunk_size)
        if fixed and loss.replayable and recipe.shortcuts:
            self._replayed = Replayed(self.step, lambda: [*self.tensors().values()], self._capture)

    def step(self, rows: Tensor) -> Tensor:
        """One gradient step on a balanced batch of row numbers."""
        return self._descend(self.loss, self.score, rows)

    def run(self, batches: Rows, done: int, total: int) -> Any:
        """Take a step on each batch, with `done` of `total` behind, and return the summed loss."""
        batches = self.start_block(batches, done, total)
        pays = self.device.type == "cuda" or total >= STEPS_WORTH_A_TRACE
        step = self._replayed if self._replayed and self.may_replay and pays else self.step
        warm_up_steps = self.recipe.warm_up_steps(total)
        summed = torch.zeros(batches.shape[1:-1], dtype=torch.float64, device=self.device)
        # Seeded by position, dropout needs no saved generator.
        position = np.random.default_rng([self.recipe.seed, 2, done, process_rank()])
        with seeded(int(position.integers(2**63)), self.device) if self._random else nullcontext():
            for number, rows in enumerate(torch.from_numpy(batches).to(self.device), done + 1):
                if number <= warm_up_steps:
                    summed += self._descend(self._warm_up_loss, self._warm_up_score, rows)
                else:
                    summed += step(rows)
                self.average.add(number, total)
                self.context.steps = number
        return summed.tolist()

    def start_block(self, batches: Rows, done: int, total: int) -> Rows:
        """Set the rate, and return the batches as the method and the augmentation change them."""
        self.model.train()
        self.context.steps, self.context.rate = done, self.recipe.rate_at(done / total)
        self.optimizer.set_rate(self.context.rate)
        if self._epochs:
            batches = self._epochs.instead_of(batches, done)
        return self._augmentation.draw(batches, done) if self._augmentation else batches

    def scores(self, fetch: Fetch, count: int) -> NDArray[np.float32]:
        """The scores of rows 0 to `count` from the weights that `weights` returns."""
        self.model.eval()
        rows, size = torch.arange(count, device=self.device), self._evaluation_rows()
        with self.average.applied():
            scores = score_wrappers.in_chunks(lambda chunk: self.model(fetch(chunk)), rows, size)
        return scores.float().cpu().numpy()

    def weights(self) -> Arrays:
        """The trained network: the averaged weights if the recipe has them, or else the last."""
        with self.average.applied():
            return _to_arrays(self.model.state_dict())

    def tensors(self) -> dict[str, Tensor]:
        """Everything that a step changes."""
        parts = {"model": self.model.state_dict(), "loss": self.loss.state_dict()}
        parts["average"] = self.average.means
        parts["epoch"] = self._epochs.chosen if self._epochs else {}
        for position, state in enumerate(self.optimizer.state):
            parts[f"optimizer{position}"] = state
        return {f"{part}/{k}": v for part, state in parts.items() for k, v in state.items()}

    def state(self) -> Arrays:
        return _to_arrays(self.tensors())

    def restore(self, state: Arrays) -> None:
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, array in state.items():
            part, name = key.split("/", 1)
            parts[part][name] = torch.tensor(array, device=self.device)
        self.model.load_state_dict(parts["model"])
        self.loss.load_state_dict(parts["loss"])
        self.average.means = parts["average"]
        if self._epochs:
            self._epochs.chosen = parts["epoch"]
        for position, own in enumerate(self.optimizer.state):
            for name, saved in parts[f"optimizer{position}"].items():
                own[name].copy_(saved)

    @property
    def replays(self) -> bool:
        """Whether steps are replayed, from a CUDA graph or a trace."""
        return self._replayed is not None and self._replayed.active

    def autocast(self) -> AbstractContextManager[Any]:
        """The precision of the training step."""
        if self.recipe.precision != "bf16":
            return nullcontext()
        # A cached cast would outlive the step in a CUDA graph.
        return torch.autocast(self.device.type, torch.bfloat16, cache_enabled=False)

    def _capture(self, step: Step, example: Tensor) -> Step:
        """A replay would freeze the loss's Python: its counters, and what it asks its `trainer`."""
        if _numbers_in(self.loss) != self._first_numbers:
            raise RuntimeError("the loss keeps state outside its buffers")
        del self.loss.trainer
        try:
            return (cuda_graph if example.is_cuda else trace)(step, example)
        finally:
            self.loss.trainer = self.context

    def _descend(self, loss: Loss, score: score_wrappers.Score, rows: Tensor) -> Tensor:
        self.optimizer.zero_grad()
        value = self._objective(loss, score, rows)
        value.backward(torch.ones_like(value))
        if self._distributed:
            distributed.sum_gradients(self._parameters)
        loss.adjust_gradients()
        self.optimizer.step()
        loss.after_step()
        return value.detach()

    def _objective(self, loss: Loss, score: score_wrappers.Score, rows: Tensor) -> Tensor:
        self.context.batch, labels = loss.enhance(rows, self._labels)
        value: Tensor = loss(score(self.context.batch), labels)
        return value

    def _score_rows(self, rows: Tensor, graph: bool) -> Tensor:
        score = score_wrappers.evaluating(self.model, self._forward)
        size = self.recipe.chunk_size if graph else self._evaluation_rows()
        score = score_wrappers.chunked(score, size) if size else score
        with torch.set_grad_enabled(graph):
            return (distributed.sharded(score) if self._distributed else score)(rows)

    def _evaluation_rows(self) -> int:
        """Few enough images for a CPU's cache. Vectors, and a GPU, want more."""
        first = torch.zeros(1, dtype=torch.int64, device=self.device)
        many = self.device.type != "cpu" or (self.fixed_shapes and self.fetch(first).ndim == 2)
        return self.recipe.chunk_size or EVALUATION_ROWS * (16 if many else 1)

    def _forward(self, rows: Tensor) -> Tensor:
        with self.autocast():
            scores: Tensor = self.model(self.fetch(rows))
        return scores.float() if scores.dtype == torch.bfloat16 else scores

    def _wrapped_score(self, loss: Loss) -> score_wrappers.Score:
        coupled = score_wrappers.couples_samples(self.model)
        if coupled and (self._distributed or 0 < self.recipe.chunk_size <= self.recipe.batch_size):
            raise ValueError(
                "batch norm needs the whole batch at once; use one process and chunk_size=0"
            )
        score: score_wrappers.Score = self._forward
        if self.recipe.chunk_size:
            score = score_wrappers.chunked(score, self.recipe.chunk_size)
        if self._distributed:
            score = distributed.sharded(score)
        one_negative_learns = loss.pick_negative(torch.zeros(2)) is not None
        exact = one_negative_learns and not (coupled or self._random)
        if self.recipe.shortcuts and exact and not self._graph_is_free():
            score = score_wrappers.lazy(score, self.recipe.batch_size // 2, loss.pick_negative)
        return score

    def _graph_is_free(self) -> bool:
        """Whether it costs less to give every sample a graph than to score some twice."""
        if self.recipe.chunk_size:
            return False
        if self.device.type == "cuda":  # it waits for launches, and not for arithmetic
            return True
        sparse = getattr(self.model, "has_sparse_backward", bool)()
        return self.recipe.precision != "bf16" and bool(sparse)


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed the generators of the CPU and of this device within the block, and no others."""
    cards = [device] if device and device.type == "cuda" else []
    with torch.random.fork_rng(cards):
        torch.default_generator.manual_seed(seed)
        for card in cards:
            with torch.cuda.device(card):
                torch.cuda.manual_seed(seed)
        yield


def array_fetch(inputs: NDArray[Any], device: torch.device | str = "cpu") -> Fetch:
    """Fetch rows of an array, which stays mapped on a CPU. Bytes are pixels, scaled to 0..1."""
    stored, shape = torch.from_numpy(inputs).to(device).flatten(1), inputs.shape[1:]

    def fetch(rows: Tensor) -> Tensor:
        # Under `vmap`, `index_select` would copy value by value, and not row by row.
        found = torch.embedding(stored, rows).view(-1, *shape)
        return found / 255 if found.dtype == torch.uint8 else found

    return fetch


def fetch_among(fetch: Fetch, rows: Rows | None, device: torch.device | str = "cpu") -> Fetch:
    """Fetch from these rows alone, numbered from 0. None stands for all."""
    if rows is None:
        return fetch
    chosen = torch.from_numpy(rows).to(device)
    return lambda positions: fetch(chosen.index_select(0, positions))


def _numbers_in(module: nn.Module) -> list[float]:
    values = (value for each in module.modules() for value in vars(each).values())
    return [value for value in values if isinstance(value, int | float)]


def _to_arrays(tensors: dict[str, Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}
