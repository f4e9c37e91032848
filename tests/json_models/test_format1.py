"""format1/ holds what the first release wrote. It stays as it is."""

import json
from pathlib import Path

import pytest
import torch

from data.files.documents import save_documents
from dtp.hmil import Documents, Hmil, Schema, read_json_lines

FORMAT1 = Path(__file__).parent / "format1"


def test_a_schema_and_its_documents_keep_their_scores(extracted, tmp_path):
    Schema.load(FORMAT1 / "schema.json").save(tmp_path / "schema.json")
    schema = Schema.load(tmp_path / "schema.json")
    expected = json.loads((FORMAT1 / "scores.json").read_text())
    again = extracted(read_json_lines(FORMAT1 / "documents.jsonl"), schema)
    for documents in (Documents(FORMAT1 / "extracted"), again):
        scores = Hmil(schema, 1).double()(documents.fetch(torch.arange(len(documents))))
        assert scores.tolist() == pytest.approx(expected, abs=1e-6)


def test_a_dataset_prepares_to_the_same_arrays(tmp_path):
    """Published runs are compared with new ones by the hash of these files."""
    rows = enumerate(read_json_lines(FORMAT1 / "documents.jsonl"))
    pairs = [(document, number % 2) for number, document in rows]
    save_documents(tmp_path, pairs, pairs)
    assert not Schema.load(tmp_path / "schema.json").folds
    files = [file for file in (FORMAT1 / "extracted").glob("*.bin") if "weights" not in file.name]
    assert len(files) == 14  # the weights are floats, whose last bit may depend on the CPU
    for file in files:
        assert (tmp_path / "train" / file.name).read_bytes() == file.read_bytes(), file.name
