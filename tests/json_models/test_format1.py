"""format1/ holds what the first release wrote. It stays as it is."""

import json
from pathlib import Path

import pytest
import torch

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
