"""DeepTopPush in a user's PyTorch loop."""

import copy
import io
import pickle
import warnings
from collections import namedtuple
from functools import partial

import pytest
import torch
import torch.distributed.checkpoint as dcp
from torch.optim.swa_utils import AveragedModel
from torch.utils.data import DataLoader, TensorDataset

from dtp import BalancedCrossEntropy, DeepTopPush, PatMatNP

Pair = namedtuple("Pair", "first second")
LABELS = torch.tensor([1, 0, 0])


def step(loss, values, labels=LABELS):
    """A step in which each input is its own score; returns the enhanced inputs."""
    inputs, labels = loss.enhance(torch.tensor(values), labels)
    loss(inputs.clone().requires_grad_(), labels).backward()
    return inputs.tolist()


def test_the_threshold_sample_stays_until_a_higher_one_comes():
    loss = DeepTopPush()
    step(loss, [9.0, 1.0, 5.0])
    assert step(loss, [9.0, 2.0, 3.0]) == [9, 2, 3, 5]
    assert step(loss, [9.0, 7.0, 3.0]) == [9, 7, 3, 5]
    assert step(loss, [9.0, 0.0, 0.0]) == [9, 0, 0, 7]


def test_under_prefetching_the_delayed_sample_is_the_last_steps():
    torch.manual_seed(0)
    data = TensorDataset(torch.randn(200, 3), torch.arange(200) % 2)
    model, loss, threshold_sample = torch.nn.Linear(3, 1), DeepTopPush(), None
    optimizer, seen = torch.optim.SGD(model.parameters(), 0.3), set()
    for inputs, labels in DataLoader(data, 8, num_workers=2, prefetch_factor=4):
        inputs, labels = loss.enhance(inputs, labels)
        assert threshold_sample is None or torch.equal(inputs[-1], threshold_sample)
        scores = model(inputs)
        threshold_sample = inputs[labels == 0][scores[labels == 0].argmax()]
        seen.add(threshold_sample.sum().item())
        optimizer.zero_grad()
        loss(scores, labels).backward()
        optimizer.step()
    assert 2 < len(seen) < 25  # it was both replaced and kept


@pytest.mark.parametrize(
    ("wrap", "unwrap"),
    [
        (lambda x: (x, x.long()), lambda batch: batch[0]),
        (lambda x: Pair(None, x), lambda batch: batch.second),
        (lambda x: {"a.b": [x], "mask": x[:, None] > 0}, lambda batch: batch["a.b"][0]),
    ],
)
def test_nested_inputs_keep_their_structure_and_survive_a_checkpoint(wrap, unwrap):
    loss, restored, file = DeepTopPush(save_delayed=True), DeepTopPush(), io.BytesIO()
    inputs, labels = loss.enhance(wrap(torch.tensor([9.0, 1.0, 5.0])), LABELS)
    loss(unwrap(inputs), labels)
    torch.save(loss.state_dict(), file)
    file.seek(0)
    restored.load_state_dict(torch.load(file, weights_only=True))

    batch = wrap(torch.tensor([9.0, 2.0, 3.0]))
    inputs, _ = restored.enhance(batch, LABELS)
    assert type(inputs) is type(batch)
    assert unwrap(inputs).tolist() == [9, 2, 3, 5] and len(unwrap(batch)) == 3


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_evaluation_leaves_the_memory_alone(mode):
    loss = DeepTopPush()
    step(loss, [9.0, 1.0, 5.0])
    with mode():
        inputs, labels = loss.enhance(torch.tensor([0.0, 8.0, 0.0]), LABELS)
        assert len(inputs) == 3 and loss(inputs, labels) == 81
    assert step(loss.eval(), [0.0, 8.0, 0.0]) == [0, 8, 0]
    assert step(loss.train(), [9.0, 2.0, 3.0])[-1] == 5


def test_under_autocast_the_loss_is_float32():
    model, loss = torch.nn.Linear(2, 1), DeepTopPush()
    with torch.autocast("cpu", torch.bfloat16):
        inputs, labels = loss.enhance(torch.randn(3, 2), LABELS)
        value = loss(model(inputs), labels)
    value.backward()
    assert value.dtype == torch.float32 and model.weight.grad.isfinite().all()


def test_batches_without_a_negative_leave_no_trace():
    loss, fresh = DeepTopPush(), DeepTopPush()
    step(loss, [-3.0, -4.0, -5.0], torch.ones(3, dtype=torch.long))
    values = torch.tensor([2.0, 1.0, 5.0])
    assert loss(*loss.enhance(values, LABELS)) == fresh(*fresh.enhance(values, LABELS)) == 16


