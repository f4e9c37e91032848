"""What a CUDA graph needs, shown without a GPU; and the graph itself, where there is one."""

import numpy as np
import pytest
import torch
import toys

import dtp
from dtp.trainer.learner import Learner, array_fetch, seeded
from dtp.trainer.networks import Network
from dtp.trainer.recipe import Recipe
from dtp.trainer.replay import Replayed
from workflow.measure.rounds import paired_rounds, training_steps
from workflow.running import torch_device
from workflow.running.machine import Machine, MachineError
from workflow.running.processes import train_together

LOSSES = [dtp.BalancedCrossEntropy, dtp.DeepTopPush, dtp.PatMatNP]
pytestmark = pytest.mark.usefixtures("always_traced")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
needs_no_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="is about having no GPU")


def learner_for(
    network,
    loss,
    device="cpu",
    fixed_shapes=False,
    dtype=torch.float32,
    layout=torch.channels_last,
    **recipe,
):
    inputs, _ = toys.samples(network)
    if dtype == torch.float64:
        inputs = inputs / 255  # here, since `array_fetch` would scale the pixels in float32
    model, fetch = Network(network, inputs.shape[1:], 1, layout=layout), array_fetch(inputs, device)
    recipe = Recipe(lr=1e-3, batch_size=8, **recipe)
    return Learner(model.to(dtype), loss(), fetch, recipe, device, fixed_shapes=fixed_shapes)


def batches():
    return dtp.BalancedSampler(toys.samples(toys.PLAIN)[1], 8).epoch(0)


def assert_same_state(first, second, tolerance=1e-6):
    for name, array in second.state().items():
        np.testing.assert_allclose(first.state()[name], array, atol=tolerance, rtol=0)


def with_replay(learner, capture):
    learner._replayed = Replayed(learner.step, lambda: list(learner.tensors().values()), capture)
    return learner


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("network", [toys.CONV, toys.BATCH_NORM])
def test_the_step_reads_nothing_back(network, loss):
    learner = learner_for(network, loss, "meta")  # where reading any value is an error
    for _ in range(2):
        assert learner.step(torch.zeros(8, dtype=torch.long, device="meta")).is_meta


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("network", [toys.CONV, toys.BATCH_NORM])
def test_a_replayed_step_equals_the_eager_one(network, loss, each_convolution):
    """To the bit, since a resumed run takes its first steps eagerly."""
    recipe = {"momentum": 0.5, "schedule": "cosine", "average": 0.5}
    eager, replayed = (learner_for(network, loss, fixed_shapes=on, **recipe) for on in (0, 1))
    for learner in eager, replayed:
        learner.run(batches()[:15], 0, 25)
        learner.scores(learner.fetch, 5)
        learner.run(batches()[15:], 15, 25)
    assert replayed.replays and not eager.replays
    assert_same_state(replayed, eager, tolerance=0)


@pytest.mark.parametrize("counts_itself", [False, True])
def test_a_loss_with_a_schedule_in_python_is_not_replayed(counts_itself):
    class Scheduled(dtp.TopPush):
        steps = 0

        def value(self, scores, positive):
            if counts_itself:
                self.steps += 1
            steps = self.steps if counts_itself else self.trainer.steps
            return super().value(scores, positive) * (1 + (steps > 10))

    eager, asking = (learner_for(toys.PLAIN, Scheduled, fixed_shapes=on) for on in (0, 1))
    with pytest.warns(RuntimeWarning, match="goes on eagerly"):
        asking.run(batches(), 0, 25)
    eager.run(batches(), 0, 25)
    assert_same_state(asking, eager, tolerance=0)


def reordered(step, example):
    """The same batch, with each class backwards: only the order of the sums changes."""
    return lambda rows: step(rows.view(2, -1).flip(1).flatten())


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("recipe", [{}, {"momentum": 0.9}])
@pytest.mark.parametrize("network", [toys.CONV, toys.BATCH_NORM])
def test_a_replay_may_sum_in_another_order_but_not_keep_its_batch(network, recipe, loss):
    accepted, refused = (learner_for(network, loss, **recipe) for _ in range(2))
    with_replay(accepted, reordered).run(batches()[:3], 0, 3)
    with pytest.warns(RuntimeWarning, match="updates differ"):
        with_replay(refused, stale_batch).run(batches()[:3], 0, 3)
    assert (accepted.replays, refused.replays) == (True, False)


def stale_batch(step, example):
    return lambda rows: step(example)


def failing(step, example):
    step(example)
    raise RuntimeError("no capture")


