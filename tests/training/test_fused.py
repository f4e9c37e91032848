"""The compiled convolution block against torch's own layers, and what happens without it."""

import subprocess

import numpy as np
import pytest
import torch
import toys
from torch.nn.functional import conv2d, max_pool2d

from dtp.trainer.fused import compiler
from dtp.trainer.fused.block import fused_block
from dtp.trainer.networks import Network

pytestmark = pytest.mark.usefixtures("compiled")

# Image, outputs, kernel and margin. No count of channels or tiles is a whole number of vectors.
DIRECT = (9, 12, 3), 29, 3, 1
WINOGRAD_3 = (12, 4, 17), 5, 3, 1
WINOGRAD_5 = (8, 12, 19), 70, 5, 0


def operands(shape, outputs, kernel, samples=7):
    random, (height, width, inputs) = np.random.default_rng(0), shape
    shapes = (samples, inputs, height, width), (outputs, inputs, kernel, kernel), (outputs,)
    return [torch.tensor(random.normal(size=each), requires_grad=True) for each in shapes]


@pytest.mark.parametrize("sizes", [DIRECT, WINOGRAD_3, WINOGRAD_5])
@pytest.mark.parametrize("samples", [1, 7])
@pytest.mark.parametrize("first_layer", [False, True])
def test_values_and_gradients_are_torchs(sizes, samples, first_layer):
    given = operands(*sizes[:3], samples)
    given[0].requires_grad_(not first_layer)
    ours = fused_block(*sizes, torch.float64)(*given)
    theirs = max_pool2d(conv2d(*given, padding=sizes[3]).relu(), 2)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-11)

    arriving = torch.tensor(np.random.default_rng(1).normal(size=theirs.shape))
    arriving[2:4] = 0  # samples that are skipped
    found, expected = (
        torch.autograd.grad(y, given[first_layer:], arriving) for y in (ours, theirs)
    )
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-11)


@pytest.mark.parametrize("sizes", [DIRECT, WINOGRAD_5])
def test_a_diverged_weight_shows_in_its_channel(sizes):
    images, weight, bias = (each.detach() for each in operands(*sizes[:3]))
    weight[2, 1, 1, 1] = torch.nan
    broken = fused_block(*sizes, torch.float64)(images, weight, bias).isnan()
    assert broken[:, 2].all() and broken.sum() == broken[:, 2].numel()


@pytest.mark.parametrize("sizes", [DIRECT, WINOGRAD_3, WINOGRAD_5])
def test_a_nan_pixel_shows_whichever_corner_of_a_pool_it_reaches(sizes):
    images, weight, bias = (each.detach() for each in operands(*sizes[:3], samples=12))
    for sample, (y, x) in enumerate(np.ndindex(3, 4)):
        images[sample, 0, y + 3, x] = torch.nan
    ours = fused_block(*sizes, torch.float64)(images, weight, bias).isnan()
    theirs = max_pool2d(conv2d(images, weight, bias, padding=sizes[3]).relu(), 2).isnan()
    # Winograd's sums mix a tile's pixels, so there a NaN may reach more of the tile's outputs.
    assert theirs.any() and (torch.equal(ours, theirs) if sizes is DIRECT else ours[theirs].all())


def test_images_of_another_size_are_refused():
    images, weight, bias = operands(*DIRECT[:3])
    with pytest.raises(ValueError, match=r"built for shape \(7, 3, 9, 12\), but got \(7, 3, 8, 12"):
        fused_block(*DIRECT, torch.float64)(images[:, :, :8], weight, bias)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_the_block_refuses_vmap_and_torchs_own_convolution_takes_it(layout, request):
    network, images = Network(toys.CONV, (10, 10, 2), 1, True, layout), torch.rand(2, 3, 10, 10, 2)
    with pytest.raises(RuntimeError, match=r"vmap|functorch"):
        torch.vmap(network)(images)
    request.getfixturevalue("uncompiled")
    torch.testing.assert_close(torch.vmap(network)(images)[1], network(images[1]))


@pytest.mark.parametrize("command", ["no-such-compiler", "false"])
def test_without_a_compiler_it_warns_and_gives_the_same_scores(command, monkeypatch):
    images = torch.from_numpy(toys.samples(toys.CONV)[0] / 255).float()
    network = Network(toys.CONV, images.shape[1:], 1)
    assert network.has_sparse_backward()
    expected = network(images)

    monkeypatch.setenv("CC", command)
    monkeypatch.setattr("dtp.trainer.fused.convolution.fused_block", fused_block.__wrapped__)
    compiler._warn.cache_clear()
    with pytest.warns(RuntimeWarning, match=f"{command}.*install GCC or Clang") as said:
        assert not network.has_sparse_backward()
        torch.testing.assert_close(network(images), expected)
    assert len(said) == 1


def test_jobs_share_a_compiled_library_only_on_one_machine(compiled, tmp_path, monkeypatch):
    monkeypatch.setenv("DTP_COMPILED", str(tmp_path))
    compile_anew, calls, run = fused_block.__wrapped__, [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: calls.append(a) or run(*a, **k))
    for node, expected in ("one", 1), ("one", 1), ("another", 2):
        monkeypatch.setattr("platform.node", lambda node=node: node)
        assert compile_anew((4, 4, 1), 1, 3, 0, torch.float32) and len(calls) == expected
