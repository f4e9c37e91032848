"""Every shortcut makes the plain loop's update. In float64, where rounding hides no fault."""

import numpy as np
import pytest
import torch
import toys

import dtp
from baselines import ap_perf
from benchmarks.plain import PlainDeepTopPush
from data import colour_network, fashion_mnist
from dtp.trainer.learner import Learner, array_fetch
from dtp.trainer.networks import Network, convolution_path
from dtp.trainer.recipe import Recipe

LOSSES = {
    "baseline": dtp.BalancedCrossEntropy,
    "deeptoppush": dtp.DeepTopPush,
    "patmat_np": lambda: dtp.PatMatNP(0.3),
    "prec_at_rec": lambda: dtp.PrecAtRec(0.5),
    "ap_perf": lambda: ap_perf.APPerf(0.01),
}


def learner_for(network, inputs, loss, **recipe):
    recipe = Recipe(**{"lr": 1e-3, "batch_size": 8, **recipe})
    model, fetch = Network(network, inputs.shape[1:], 1, recipe.shortcuts), array_fetch(inputs)
    return Learner(model.double(), loss, lambda rows: fetch(rows).double(), recipe)


def trained(network, loss, **recipe):
    inputs, labels = toys.samples(network)
    learner = learner_for(network, inputs, LOSSES[loss](), **recipe)
    learner.run(dtp.BalancedSampler(labels, 8).epoch(0), 0, 25)
    return learner.weights()


def assert_same(weights, expected):
    for name, array in expected.items():
        np.testing.assert_allclose(weights[name], array, rtol=0, atol=1e-12)


@pytest.mark.parametrize("dataset", [fashion_mnist, colour_network])
def test_deeptoppush_equals_an_independent_loop_on_the_papers_networks(dataset, each_convolution):
    images = np.random.default_rng(0).integers(0, 256, (40, *dataset.INPUT_SHAPE), dtype=np.uint8)
    ours = learner_for(dataset.NETWORK, images, dtp.DeepTopPush(), lr=1e-5, batch_size=4)
    plain = PlainDeepTopPush(dataset.NETWORK, images, ours.recipe)
    plain.model.double()
    plain.inputs = plain.inputs.double()
    delayed_won = 0
    for rows in torch.from_numpy(dtp.BalancedSampler(np.arange(40) < 10, 4).epoch(0)):
        torch.testing.assert_close(ours.step(rows), plain.step(rows), rtol=0, atol=1e-12)
        delayed_won += plain.delayed not in rows
    assert 0 < delayed_won < 9
    assert_same(ours.weights(), {f"layers.{k}": v for k, v in plain.model.state_dict().items()})


@pytest.mark.parametrize("loss", LOSSES)
def test_the_shortcuts_change_no_update_of_convolutions(loss, each_convolution):
    assert_same(trained(toys.CONV, loss), trained(toys.CONV, loss, shortcuts=False))


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("channels", [1, 3])
def test_the_layout_is_kept_and_changes_no_score(layout, channels, uncompiled):
    images = torch.rand(4, 10, 10, channels).double()
    fast, plain = (Network(toys.CONV, images.shape[1:], 1, on, layout).double() for on in (1, 0))
    assert fast.layers[0](images.permute(0, 3, 1, 2)).is_contiguous(memory_format=layout)
    torch.testing.assert_close(fast(images), plain(images), rtol=0, atol=1e-12)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("network", [toys.BATCH_NORM, toys.DROPOUT])
def test_the_shortcuts_change_no_update(network, loss):
    assert_same(trained(network, loss), trained(network, loss, shortcuts=False))


@pytest.mark.parametrize("recipe", [{"optimizer": "adam"}, {"momentum": 0.9}])
def test_fused_optimisers_change_no_update(recipe):
    fused, plain = (trained(toys.CONV, "baseline", shortcuts=on, **recipe) for on in (True, False))
    assert_same(fused, plain)


@pytest.mark.parametrize("loss", LOSSES)
def test_chunks_change_no_update(loss, each_convolution):
    assert_same(trained(toys.CONV, loss, chunk_size=3), trained(toys.CONV, loss, shortcuts=False))


def test_only_the_positives_and_the_threshold_get_a_graph_and_a_chunk_at_a_time():
    inputs, _ = toys.samples(toys.PLAIN)
    learner, calls = learner_for(toys.PLAIN, inputs, dtp.DeepTopPush(), chunk_size=3), []
    learner.model.register_forward_pre_hook(
        lambda _, args: calls.append((len(args[0]), torch.is_grad_enabled()))
    )
    learner.step(torch.arange(8))
    assert max(size for size, _ in calls) == 3
    assert sum(size for size, with_graph in calls if with_graph) == 2 * (4 + 1)  # and recomputed


def test_batch_norm_refuses_chunks():
    with pytest.raises(ValueError, match="chunk_size=0"):
        trained(toys.BATCH_NORM, "baseline", chunk_size=3)


def test_averaging_gives_the_mean_of_the_last_weights():
    inputs, labels = toys.samples(toys.PLAIN)
    last, averaged = (learner_for(toys.PLAIN, inputs, dtp.TopPush(), average=a) for a in (0, 0.2))
    seen = []
    for done, batch in enumerate(dtp.BalancedSampler(labels, 8).epoch(0)):
        for learner in last, averaged:
            learner.run(batch[None], done, 25)
            learner.scores(learner.fetch, 5)  # evaluation must not disturb it
        seen.append(last.weights())
    assert_same(averaged.weights(), {k: np.mean([w[k] for w in seen[-5:]], 0) for k in seen[0]})


def test_under_bf16_scores_keep_float32s_resolution():
    inputs, _ = toys.samples(toys.CONV)
    model, recipe = Network(toys.CONV, inputs.shape[1:], 1), Recipe(precision="bf16")
    learner = Learner(model, dtp.BalancedCrossEntropy(), array_fetch(inputs), recipe)
    scores, exact = learner.score(torch.arange(32)), model(learner.fetch(torch.arange(32)))
    assert scores.dtype == torch.float32 and not torch.equal(scores, scores.bfloat16().float())
    assert 0 < (scores - exact).abs().max() < 0.05


@pytest.mark.parametrize(
    ("shape", "kernel", "padding"), [((8, 12, 16), 3, 1), ((6, 6, 16), 5, 2), ((7, 9, 3), 3, 0)]
)
def test_the_fast_convolution_scores_as_the_plain_one(shape, kernel, padding, uncompiled):
    layers = [*toys.block(5, kernel, padding), {"layer": "flatten"}, toys.dense(1)]
    fast, plain = (Network(layers, shape, 1, shortcuts).double() for shortcuts in (True, False))
    assert convolution_path(fast) == "direct"
    for network in fast, plain:
        network.layers[0].bias.data = torch.linspace(-1, 1, 5).double()
    images = torch.rand(3, *shape).double()
    for with_graph in True, False:
        with torch.set_grad_enabled(with_graph):
            torch.testing.assert_close(fast(images), plain(images), rtol=0, atol=1e-12)