@pytest.mark.parametrize(
    ("second", "error", "message"),
    [
        ({"x": torch.zeros(3, 5)}, ValueError, "pad all batches"),
        ({"x": torch.zeros(3, 4), "y": torch.zeros(3)}, ValueError, "same parts"),
        ({}, ValueError, "same parts"),
        ({"x": torch.zeros(2, 4)}, ValueError, "first dimension"),
        ({"x": ["a", "b", "c"]}, TypeError, "leave that part out"),
    ],
)
def test_batches_that_do_not_fit_are_explained(second, error, message):
    loss = DeepTopPush()
    loss.enhance({"x": torch.zeros(3, 4)}, LABELS)
    with pytest.raises(error, match=message):
        loss.enhance(second, LABELS)


def test_scoring_the_batch_from_before_enhance_is_explained():
    loss, inputs = DeepTopPush(), torch.zeros(3)
    loss.enhance(inputs, LABELS)
    with pytest.raises(ValueError, match="score the inputs that it returned"):
        loss(inputs, LABELS)


def test_forgetting_enhance_is_refused():
    loss = DeepTopPush()
    with pytest.raises(RuntimeError, match="enhance"):
        for _ in range(2):
            loss(torch.randn(3, requires_grad=True), LABELS)


def warnings_of(loss, batches_of_labels):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        for labels in batches_of_labels:
            loss(torch.arange(len(labels)).float().requires_grad_(), labels)
    return [str(warning.message) for warning in said]


@pytest.mark.parametrize(("negatives", "warned"), [(16, 1), (100, 1), (101, 0)])
def test_patmat_warns_once_where_it_is_toppush(negatives, warned):
    said = warnings_of(PatMatNP(0.01, check_every=1), [torch.arange(negatives + 5) < 5] * 3)
    assert len(said) == warned and all("more than 100 negatives" in each for each in said)


@pytest.mark.parametrize(("streak", "warned"), [(99, 0), (100, 1)])
def test_a_hundred_batches_of_one_class_warn_also_between_two_checks(streak, warned):
    batches = [LABELS] * 30 + [torch.zeros(3)] * streak + [LABELS] * 200
    said = warnings_of(BalancedCrossEntropy(), batches)
    assert len(said) == warned and all("100 batches in a row" in each for each in said)


@pytest.mark.parametrize("make", [DeepTopPush, partial(PatMatNP, 0.3), BalancedCrossEntropy])
def test_a_step_compiles_as_one_graph_and_then_stays_compiled(make):
    def weights_after(wrap):
        torch.manual_seed(0)
        model, loss = torch.nn.Linear(3, 1), make()
        optimizer = torch.optim.SGD(model.parameters(), 0.01)

        def step(inputs, labels):
            inputs, labels = loss.enhance({"x": inputs}, labels)
            return loss(model(inputs["x"]), labels)

        step = wrap(step)
        for inputs in torch.randn(12, 8, 3):
            optimizer.zero_grad()
            step(inputs, (torch.arange(8) < 4).long()).backward()
            optimizer.step()
        return model.weight

    def backend(graph, inputs):
        graphs.append(graph)
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    graphs = []
    torch.compiler.reset()
    compiled = weights_after(lambda step: torch.compile(step, fullgraph=True, backend=backend))
    torch.testing.assert_close(compiled, weights_after(lambda step: step))
    assert len(graphs) == (2 if make is DeepTopPush else 1)  # its first step makes the memory


def test_a_compiled_loss_refuses_other_labels():
    loss = torch.compile(BalancedCrossEntropy(), fullgraph=True, backend="aot_eager")
    with pytest.raises(RuntimeError, match="labels must be 0/1"):
        loss(torch.zeros(2, requires_grad=True), torch.tensor([1, 2]))


@pytest.mark.filterwarnings("ignore:some scores are NaN")
@pytest.mark.parametrize("when", [0, 3])
@pytest.mark.parametrize(
    ("activation", "fault", "most_lost"),
    [
        (torch.nn.ReLU, torch.nan, 1),
        (torch.nn.ReLU, 1e5, 1),
        (torch.nn.ReLU, 2e4, 3),  # these two give a finite score, and only the gradient overflows
        (torch.nn.Tanh, 1e5, 3),
    ],
)
def test_under_float16_one_bad_row_does_not_end_the_training(activation, fault, most_lost, when):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(3, 4), activation(), torch.nn.Linear(4, 1))
    for layer in model[::2]:
        torch.nn.init.constant_(layer.weight, 0.3)  # so that the bad row is the highest
    optimizer, loss = torch.optim.SGD(model.parameters(), 1e-3), DeepTopPush()
    scaler = torch.amp.GradScaler("cpu", init_scale=256)
    for number, inputs in enumerate(torch.randn(20, 3, 3) / 4):
        if number == when:
            inputs[1, 0] = fault
        inputs, labels = loss.enhance(inputs, LABELS)
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.float16):
            value = loss(model(inputs), labels)
        scaler.scale(value).backward()
        scaler.step(optimizer)
        scaler.update()
    assert 256 / 2**most_lost <= scaler.get_scale() < 256  # each lost step halves it