@pytest.mark.parametrize("capture", [stale_batch, failing])
def test_a_bad_capture_warns_and_changes_nothing(capture):
    eager, replayed = (learner_for(toys.CONV, dtp.DeepTopPush, momentum=0.5) for _ in range(2))
    with pytest.warns(RuntimeWarning, match="goes on eagerly"):
        with_replay(replayed, capture).run(batches(), 0, 25)
    eager.run(batches(), 0, 25)
    assert not replayed.replays
    assert_same_state(replayed, eager, tolerance=0)


@pytest.mark.parametrize("where", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("recipe", [{}, {"optimizer": "adam", "schedule": "cosine", "penalty": 0}])
def test_the_gpus_step_trains_as_the_cpus_does(where, layout, loss, recipe, monkeypatch):
    """Adam turns the rounding of a gradient that should be 0 into a step: hence float64, and no
    penalty, which would feed on that step. A CPU stands in by summing in another order."""
    how = {"dtype": torch.float64, **recipe}

    def trained(learner):
        learner.run(batches()[:10], 0, 20)
        learner.run(batches()[10:20], 10, 20)
        return learner

    expected = trained(learner_for(toys.CONV, loss, **how))
    monkeypatch.setattr("dtp.trainer.fused.block.MOST_THREADS", -1)
    device = torch_device.torch_device(Machine(where))
    found = trained(learner_for(toys.CONV, loss, device, fixed_shapes=True, layout=layout, **how))
    assert found.replays
    assert_same_state(found, expected)


@needs_gpu
@pytest.mark.skipif(torch.__version__ < "2.13", reason="it keeps each stream's cuBLAS workspace")
def test_a_process_that_captures_many_graphs_does_not_grow():
    device, held = torch_device.torch_device(Machine("cuda")), []
    for _ in range(3):
        learner = learner_for(toys.CONV, dtp.DeepTopPush, device, fixed_shapes=True)
        learner.run(batches()[:5], 0, 5)
        assert learner.replays
        held.append(torch.cuda.memory_allocated())
    assert held[-1] - held[0] < 1e6


def test_even_the_shortest_timing_comes_after_the_capture():
    learner = with_replay(learner_for(toys.CONV, dtp.DeepTopPush), reordered)
    paired_rounds({"ours": training_steps(learner, batches())}, rounds=0, seconds=1e-9)
    assert learner.replays


@pytest.mark.parametrize("precision", ["float32", "tf32"])
def test_the_precision_holds_for_every_operation_and_can_be_read(precision, monkeypatch):
    backends, wanted = torch.backends, precision == "tf32"
    monkeypatch.setattr(torch.cuda, "set_device", lambda device: None)
    backends.cuda.matmul.allow_tf32 = backends.cudnn.allow_tf32 = not wanted
    torch_device._configure(torch.device("cuda"), precision)
    for operation in backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn:
        assert (operation.fp32_precision == "tf32") == wanted
    assert backends.cudnn.allow_tf32 == wanted  # this raises if the flags are mixed
    torch_device._configure(torch.device("cuda"), "float32")


def test_seeding_leaves_the_other_cards_alone(monkeypatch):
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda seed: pytest.fail("it seeded all"))
    before = torch.get_rng_state()
    with seeded(3):
        assert torch.initial_seed() == 3
    assert torch.equal(torch.get_rng_state(), before)


def test_more_processes_than_cards_are_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    with pytest.raises(MachineError, match="2 processes need a GPU each"):
        train_together({"settings": toys.settings_of("baseline")}, None, Machine(), tmp_path)


def test_a_gpu_scores_each_sample_once(uncompiled):
    learner = learner_for(toys.CONV, dtp.DeepTopPush)
    assert not learner._graph_is_free()
    learner.device = torch.device("cuda")
    assert learner._graph_is_free()


@needs_no_gpu
def test_cuda_without_a_gpu_is_an_error():
    with pytest.raises(MachineError, match="device=auto"):
        torch_device.torch_device(Machine("cuda"))


@pytest.mark.parametrize(
    ("cuda", "cause"), [(None, "CPU-only build"), ("13.0", "driver on your system is too old")]
)
def test_a_gpu_that_torch_cannot_use_is_named_with_its_remedy(monkeypatch, cuda, cause):
    def refuse(*_, **__):
        raise RuntimeError("The NVIDIA driver on your system is too old")

    monkeypatch.setattr(torch_device, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(torch, "ones", refuse)
    with pytest.warns(RuntimeWarning, match=f"{cause}\n.*cu126"):
        assert torch_device.torch_device(Machine()).type == "cpu"
    with pytest.raises(MachineError, match=cause):
        torch_device.torch_device(Machine("cuda"))


def test_bf16_without_its_instructions_warns(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict, raising=False)
    with pytest.warns(RuntimeWarning, match="no bfloat16"):
        torch_device.torch_device(Machine("cpu"), "bf16")
