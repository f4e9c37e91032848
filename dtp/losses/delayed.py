"""The memory of Algorithm 2: one sample's inputs, whatever their structure.

It holds the inputs and not an index, which would arrive late under a DataLoader's prefetching.
Its buffers are updated in place, so a CUDA graph can replay the step.
"""

import copy
import warnings
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any

import torch
from torch import Tensor, nn

from dtp.base_loss import Inputs, as_vector
from dtp.losses.gathering import ShardSizes, process_count, process_rank


class DelayedSample(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self._enhanced: dict[str, Tensor] = {}  # the batch between `append_to` and `keep`
        self._plain_steps = 0

    def append_to(self, inputs: Inputs, labels: Tensor) -> tuple[Inputs, Tensor]:
        vector = as_vector(labels, "labels")
        if len(vector) == 0:
            return inputs, labels
        starting = not self._buffers
        enhanced: dict[str, Tensor] = {}

        def append(name: str, batch: Tensor) -> Tensor:
            if batch.ndim == 0 or len(batch) != len(vector):
                raise ValueError(
                    f"{name} has shape {tuple(batch.shape)} but there are {len(vector)} labels; "
                    "every tensor needs the batch as its first dimension"
                )
            if starting:  # The paper starts from a random index; the batch's first negative is one.
                first_negative = (vector > 0).int().argmin(0, keepdim=True).to(batch.device)
                self.register_buffer(name, batch.detach().index_select(0, first_negative))
            enhanced[name] = torch.cat([batch, self._stored_like(name, batch)])
            return enhanced[name]

        result = _map_tensors(append, inputs, "inputs"), append("labels", labels)
        if absent := self._buffers.keys() - enhanced.keys():
            raise ValueError(f"this batch lacks {sorted(absent)}; give all batches the same parts")
        self._enhanced = enhanced
        return result

    def in_last_process_only(self, scores: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Every process has appended the delayed sample, and their joined batch needs it once."""
        if not self._enhanced:
            return scores, labels
        self._check_length(len(scores))
        end = None if process_rank() == process_count() - 1 else -1
        return scores[:end], labels[:end]

    def keep(self, position: Tensor, positive: Tensor, shards: ShardSizes | None = None) -> Tensor:
        """Remember the enhanced batch's sample at `position`; return the batch's own positives.

        With `shards`, the batch is the joined one of all processes.
        """
        if not self._enhanced:
            self._note_plain_step()
            return positive
        if shards is None:
            self._check_length(len(positive))
        for name in sorted(self._enhanced):  # in the same order in every process
            batch = self._enhanced[name].detach()
            if shards is None:
                sample = batch.index_select(0, position.to(batch.device))
            else:
                sample = shards.sample(batch, int(position))
            self.get_buffer(name).copy_(sample)
        self._enhanced = {}
        # Until a batch has had a negative, the memory holds a positive, which must not count.
        return torch.cat([positive[:-1], positive.new_zeros(1)])

    def _check_length(self, scored: int) -> None:
        if len(self._enhanced["labels"]) != scored:
            enhanced, self._enhanced = self._enhanced, {}
            raise ValueError(
                f"`enhance` returned {len(enhanced['labels'])} samples but the loss got "
                f"{scored}; score the inputs that it returned, and pass its labels"
            )

    def _note_plain_step(self) -> None:
        if self._buffers or self._plain_steps == 2:
            return
        self._plain_steps += 1
        if self._plain_steps == 2:
            warnings.warn(
                "DeepTopPush has no delayed sample, and acts as TopPush; call "
                "`inputs, labels = loss.enhance(inputs, labels)` before scoring each batch",
                stacklevel=2,
            )

    def _stored_like(self, name: str, batch: Tensor) -> Tensor:
        stored = self._buffers.get(name)
        if stored is None:
            raise ValueError(f"earlier batches had no {name}; give all batches the same parts")
        if stored.shape[1:] != batch.shape[1:]:
            raise ValueError(
                f"a sample of {name} has shape {tuple(batch.shape[1:])}, but the delayed sample "
                f"has {tuple(stored.shape[1:])}; pad all batches to one shape, or pass row "
                "numbers to `enhance` and collate the rows that it returns"
            )
        if (stored.device, stored.dtype) != (batch.device, batch.dtype):
            stored = self._buffers[name] = stored.to(batch)
        return stored

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        # A new loss cannot know the shapes, so the saved buffers replace its own.
        self._buffers.clear()
        for key, saved in state_dict.items():
            if key.startswith(prefix):
                self.register_buffer(key.removeprefix(prefix), saved.clone())
        super()._load_from_state_dict(state_dict, prefix, *rest)


def _map_tensors(change: Callable[[str, Tensor], Tensor], value: Any, name: str) -> Any:
    """Rebuild nested tuples, lists and mappings with each tensor changed, given its path."""
    if isinstance(value, Tensor):
        return change(name.replace(".", "%2E"), value)  # a buffer's name has no dots
    if value is None:
        return None
    if isinstance(value, Mapping):
        # A plain dict is not copied, which torch.compile could not follow.
        own_kind = isinstance(value, MutableMapping) and type(value) is not dict
        mapping: Any = copy.copy(value) if own_kind else {}
        for key, item in value.items():
            mapping[key] = _map_tensors(change, item, f"{name}[{key!r}]")
        return mapping
    if isinstance(value, tuple | list):
        items = [_map_tensors(change, item, f"{name}[{i}]") for i, item in enumerate(value)]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    raise TypeError(
        f"{name} is of type {type(value).__name__}, but `enhance` takes tensors, and tuples, lists "
        "and dicts of them; leave that part out"
    )
