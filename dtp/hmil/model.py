"""The network: from a document's leaves, through its bags, to one score."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from dtp.hmil.batching import Bags, Batch, Links
from dtp.hmil.schema import Schema
from dtp.hmil.values import TRIGRAM_BUCKETS

LOG_SCALE = 0.25  # brings the log of a count of thousands near the other inputs


class Hmil(nn.Module):
    """Maps what `Documents.fetch` returns to a vector of scores.

    `width` is the size of every vector. In training, a share `dropout` of the leaves is left out.
    """

    def __init__(self, schema: Schema, seed: int = 0, *, width: int = 32, dropout: float = 0.0):
        super().__init__()
        if width < 1 or not 0 <= dropout < 1:
            raise ValueError(f"need width >= 1 and 0 <= dropout < 1, but got {width} and {dropout}")
        self._schema, self._bags = schema.fingerprint, schema.bags
        random = np.random.default_rng([seed, 0])

        def normal(deviation: float, *shape: int) -> nn.Parameter:
            values = random.normal(0, deviation, shape).astype(np.float32)
            return nn.Parameter(torch.from_numpy(values))

        def dense(inputs: int, outputs: int) -> nn.Linear:
            layer = nn.Linear(inputs, outputs, device="meta")  # leaves torch's generator alone
            layer.weight = normal(inputs**-0.5, outputs, inputs)
            layer.bias = nn.Parameter(torch.zeros(outputs))
            return layer

        self.trigrams = normal(0.1, TRIGRAM_BUCKETS, width)
        self.features = normal(0.1, schema.features, width)
        self.tallies = normal(0.01, schema.features, width)
        # An item's layer is split by its inputs, so that a bag which is empty costs nothing.
        self.items = nn.ModuleList(dense(width, width) for _ in schema.bags)
        self.bags = nn.ModuleDict(
            {str(kind): dense(3 * width + 1, width) for kind in range(1, len(schema.bags))}
        )
        self.hidden = dense(2 * width, width)
        self.output = dense(width, 1)
        self.dropout = nn.Dropout(dropout)

    def forward(self, batch: Batch) -> Tensor:
        if batch.schema != self._schema:
            raise ValueError("these documents were extracted with another schema than the model's")
        dtype = self.features.dtype
        texts = batch.texts.sum(self.trigrams)
        leaves = torch.relu(batch.leaves.sum(self.features) + batch.wording.sum(texts))
        fields = self._thinned(batch.fields, len(leaves)).sum(leaves).split(batch.counts)

        items: dict[int, Tensor] = {}
        for kind in reversed(range(len(self._bags))):
            summed = self.items[kind](fields[kind])
            for inner in self._bags[kind]:
                bags = batch.bags[inner]
                pooled = self.bags[str(inner)](_pool(bags, items.pop(inner)))
                summed = summed.index_add(0, bags.holders, pooled)
            items[kind] = torch.relu(summed).to(dtype)

        tallies = self._thinned(batch.tallies, len(self.tallies)).sum(self.tallies)
        documents = torch.cat([items[0].index_select(0, batch.roots), gelu(tallies)], 1)
        # A ReLU here would give many documents one score, from which no gradient leads out.
        hidden = gelu(self.hidden(documents)).to(dtype)
        # In bfloat16 many scores would tie, so the last layer is never autocast.
        with torch.autocast("cuda" if hidden.is_cuda else "cpu", enabled=False):
            scores: Tensor = self.output(hidden)
        return scores[:, 0]

    def _thinned(self, links: Links, targets: int) -> Links:
        """Drop some of what the links point at, for the whole batch alike."""
        if not (self.training and self.dropout.p):
            return links
        kept = self.dropout(links.weights.new_ones(targets))
        return links._replace(weights=links.weights * kept.index_select(0, links.indices))


def _pool(bags: Bags, members: Tensor) -> Tensor:
    """Each bag's mean, maximum, log sum and log size. Members are never negative."""
    total, sizes = bags.members.sum(members), bags.sizes.to(members.dtype)[:, None]
    logs = torch.cat([total, sizes], 1).log1p() * LOG_SCALE
    return torch.cat([total / sizes, bags.members.max(members), logs], 1)
