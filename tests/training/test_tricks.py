"""What goes beyond the paper's recipe: flips, shifts and the warm-up."""

import numpy as np
import pytest
import torch
import toys

import dtp
from dtp.trainer.augmentation import Augmentation
from dtp.trainer.learner import array_fetch
from dtp.trainer.recipe import Recipe

CPU = torch.device("cpu")
IMAGES = np.arange(1, 121, dtype=np.float32).reshape(3, 4, 5, 2)


def batches():
    return dtp.BalancedSampler(toys.samples(toys.CONV)[1], 8).epoch(0)


def distance(first, second):
    return max(np.abs(w - second.weights()[name]).max() for name, w in first.weights().items())


@pytest.mark.parametrize(("flip", "shift"), [(True, 0), (False, 1), (True, 2)])
def test_the_views_are_all_flips_and_shifts_of_the_rows_image(flip, shift):
    augmentation = Augmentation(array_fetch(IMAGES), Recipe(flip=flip, shift=shift), CPU)
    rows = torch.from_numpy(augmentation.draw(np.full(1000, 2), 0))
    seen = {view.numpy().tobytes() for view in augmentation.fetch(rows)}

    framed, starts = np.pad(IMAGES[2], [(shift, shift)] * 2 + [(0, 0)]), range(2 * shift + 1)
    moved = [framed[y : y + 4, x : x + 5] for y in starts for x in starts]
    assert seen == {view[:, ::way].tobytes() for view in moved for way in (1, -1)[: 1 + flip]}
    assert np.array_equal(augmentation.fetch(torch.arange(3)), IMAGES)


def test_the_views_follow_the_seed_and_the_position():
    def views(seed, position):
        augmentation = Augmentation(array_fetch(IMAGES), Recipe(seed=seed, shift=1), CPU)
        return tuple(augmentation.draw(np.zeros(20, np.int64), position))

    assert len({views(1, 0), views(1, 0), views(2, 0), views(1, 50)}) == 3


def test_the_shortcuts_meet_the_same_view_again():
    tricks = {"flip": True, "shift": 1, "warm_up": 0.2}
    fast, plain = (
        toys.double_learner(dtp.DeepTopPush(), shortcuts=s, **tricks) for s in (True, False)
    )
    unmoved = toys.double_learner(dtp.DeepTopPush(), warm_up=0.2)
    for learner in fast, plain, unmoved:
        learner.run(batches(), 0, 25)
    assert distance(fast, plain) < 1e-12 < 1e-5 < distance(fast, unmoved)


def test_the_warm_up_is_baseline_and_then_the_method():
    warmed = toys.double_learner(dtp.DeepTopPush(), warm_up=0.4)
    warmed.run(batches(), 0, 25)

    first, second = (
        toys.double_learner(dtp.BalancedCrossEntropy()),
        toys.double_learner(dtp.DeepTopPush()),
    )
    first.run(batches()[:10], 0, 25)
    second.model.load_state_dict(first.model.state_dict())
    second.run(batches()[10:], 10, 25)
    assert distance(warmed, second) < 1e-12 < 1e-5 < distance(warmed, first)


def test_what_cannot_be_moved_is_refused():
    with pytest.raises(ValueError, match="are for images; give this dataset flip=false"):
        toys.double_learner(dtp.DeepTopPush(), toys.PLAIN, flip=True)
    with pytest.raises(ValueError, match="10 x 10 pixels out of its frame"):
        toys.double_learner(dtp.DeepTopPush(), shift=10)
