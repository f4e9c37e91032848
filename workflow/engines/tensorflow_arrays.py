"""A TensorFlow method on images or vectors."""

from typing import Any

from baselines.tf_start import start_tensorflow
from data.prepared import Prepared
from dtp.sampling import Rows
from envs.environment import has_nvidia_driver
from workflow.engines.learners import JobSettings, method_module
from workflow.running.machine import Machine, describe


class EngineLearner:
    def __init__(
        self, settings: JobSettings, data: Prepared, machine: Machine, rows: Rows | None
    ) -> None:
        self._hardware = configure(machine, settings.get("precision", "float32"))
        self._data, self._rows, method = data, rows, method_module(settings)
        own = method.make_learner(data.facts["network"], data.array("train", "inputs"), settings)
        self._own, self.state, self.restore, self.weights = own, own.state, own.restore, own.weights

    def run(self, batches: Rows, done: int, total: int) -> Any:
        return self._own.run(batches if self._rows is None else self._rows[batches], done, total)

    def score_split(self, split: str) -> Any:
        return self._own.scores(self._data.array(split, "inputs"))

    def notes(self, final: bool = False) -> Any:
        labels = self._data.array("train", "labels")
        return self._own.summary(labels) if final else self._own.notes()

    def hardware(self) -> dict[str, object]:
        return {**self._hardware, "convolution": self._own.network.convolution_path()}

    def network(self) -> Any:
        return self._own.network.description


def configure(machine: Machine, precision: str) -> dict[str, object]:
    """Start TensorFlow, and describe the hardware that it will use."""
    gpu = start_tensorflow(machine.threads, machine.device != "cpu", precision == "tf32")
    if not gpu and machine.device != "cpu" and has_nvidia_driver():
        return describe(machine, note="TensorFlow's GPU build does not work here: ran on the CPU")
    return describe(machine, gpu or "cpu")
