import itertools

import pytest
import torch

from dtp.hmil import Documents, Hmil, extract, infer_schema


@pytest.fixture
def extracted(tmp_path):
    """Extracts documents into a new folder."""
    numbers = itertools.count()

    def extracted(documents, schema):
        folder = tmp_path / f"extracted{next(numbers)}"
        extract(documents, schema, folder)
        return Documents(folder)

    return extracted


@pytest.fixture
def scorer(extracted):
    """From training documents to a function that scores others, in float64 and untrained."""

    def scorer(training):
        schema = infer_schema(training)
        model = Hmil(schema, 1).double()

        def score(*documents):
            batch = extracted(documents, schema).fetch(torch.arange(len(documents)))
            return model(batch).tolist()

        return score

    return scorer
