"""The examples of docs/library.md for DDP, Accelerate, Lightning and Hugging Face."""

import os
import subprocess
import sys
from functools import partial
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import toys
from manual import example
from torch.utils.data import DataLoader, TensorDataset

import dtp
from workflow.identity import ROOT

library = partial(example, "library.md")


def printed_by(script, folder, *launcher):
    """The last number that it prints. It must give none of our warnings."""
    (folder / "train.py").write_text(script)
    environment = toys.loopback_environment()
    environment["PYTHONPATH"] = os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, *launcher, "train.py"]
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0 and str(ROOT / "dtp") not in done.stderr, done.stderr
    return float(done.stdout.split()[-1])


@pytest.mark.slow
def test_the_ddp_example_learns_under_torchrun(tmp_path):
    meet = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", *meet]
    assert printed_by(library("init_process_group"), tmp_path, *torchrun) > 0.7


@pytest.mark.slow
def test_with_accelerate_the_processes_see_each_batch_of_each_epoch_once():
    loaders = pytest.importorskip("accelerate.data_loader", reason="needs Accelerate")
    rows, seen = torch.arange(320), []
    for rank in 0, 1:
        prepare = partial(loaders.prepare_data_loader, num_processes=2, process_index=rank)
        names = {"dtp": dtp, "DataLoader": DataLoader, "TensorDataset": TensorDataset}
        names |= {"x": rows, "y": rows < 50, "accelerator": SimpleNamespace(prepare=prepare)}
        exec(library("accelerator.prepare"), names)
        seen.append([inputs for epoch in range(2) for inputs, _ in names["loader"]])
    expected = np.concatenate([names["sampler"].epoch(epoch) for epoch in range(2)])
    assert np.array_equal(seen[0], expected[::2]) and np.array_equal(seen[1], expected[1::2])


@pytest.mark.slow
def test_the_lightning_example_learns_and_resumes_with_the_same_batches(tmp_path, monkeypatch):
    lightning = pytest.importorskip("lightning", reason="needs Lightning")
    monkeypatch.chdir(tmp_path)
    exec(library("import lightning"), names := {})
    assert names["caught"] > 0.7

    (checkpoint,) = tmp_path.rglob("*.ckpt")
    resumed = names["Detector"]()
    lightning.Trainer(max_epochs=4).fit(resumed, ckpt_path=checkpoint)
    exec(library("import lightning").replace("max_epochs=3", "max_epochs=4"), names)
    unbroken = names["detector"]
    torch.testing.assert_close(resumed.model.state_dict(), unbroken.model.state_dict())
    torch.testing.assert_close(resumed.loss.delayed.parts, unbroken.loss.delayed.parts)


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("accelerate"), reason="needs Accelerate")
def test_the_hugging_face_example_learns(tmp_path):
    assert printed_by(library("import transformers") + "print(caught)", tmp_path) > 0.7
