"""The loops that a user would write in plain PyTorch: the yardsticks of speed and correctness."""

from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from dtp.layers import Layer
from dtp.sampling import Rows, batch_labels
from dtp.trainer.networks import Network
from dtp.trainer.recipe import Recipe

Device = torch.device | str


class PlainDeepTopPush:
    """Algorithm 2, with nothing of the library but the network's initial weights."""

    def __init__(
        self, layers: Sequence[Layer], inputs: NDArray[Any], recipe: Recipe, device: Device = "cpu"
    ) -> None:
        network = Network(layers, inputs.shape[1:], recipe.seed, shortcuts=False)
        self.model = nn.Sequential(*network.layers).to(device)
        self.inputs = torch.tensor(inputs, device=device)
        if self.inputs.ndim == 4:
            images = self.inputs.permute(0, 3, 1, 2) / 255
            self.inputs = images.clone(memory_format=torch.contiguous_format)
        self.optimizer: Any = torch.optim.SGD(
            self.model.parameters(), lr=recipe.lr, weight_decay=2 * recipe.penalty
        )
        self.delayed: Tensor | None = None

    def step(self, rows: Tensor) -> Tensor:
        half = len(rows) // 2
        rows = torch.cat([rows, rows[half : half + 1] if self.delayed is None else self.delayed])
        scores = self.model(self.inputs[rows])[:, 0]
        highest = half + scores[half:].argmax(0, keepdim=True)
        self.delayed = rows[highest]
        return self.descend(torch.relu(1 + scores[highest] - scores[:half]).square().mean())

    def descend(self, loss: Tensor) -> Tensor:
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def run(self, batches: Rows, done: int, total: int) -> float:
        device = self.inputs.device
        return float(sum(self.step(rows) for rows in torch.from_numpy(batches).to(device)))


class LibAUC(PlainDeepTopPush):
    """LibAUC's one-way partial-AUC loss, with the optimiser that it needs."""

    def __init__(
        self, layers: Sequence[Layer], inputs: NDArray[Any], recipe: Recipe, device: Device = "cpu"
    ) -> None:
        from libauc.losses import pAUCLoss
        from libauc.optimizers import SOPAs

        super().__init__(layers, inputs, recipe, device)
        self.criterion = pAUCLoss("1w", data_len=len(inputs))
        self.optimizer = SOPAs(self.model.parameters(), lr=recipe.lr, verbose=False)
        self.labels = torch.from_numpy(batch_labels(recipe.batch_size)).long()

    def step(self, rows: Tensor) -> Tensor:
        scores = torch.sigmoid(self.model(self.inputs[rows]))
        return self.descend(self.criterion(scores, self.labels.to(rows.device), rows))
