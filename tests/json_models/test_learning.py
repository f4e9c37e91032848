from random import Random

import numpy as np
import pytest
import torch

from data.generated import generated_reports
from dtp import BalancedCrossEntropy, BalancedSampler, DeepTopPush, PatMatNP
from dtp.hmil import Hmil, infer_schema
from dtp.hmil.batching import Links
from dtp.metrics import auc
from dtp.trainer import score_wrappers
from dtp.trainer.learner import Learner
from dtp.trainer.loop import train
from dtp.trainer.recipe import Recipe

ROWS = list(generated_reports.rows(120))
LABELS = np.array([row["label"] for row in ROWS])
# One negative has a bag that no other document has, so most chunks never reach its layers.
REPORTS = [row["report"] | ({"rare": ["x"]} if i == 1 else {}) for i, row in enumerate(ROWS)]
SCHEMA = infer_schema(REPORTS)


def flat(model):
    return torch.cat([parameter.detach().flatten() for parameter in model.parameters()])


@pytest.mark.parametrize("loss", [BalancedCrossEntropy, DeepTopPush, lambda: PatMatNP(0.1)])
def test_the_chunked_update_is_the_one_pass_update(extracted, loss):
    documents = extracted(REPORTS, SCHEMA)
    batches = BalancedSampler(LABELS, 40).epoch(0)

    def update(**how):
        fetched = []

        def fetch(rows):
            fetched.append(len(rows))
            return documents.fetch(rows)

        model = Hmil(SCHEMA, 1, width=8).double()
        start = flat(model)
        Learner(model, loss(), fetch, Recipe(batch_size=40, lr=1e-3, **how)).run(batches, 0, 3)
        return flat(model) - start, fetched

    plain, _ = update(shortcuts=False)
    chunked, sizes = update(chunk_size=11, shortcuts=False)
    lazy, lazy_sizes = update(chunk_size=11)
    assert plain.abs().max() > 1e-4
    torch.testing.assert_close(chunked, plain, atol=1e-14, rtol=0)
    torch.testing.assert_close(lazy, plain, atol=1e-14, rtol=0)
    assert max(sizes + lazy_sizes) == 11
    assert (sum(lazy_sizes) < sum(sizes)) == (loss is not BalancedCrossEntropy)


def test_a_chunk_drops_the_same_leaves_when_it_is_computed_again(extracted):
    documents, model = extracted(REPORTS, SCHEMA), Hmil(SCHEMA, 1, dropout=0.5).double()

    def score(rows):
        return model(documents.fetch(rows))

    def gradient(score_all):
        torch.manual_seed(0)
        return torch.autograd.grad(score_all(torch.arange(20)).sum(), model.features)[0]

    kept = gradient(lambda rows: torch.cat([score(chunk) for chunk in rows.split(7)]))
    torch.testing.assert_close(gradient(score_wrappers.chunked(score, 7)), kept, atol=1e-14, rtol=0)


def test_the_sparse_sum_and_its_gradient_are_those_of_torch():
    links = Links(torch.tensor([0, 2, 2, 5]), torch.tensor([3, 0, 0, 1, 3]), torch.arange(5.0))
    table = torch.arange(8.0, dtype=torch.float64).reshape(4, 2).requires_grad_()
    on_a_gpu = links._reduce(table, mode="sum", per_sample_weights=links.weights.double())
    torch.testing.assert_close(links.sum(table), on_a_gpu)
    assert torch.autograd.gradcheck(links.sum, table)


@pytest.mark.parametrize("precision", ["float32", "bf16"])
def test_training_with_dropout_repeats_bit_for_bit(extracted, precision):
    documents = extracted(REPORTS, SCHEMA)
    recipe = Recipe(epochs=1, optimizer="adam", precision=precision)
    weights = []
    for dropout in (0.3, 0.3, 0.0):
        model = Hmil(SCHEMA, 1, dropout=dropout)
        assert score_wrappers.is_random(model) == (dropout > 0)
        train(Learner(model, DeepTopPush(), documents.fetch, recipe), LABELS, recipe)
        weights.append(flat(model))
    assert torch.equal(weights[0], weights[1])
    assert not torch.equal(weights[0], weights[2])


def paired(random, label):
    """Both classes have the same values; only which of them share an item differs."""
    targets = ["system", "temp"] if label else ["temp", "system"]
    calls = [{"op": op, "target": t} for op, t in zip(["write", "read"], targets, strict=True)]
    return [{"calls": calls + [{"op": "sleep", "ms": random.random()}] * random.randint(0, 3)}]


TASKS = {
    "values that share an item": paired,
    "unseen strings": lambda random, label: f"{random.random()}.{'exe' if label else 'txt'}",
    "keys that are data": lambda random, label: {f"{'ab'[label] * 3}{random.random()}": 1},
    "an ordered vector": lambda random, label: sorted([random.random(), 0.5], reverse=bool(label)),
    "heavy-tailed numbers": lambda random, label: str(10 ** (20 * (label + random.random()))),
}


@pytest.mark.parametrize("task", TASKS)
def test_it_learns_from(extracted, task):
    random, labels = Random(0), np.arange(128) % 2
    training, test = ([TASKS[task](random, label) for label in labels.tolist()] for _ in range(2))
    schema = infer_schema(training)
    recipe = Recipe(epochs=12, optimizer="adam", lr=1e-2, penalty=0)
    learner = Learner(Hmil(schema, 1), DeepTopPush(), extracted(training, schema).fetch, recipe)
    train(learner, labels, recipe)
    assert auc(labels, learner.scores(extracted(test, schema).fetch, len(test))) > 0.97
