"""The memory of Algorithm 2: one sample's inputs, whatever their structure.

It holds the inputs and not an index, which would arrive late under a DataLoader's prefetching.
Its tensors are updated in place, so a CUDA graph can replay the step.
"""

import copy
import io
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from dtp.base_loss import Inputs, as_vector
from dtp.losses.checks import classes_of
from dtp.losses.gathering import ShardSizes, process_count, process_rank

_PACKED = "_extra_state"  # the one key under which torch's tools expect what is not a tensor


class DelayedSample(nn.Module):
    """Its tensors are no buffers, unless it is told so. They get their shapes from the first batch,
    which would surprise tools that copy a module before that, or load its state in place."""

    def __init__(self, saved: bool) -> None:
        super().__init__()
        self._saved, self._in_buffers = saved, False
        self._private: dict[str, Tensor] = {}
        self._enhanced: dict[str, Tensor] = {}  # the batch between `append_to` and `keep`
        self._plain_steps = 0
        self._loss_scale: Tensor | None = None

    @property
    def parts(self) -> dict[str, Any]:
        """The sample's tensors, its label included, each as a batch of one."""
        return self._buffers if self._in_buffers else self._private

    def keep_in_buffers(self) -> None:
        """For the benchmark, whose samples are row numbers, and which stacks and saves buffers."""
        self._buffers.update(self._private)
        self._saved, self._in_buffers, self._private = False, True, {}

    def append_to(self, inputs: Inputs, labels: Tensor) -> tuple[Inputs, Tensor]:
        vector = as_vector(labels, "labels")
        if len(vector) == 0:
            return inputs, labels
        starting = not self.parts
        enhanced: dict[str, Tensor] = {}

        def append(name: str, batch: Tensor) -> Tensor:
            if batch.ndim == 0 or len(batch) != len(vector):
                raise ValueError(
                    f"{name} has shape {tuple(batch.shape)} but there are {len(vector)} labels; "
                    "every tensor needs the batch as its first dimension"
                )
            if starting:  # The paper starts from a random index; the batch's first negative is one.
                first_negative = (
                    classes_of(vector)[1].int().argmax(0, keepdim=True).to(batch.device)
                )
                self.parts[name] = batch.detach().index_select(0, first_negative)
            enhanced[name] = torch.cat([batch, self._stored_like(name, batch)])
            return enhanced[name]

        result = _map_tensors(append, inputs, "inputs"), append("labels", labels)
        if absent := self.parts.keys() - enhanced.keys():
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

    def keep(self, candidates: Tensor, positive: Tensor, shards: ShardSizes | None) -> Tensor:
        """Remember the sample with the highest of these scores; return the batch's own positives.

        With `shards`, the batch is the joined one of all processes.
        """
        if not self._enhanced:
            self._note_plain_step()
            return positive
        if shards is None:
            self._check_length(len(positive))
        # A sample with a NaN or infinite score would stay the highest, and spoil every later step.
        position = candidates.nan_to_num(-torch.inf, -torch.inf, -torch.inf).argmax(0, keepdim=True)
        for name in sorted(self._enhanced):  # in the same order in every process
            batch = self._enhanced[name].detach()
            if shards is None:
                sample = batch.index_select(0, position.to(batch.device))
            else:
                sample = shards.sample(batch, int(position))
            self.parts[name].copy_(sample)
        self._enhanced = {}
        # Until a batch has had a negative, the memory holds a positive, which must not count.
        return pad(positive[:-1], (0, 1))

    def drop_after_overflow(self, value: Tensor) -> None:
        """A sample can also have a finite score and a gradient that overflows. GradScaler then
        skips every step, and so the sample stays. The sign is that the loss's scale halves."""
        if value.requires_grad and self.parts and not torch.compiler.is_compiling():
            value.register_hook(self._note_scale)

    def _note_scale(self, scale: Tensor) -> None:
        if self._loss_scale is not None and self.parts:
            label = self.parts["labels"]
            halved = (2 * scale == self._loss_scale).to(label.device)
            label.masked_fill_(halved, 1)  # as a positive it does not count, and is replaced
        self._loss_scale = scale.detach()

    def _check_length(self, scored: int) -> None:
        if len(self._enhanced["labels"]) != scored:
            enhanced, self._enhanced = self._enhanced, {}
            raise ValueError(
                f"`enhance` returned {len(enhanced['labels'])} samples but the loss got "
                f"{scored}; score the inputs that it returned, and pass its labels"
            )

    def _note_plain_step(self) -> None:
        if self.parts:
            return
        self._plain_steps += 1
        if self._plain_steps > 1:
            raise RuntimeError(
                "DeepTopPush has no delayed sample; call `inputs, labels = loss.enhance(inputs, "
                "labels)` before scoring each batch, or use dtp.TopPush, which needs none"
            )

    def _stored_like(self, name: str, batch: Tensor) -> Tensor:
        stored: Tensor | None = self.parts.get(name)
        if stored is None:
            raise ValueError(f"earlier batches had no {name}; give all batches the same parts")
        if stored.shape[1:] != batch.shape[1:]:
            raise ValueError(
                f"a sample of {name} has shape {tuple(batch.shape[1:])}, but the delayed sample "
                f"has {tuple(stored.shape[1:])}; pad all batches to one shape, or pass row "
                "numbers to `enhance` and collate the rows that it returns"
            )
        if (stored.device, stored.dtype) != (batch.device, batch.dtype):
            stored = self.parts[name] = stored.to(batch)
        return stored

    def __getstate__(self) -> dict[str, Any]:
        # A pickled module goes to others as a `state_dict` does.
        private = self._private if self._saved else {}
        return {**self.__dict__, "_private": private, "_enhanced": {}}

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, *rest: Any) -> None:
        super()._save_to_state_dict(destination, prefix, *rest)
        if self._saved:
            torch.save(self._private, packed := io.BytesIO())
            destination[prefix + _PACKED] = packed.getvalue()

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        # A new loss cannot know the shapes, so the saved sample, packed or not, replaces its own.
        saved = {k.removeprefix(prefix): v for k, v in state_dict.items() if k.startswith(prefix)}
        if _PACKED in saved:
            saved = torch.load(io.BytesIO(saved[_PACKED]), "cpu", weights_only=True)
        self.parts.clear()
        self.parts.update({name: part.clone() for name, part in saved.items()})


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