@pytest.mark.parametrize("label", [-100, torch.nan, 2, -1])
def test_an_unlabelled_sample_never_becomes_the_delayed_one(label):
    loss = DeepTopPush(check_every=0)
    assert step(loss, [8.0, 9.0, 1.0], torch.tensor([label, 1.0, 0.0]))[-1] == 1
    assert step(loss, [9.0, 0.0, 0.0])[-1] == 1


@pytest.mark.parametrize("label", [2, -1])
def test_a_bad_label_between_two_checks_is_refused_at_the_second(label):
    loss = DeepTopPush(check_every=3)
    for labels in LABELS, torch.tensor([1, 0, label]), LABELS:
        step(loss, [9.0, 1.0, 5.0], labels)
    with pytest.raises(ValueError, match="labels must be 0/1"):
        step(loss, [9.0, 1.0, 5.0])


def holder(**options):
    """A module with the loss in it, and buffers that come after the loss's."""
    return torch.nn.ModuleDict({"loss": DeepTopPush(**options), "norm": torch.nn.BatchNorm1d(3)})


@pytest.mark.parametrize("asked", [False, True])
def test_a_saved_module_holds_a_training_row_only_if_asked(asked):
    module, secret = holder(save_delayed=asked), torch.tensor(5.4321)
    step(module.loss, [9.0, 1.0, secret])
    for saved in module, module.state_dict():
        assert (secret.numpy().tobytes() in pickle.dumps(saved)) == asked


@pytest.mark.parametrize("asked", [False, True])
def test_a_state_with_a_key_for_each_part_of_the_sample_loads(asked):
    loss = DeepTopPush(save_delayed=asked)
    loss.load_state_dict({"delayed.inputs": torch.tensor([5.0]), "delayed.labels": LABELS[1:2]})
    assert step(loss, [9.0, 2.0, 3.0]) == [9, 2, 3, 5]


def test_once_started_by_the_benchmark_it_keeps_buffers_that_can_be_stacked():
    losses = [DeepTopPush(check_every=0, gather=False) for _ in range(2)]
    for loss, highest in zip(losses, [5.0, 2.5], strict=True):
        loss.start()
        step(loss, [9.0, 1.0, highest], LABELS.bool())
    assert list(loss.state_dict()) == ["delayed.inputs", "delayed.labels"]

    class Step(torch.nn.Module):
        def forward(self, values):
            return self.loss(*self.loss.enhance(values, LABELS.bool()))

    steps = [Step(), Step()]
    steps[0].loss, steps[1].loss = losses
    _, buffers = torch.func.stack_module_state(steps)
    stacked = torch.vmap(partial(torch.func.functional_call, copy.deepcopy(steps[0])))
    assert stacked(buffers, torch.tensor([[1.0, 2, 3]] * 2)).tolist() == [25, 9]
    assert buffers["loss.delayed.inputs"].tolist() == [[5], [3]]


@pytest.mark.parametrize("asked", [False, True])
def test_a_module_that_holds_the_loss_can_be_averaged(asked):
    module = holder(save_delayed=asked)
    averaged = AveragedModel(module)
    step(module.loss, [9.0, 1.0, 5.0])
    module.norm.running_mean += 1
    averaged.update_parameters(module)
    assert averaged.module.norm.running_mean.tolist() == [1, 1, 1]


@pytest.mark.filterwarnings("ignore:torch.distributed is")
def test_a_distributed_checkpoint_restores_the_sample(tmp_path):
    module, restored = holder(save_delayed=True), holder(save_delayed=True)
    step(module.loss, [9.0, 1.0, 5.0])
    dcp.save(module.state_dict(), checkpoint_id=tmp_path)
    dcp.load(state := restored.state_dict(), checkpoint_id=tmp_path)
    restored.load_state_dict(state)
    assert step(restored.loss, [9.0, 2.0, 3.0]) == [9, 2, 3, 5]
