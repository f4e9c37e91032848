"""A network trained by each method, and the training of a table's network.

Cross-entropy goes first, and the two methods at the top continue from its weights. On tables with
noisy labels they learn far less from a random start, where only one negative a step has a gradient.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from tqdm import tqdm

from dtp import BalancedCrossEntropy, DeepTopPush, PatMatNP
from dtp.detector.fitting import METHODS, Options
from dtp.detector.fitting.dense import LAYERS
from dtp.detector.fitting.groups import Mask
from dtp.detector.fitting.selection import Candidate, MethodSelector
from dtp.detector.fitting.splits import Split
from dtp.records.records import Arrays
from dtp.trainer.checkpoints import Progress
from dtp.trainer.learner import Fetch, Learner, array_fetch, fetch_among
from dtp.trainer.loop import train
from dtp.trainer.networks import Network
from dtp.trainer.recipe import Recipe

AVERAGED_SHARE = 0.25
FEWEST_PATMAT_STEPS = 50


@dataclass(frozen=True)
class Task:
    """A network for some rows, and how to train it."""

    network: Callable[[], torch.nn.Module]
    fetch: Fetch
    batch_size: int
    epochs: int  # of cross-entropy, by default
    enough_steps: int  # few rows get more epochs, up to this many steps
    lr: float
    continued_lr: float
    penalties: tuple[float, ...]  # cross-entropy tries each; the first wins a tie


def train_network(
    task: Task, positive: Mask, split: Split, options: Options
) -> tuple[Candidate, dict[str, Any]]:
    """By the method of the options, or the best of all. It comes with the comparison's report."""
    labels, size = positive[split.train], task.batch_size
    selector = MethodSelector(positive[split.validation], options.fpr)
    steps = (options.epochs or task.epochs) * max(1, len(labels) // size)
    if options.epochs is None:
        steps = max(steps, min(task.enough_steps, 100 + 2 * len(labels)))

    def trained(method: str, loss: Any, recipe: Recipe, steps: int, start: Arrays) -> Candidate:
        epochs = math.ceil(steps / max(1, len(labels) // recipe.batch_size))
        recipe, network = replace(recipe, epochs=epochs), task.network()
        if start:
            network.load_state_dict({name: torch.from_numpy(w) for name, w in start.items()})
        learner = Learner(network, loss, fetch_among(task.fetch, split.train), recipe)
        with tqdm(desc=method, unit="step", disable=not options.progress, mininterval=1) as bar:

            def report(progress: Progress, total: int) -> None:
                bar.total = total
                bar.update(progress.steps - bar.n)

            diverged = train(learner, labels, recipe, report=report).diverged
        scores, rows = np.full(int(diverged), np.nan, np.float32), split.validation
        if len(rows) and not diverged:
            scores = learner.scores(fetch_among(task.fetch, rows), len(rows))
        return Candidate(method, learner.weights(), scores)

    usual = Recipe(options.seed, batch_size=size, optimizer="adam", average=AVERAGED_SHARE)
    recipes = [replace(usual, lr=task.lr, penalty=penalty) for penalty in task.penalties]
    starts = {r: trained("cross_entropy", BalancedCrossEntropy(), r, steps, {}) for r in recipes}
    recipe, start = max(starts.items(), key=lambda item: selector.sort_key(item[1]))

    def continued(method: str) -> Candidate:
        loss, own_size, own_steps = DeepTopPush(), min(size, 64), math.ceil(steps / 2)
        if method == "patmat_np":
            # Its threshold is a quantile of the batch's negatives, so some must lie above that.
            negatives = min(math.ceil(2.5 / options.fpr), int((~labels).sum()))
            loss, own_size = PatMatNP(options.fpr), max(size, 2 * negatives)
            own_steps = max(own_steps * size // own_size, min(own_steps, FEWEST_PATMAT_STEPS))
        own = replace(recipe, lr=task.continued_lr, batch_size=own_size)
        return trained(method, loss, own, own_steps, start.weights)

    wanted = METHODS if options.method == "best" else [options.method]
    return selector.choose([start if m == "cross_entropy" else continued(m) for m in wanted])


class _Gated(nn.Module):
    """A factor on each input. Penalising it with the weights switches useless inputs off."""

    def __init__(self, width: int, seed: int) -> None:
        super().__init__()
        self.gate = nn.Parameter(torch.ones(width))
        with torch.random.fork_rng([]):  # torch draws weights of its own before they are replaced
            self.network = Network(LAYERS, (width,), seed)

    def forward(self, inputs: Tensor) -> Tensor:
        scores: Tensor = self.network(inputs * self.gate)
        return scores


def train_dense(
    inputs: NDArray[np.float32], positive: Mask, split: Split, options: Options
) -> tuple[Candidate, dict[str, Any]]:
    """The chosen method, with weights that `dense_scores` takes."""
    # As with a prior, the penalty fades as the rarer class grows.
    rarer = int(np.bincount(positive[split.train], minlength=2).min())
    penalty = 4 / (rarer + 100)
    task = Task(
        network=lambda: _Gated(inputs.shape[1], options.seed),
        fetch=array_fetch(inputs),
        batch_size=256,
        epochs=20,
        enough_steps=600,
        lr=2e-2,
        continued_lr=2e-3,
        penalties=(penalty, penalty / 5),
    )
    choice, report = train_network(task, positive, split, options)
    weights = {name.removeprefix("network.layers."): w for name, w in choice.weights.items()}
    weights["0.weight"] = weights["0.weight"] * weights.pop("gate")
    return choice._replace(weights=weights), report
