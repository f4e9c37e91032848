import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

import dtp

pytestmark = pytest.mark.filterwarnings("ignore:.*PatMatNP acts as TopPush")

SLOPES = {"quadratic": lambda z: 2 * (1 + z).clamp(min=0), "hinge": lambda z: (1 + z > 0).double()}
ALL = [
    dtp.TopPush,
    dtp.DeepTopPush,
    dtp.PatMatNP,
    dtp.BalancedCrossEntropy,
    lambda: dtp.PrecAtRec(0.5),
    lambda: dtp.RecAtK(2),
]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("surrogate", SLOPES)
@pytest.mark.parametrize(
    ("problem", "arguments", "among", "rank"),
    [
        (dtp.TopPush, (), "negatives", 1),
        (dtp.PatMatNP, (0.07,), "negatives", 7),
        (dtp.PatMatNP, (0.001,), "negatives", 1),
        (dtp.PrecAtRec, (0.51,), "positives", 11),
        (dtp.RecAtK, (9,), "all", 9),
    ],
)
def test_the_gradient_is_the_papers_sampled_gradient(
    problem, arguments, among, rank, surrogate, seed
):
    torch.manual_seed(seed)
    x, w = torch.randn(120, 4).double(), torch.randn(4).double().requires_grad_()
    positive = torch.randperm(120) < 20
    problem(*arguments, surrogate=surrogate)(3 * torch.tanh(x @ w), positive).backward()

    z = 3 * torch.tanh(x @ w.detach())
    slopes = 3 * (1 - (z / 3) ** 2)[:, None] * x
    group = {"negatives": ~positive, "positives": positive, "all": positive | True}[among]
    j = sorted(group.nonzero()[:, 0].tolist(), key=lambda i: -z[i])[rank - 1]
    sign, counted = (-1, ~positive) if problem is dtp.PrecAtRec else (1, positive)
    terms = SLOPES[surrogate](sign * (z[j] - z))[:, None] * sign * (slopes[j] - slopes)
    torch.testing.assert_close(w.grad, terms[counted].mean(0))


def test_among_ties_one_sample_takes_the_whole_gradient():
    scores = torch.tensor([0.0, 1.0, 1.0], requires_grad=True)
    dtp.TopPush()(scores, torch.tensor([1, 0, 0])).backward()
    assert scores.grad.tolist() == [-4, 4, 0]


@pytest.mark.parametrize(("given", "weight"), [({}, 1), ({"negative_weight": 30}, 30)])
def test_cross_entropy_weighs_the_classes_equally_unless_told(given, weight):
    scores, labels = torch.tensor([0.3, -1.0, 2.0, 0.1]), torch.tensor([1.0, 0, 0, 0])
    each = binary_cross_entropy_with_logits(scores, labels, reduction="none")
    found = dtp.BalancedCrossEntropy(**given)(scores, labels)
    torch.testing.assert_close(found, each[0] + weight * each[1:].mean())


class OwnLoss(dtp.TrainingMethod):
    def value(self, scores, positive):
        return scores[~positive].mean() - scores[positive].mean()


@pytest.mark.parametrize("make", [*ALL, lambda: dtp.PatMatNP(0.3), OwnLoss])
@pytest.mark.parametrize("none", [-100, torch.nan])
@pytest.mark.parametrize("negative", [0, -1])
def test_unlabelled_samples_are_left_out(make, none, negative):
    scores = torch.tensor([0.3, 9.0, -1.0, 2.0, -9.0, 0.1, 0.5], requires_grad=True)
    labels = torch.tensor([1, none, negative, negative, none, 1, negative])
    labelled = labels.abs() <= 1
    values = make()(scores, labels), make()(scores[labelled], labels[labelled])
    torch.testing.assert_close(*values)
    torch.testing.assert_close(*(torch.autograd.grad(value, scores) for value in values))


@pytest.mark.parametrize("make", ALL)
@pytest.mark.parametrize("labels", [[0, 0, 0], [1, 1, 1], [1], [], [1, -100]])
def test_a_batch_that_lacks_a_class_gives_a_zero_with_a_gradient(make, labels):
    scores = torch.randn(len(labels), requires_grad=True)
    value = make()(scores, torch.tensor(labels))
    value.backward()
    assert value == 0 and not scores.grad.any()


@pytest.mark.parametrize("make", ALL)
def test_columns_and_other_label_codes_give_the_same_loss(make):
    scores, labels = torch.randn(6), torch.tensor([1, 0, 1, 0, 0, 1])
    for other in labels.bool(), 2 * labels - 1, labels[:, None].float():
        assert make()(scores[:, None], other) == make()(scores, labels)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dtp.PatMatNP(5), "1% is 0.01"),
        (lambda: dtp.BalancedCrossEntropy(negative_weight=0), "above 0"),
        (lambda: dtp.RecAtK(0), "whole number"),
        (lambda: dtp.TopPush(surrogate="square"), "quadratic"),
        (lambda: dtp.TopPush()(torch.zeros(2, 2), torch.tensor([0, 1])), "one output"),
        (lambda: dtp.TopPush()(torch.zeros(3), torch.tensor([0, 1])), "3 scores but 2 labels"),
        (lambda: dtp.TopPush()(torch.zeros(2), torch.tensor([1, 2])), "positive_value"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_collapse_warns_but_a_constant_start_does_not(recwarn):
    loss, scores, labels = dtp.TopPush(check_every=2), torch.zeros(2), torch.tensor([0, 1])
    loss(scores, labels), loss(scores, labels)
    assert not recwarn
    with pytest.warns(dtp.CollapseWarning, match="Try a lower learning rate"):
        loss(scores, labels)
