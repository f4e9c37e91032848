"""Train a group of runs in the fastest way that works: as a stack, or else in turn."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar, cast

from dtp.base_loss import Loss
from dtp.trainer.learner import Learner
from dtp.trainer.loop import Run, advance
from dtp.trainer.networks import convolution_path
from dtp.trainer.stack import Stack

Name = TypeVar("Name")


def train_group(
    names: Sequence[Name], start: Callable[[Name], Run], say: Callable[[str], None]
) -> Iterator[tuple[Name, Run]]:
    """Yield each run as it ends. `start` makes a run, anew or from its checkpoint."""
    left = list(names)
    for vectorised in ways_to_stack(cast(Learner, start(left[0]).learner)) if left[1:] else ():
        try:
            for name, run in _stacked({name: start(name) for name in left}, vectorised):
                left.remove(name)
                yield name, run
        except Exception as error:  # a fault of the run itself comes again when it is alone
            what = "losses" if vectorised else "runs"
            say(f"the {what} cannot share a step, so they take turns: {error}".splitlines()[0])
    for name in left:
        run = start(name)
        while not run.has_ended:
            advance([run])
        yield name, run


def ways_to_stack(learner: Learner) -> list[bool]:
    """The values of a stack's `vectorised` that are worth a try, the faster first."""
    loss, kind = learner.loss, type(learner.loss)
    has_hooks = (kind.adjust_gradients, kind.after_step) != (Loss.adjust_gradients, Loss.after_step)
    compiled = "compiled" in (convolution_path(learner.model) or "")
    in_one_pass = learner.fixed_shapes and not learner.recipe.chunk_size
    if has_hooks or list(loss.parameters()) or compiled or not in_one_pass:
        return []
    # A loss that a graph may replay keeps no state in Python, where `vmap` would not see it.
    return [True, False] if loss.replayable and kind.start_epoch is Loss.start_epoch else [False]


def _stacked(runs: dict[Name, Run], vectorised: bool) -> Iterator[tuple[Name, Run]]:
    stack: Stack | None = None
    while True:
        for name in [name for name, run in runs.items() if run.has_ended]:
            yield name, runs.pop(name)
        if not runs:
            return
        # After a kill, or with more seeds, those that are behind catch up first.
        done = min(run.progress.steps for run in runs.values())
        behind = [run for run in runs.values() if run.progress.steps == done]
        learners = [cast(Learner, run.learner) for run in behind]
        if len(behind) == 1 or done <= behind[0].recipe.warm_up_steps(behind[0].total):
            for run, learner in zip(behind, learners, strict=True):
                learner.may_replay = len(behind) == 1
                advance([run])
            continue
        if stack is None or stack.learners != learners:
            stack = Stack(learners, vectorised)
        advance(behind, stack)
