"""Train the methods, and leave cross-entropy only for a clear lead on the validation rows.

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
from torch import nn
from tqdm import tqdm

from dtp import metrics
from dtp.base_loss import Loss
from dtp.deeptoppush import DeepTopPush
from dtp.detector.fitting import METHODS
from dtp.detector.fitting.groups import Mask
from dtp.detector.fitting.splits import Split
from dtp.losses.at_top import PatMatNP
from dtp.losses.cross_entropy import BalancedCrossEntropy
from dtp.losses.health import diagnose
from dtp.records.records import Arrays
from dtp.sampling import Rows
from dtp.trainer.checkpoints import Progress
from dtp.trainer.learner import Fetch, Learner
from dtp.trainer.loop import train
from dtp.trainer.recipe import Recipe

AVERAGED_SHARE = 0.25
#: A comparison that rests on fewer of the top negatives than this is mostly noise.
FEWEST_DECIDING_NEGATIVES = 10
FEWEST_PATMAT_STEPS = 50
#: A lead is clear if it holds in this share of the resamples of the validation rows. With two
#: challengers, cross-entropy is then left by chance in about one fit of twenty at most.
CLEAR_LEAD, RESAMPLES = 0.975, 400


@dataclass(frozen=True)
class Task:
    """A network for some rows, and how to train it."""

    network: Callable[[], nn.Module]
    fetch: Fetch
    batch_size: int
    steps: int  # of cross-entropy
    lr: float
    continued_lr: float
    penalties: tuple[float, ...]  # cross-entropy tries each; the first wins a tie


@dataclass(frozen=True)
class Trial:
    """A method's result on the validation rows. The rates are None if those lack a class."""

    method: str
    status: str  # ok, collapsed or diverged
    partial_auc: float | None = None  # up to `deciding_fpr`
    tpr_at_fpr: float | None = None
    auc: float | None = None


@dataclass(frozen=True)
class Choice:
    method: str
    weights: Arrays
    trials: list[Trial]
    deciding_fpr: float


@dataclass(frozen=True)
class _Trained:
    trial: Trial
    weights: Arrays
    penalty: float
    scores: NDArray[Any]  # of the validation rows

    def merit(self) -> tuple[bool, bool, float, float]:
        status, top, auc = self.trial.status, self.trial.partial_auc, self.trial.auc
        return status != "diverged", status == "ok", round(top or 0.0, 9), auc or 0.0


def steps_for(rows: int, batch_size: int, epochs: int | None, usual_epochs: int, most: int) -> int:
    """The steps of `epochs`. By default few rows get more epochs, up to `most` steps."""
    per_epoch = max(1, rows // batch_size)
    if epochs is not None:
        return epochs * per_epoch
    return max(usual_epochs * per_epoch, min(most, 100 + 2 * rows))


class Contest:
    def __init__(
        self, task: Task, positive: Mask, split: Split, fpr: float, seed: int, progress: bool
    ) -> None:
        self._task, self._split, self._fpr, self._seed = task, split, fpr, seed
        self._labels, self._validation_labels = positive[split.train], positive[split.validation]
        self._progress = progress
        negatives = max(1, int((~self._validation_labels).sum()))
        self._deciding_fpr = min(1.0, max(2 * fpr, FEWEST_DECIDING_NEGATIVES / negatives))

    def choose(self, method: str) -> Choice:
        """Train `method`, or for "best" all of them."""
        task = self._task
        starts = [
            self._train("cross_entropy", BalancedCrossEntropy(), task.batch_size, task.steps, p)
            for p in task.penalties
        ]
        start = max(starts, key=_Trained.merit)
        trained = [self._continue(name, start) for name in METHODS if method in (name, "best")]
        first, *others = trained
        leaders = [other for other in others if self._leads(other, first)]
        best = max([first, *leaders], key=_Trained.merit)
        if best.trial.status == "diverged":
            raise FloatingPointError(
                f"training with {best.trial.method} diverged; try another seed"
            )
        trials = [each.trial for each in trained]
        return Choice(best.trial.method, best.weights, trials, self._deciding_fpr)

    def _leads(self, other: _Trained, first: _Trained) -> bool:
        """Whether a lead survives a paired bootstrap of each class of the validation rows."""
        if other.merit() <= first.merit():
            return False
        if first.trial.status != "ok":
            return True
        labels, random = self._validation_labels, np.random.default_rng([self._seed, 4])
        classes, failures = (np.flatnonzero(labels), np.flatnonzero(~labels)), 0
        for _ in range(RESAMPLES):
            rows = np.concatenate([random.choice(of_class, len(of_class)) for of_class in classes])
            challenger, holder = (
                metrics.partial_auc(labels[rows], each.scores[rows], self._deciding_fpr)
                for each in (other, first)
            )
            failures += challenger <= holder
            if failures > (1 - CLEAR_LEAD) * RESAMPLES:
                return False
        return True

    def _continue(self, method: str, start: _Trained) -> _Trained:
        if method == "cross_entropy":
            return start
        size, steps = self._task.batch_size, math.ceil(self._task.steps / 2)
        if method == "deeptoppush":
            return self._train(method, DeepTopPush(), min(size, 64), steps, start.penalty, start)
        # Its threshold is a quantile of the batch's negatives, so some must lie above that.
        larger = max(size, 2 * min(math.ceil(2.5 / self._fpr), int((~self._labels).sum())))
        steps = max(steps * size // larger, min(steps, FEWEST_PATMAT_STEPS))
        return self._train(method, PatMatNP(self._fpr), larger, steps, start.penalty, start)

    def _train(
        self,
        method: str,
        loss: Loss,
        batch_size: int,
        steps: int,
        penalty: float,
        start: _Trained | None = None,
    ) -> _Trained:
        recipe = Recipe(
            seed=self._seed,
            epochs=math.ceil(steps / max(1, len(self._labels) // batch_size)),
            lr=self._task.continued_lr if start else self._task.lr,
            batch_size=batch_size,
            optimizer="adam",
            penalty=penalty,
            average=AVERAGED_SHARE,
        )
        network = self._task.network()
        if start:
            network.load_state_dict({k: torch.from_numpy(v) for k, v in start.weights.items()})
        learner = Learner(network, loss, self._fetch_among(self._split.train), recipe)
        with tqdm(desc=method, unit="step", disable=not self._progress, mininterval=1) as bar:

            def report(progress: Progress, total: int) -> None:
                bar.total = total
                bar.update(progress.steps - bar.n)

            diverged = train(learner, self._labels, recipe, report=report).diverged
        if diverged or len(np.unique(self._validation_labels)) < 2:
            trial, scores = Trial(method, "diverged" if diverged else "ok"), np.empty(0, np.float32)
        else:
            rows = self._split.validation
            scores = learner.scores(self._fetch_among(rows), len(rows))
            trial = self._validate(method, scores)
        return _Trained(trial, learner.weights(), penalty, scores)

    def _validate(self, method: str, scores: NDArray[Any]) -> Trial:
        labels = self._validation_labels
        trial = Trial(method, diagnose(scores))
        if trial.status == "diverged":
            return trial
        return replace(
            trial,
            partial_auc=metrics.partial_auc(labels, scores, self._deciding_fpr),
            tpr_at_fpr=metrics.tpr_at_fpr(labels, scores, self._fpr),
            auc=metrics.auc(labels, scores),
        )

    def _fetch_among(self, rows: Rows) -> Fetch:
        numbers = torch.from_numpy(rows)
        return lambda positions: self._task.fetch(numbers.index_select(0, positions))
