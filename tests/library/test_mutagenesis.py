"""`dtp.hmil` on real documents: 188 molecules from the GitHub repository CTUAvastLab/datasets."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch

import dtp
from data.files import archives
from dtp.hmil import Documents, Hmil, extract, infer_schema

FILES = sorted(Path(os.environ.get("DTP_DATA", "")).glob("mutagenesis/mutagenesis.json*"))
TRAINING_ROWS = 100


@pytest.mark.slow
@pytest.mark.skipif(not FILES, reason="DTP_DATA has no mutagenesis")
def test_it_learns_mutagenesis(tmp_path):
    with archives.opened(FILES[0]) as stream:
        molecules = json.load(stream)
    labels = torch.tensor([molecule.pop("mutagenic") for molecule in molecules])
    training, test = labels[:TRAINING_ROWS], labels[TRAINING_ROWS:]
    schema = infer_schema(molecules[:TRAINING_ROWS])
    extract(molecules, schema, tmp_path)
    model, loss, fetch = Hmil(schema, 1), dtp.BalancedCrossEntropy(), Documents(tmp_path).fetch
    optimizer, sampler = torch.optim.Adam(model.parameters(), 3e-3), dtp.BalancedSampler(training)
    for rows in torch.from_numpy(np.concatenate([sampler.epoch(epoch) for epoch in range(25)])):
        optimizer.zero_grad()
        loss(model(fetch(rows)), training[rows]).backward()
        optimizer.step()
    # Training saw the classes as equally common; this puts their true odds back.
    odds = model(fetch(torch.arange(TRAINING_ROWS, len(labels)))) + training.float().mean().logit()
    assert ((odds > 0) == test).float().mean() > 0.8
