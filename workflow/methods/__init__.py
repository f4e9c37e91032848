"""The methods. Planning reads only this list; docs/extending.md shows how to add one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Method:
    label: str
    module: str
    settings: Mapping[str, Any] = field(default_factory=dict)  # its own, with their defaults
    #: "torch": the module has `make_loss(settings)`. "tensorflow": `make_learner(layers, inputs,
    #: settings)`. "none": `score(folder, settings)` gives the test scores without our training.
    framework: str = "torch"
    only: tuple[str, ...] = ()  # the datasets, or kinds of dataset, that it is limited to
    at_top: bool = False  # whether it optimises the very top; otherwise `tau` is its target
    seeded: bool = True
    cost: float = 1.0  # of a step, against BaseLine's; only for estimating time
    as_in_paper: Mapping[str, Any] = field(default_factory=dict)  # for the paper's timing

    @property
    def target(self) -> float | str | None:
        return "top" if self.at_top else self.settings.get("tau")


_QUADRATIC = {"surrogate": "quadratic"}

METHODS = {
    "baseline": Method("BaseLine", "baselines.baseline"),
    "deeptoppush": Method(
        "DeepTopPush", "workflow.methods.deeptoppush", _QUADRATIC, at_top=True, cost=0.8
    ),
    "patmat_np": Method(
        "Pat&Mat-NP", "workflow.methods.patmat_np", {"tau": 0.01, **_QUADRATIC}, cost=0.8
    ),
    "tfco": Method(
        "TFCO", "baselines.tfco", {"tau": 0.01, "dual_scale": 100.0}, "tensorflow", ("arrays",)
    ),
    "ap_perf": Method(
        "AP-Perf",
        "baselines.ap_perf",
        {"tau": 0.01, "ap_solver": "exact"},
        only=("arrays",),
        cost=1.2,
        as_in_paper={"ap_solver": "package"},
    ),
    "patmat_np_1e-3": Method(
        "Pat&Mat-NP (0.1%)",
        "workflow.methods.patmat_np",
        {"tau": 0.001, **_QUADRATIC},
        only=("documents",),
    ),
    "pretrained": Method(
        "Pretrained", "baselines.pretrained", framework="none", only=("imagenet",), seeded=False
    ),
    "random_forest": Method(
        "Random forest", "baselines.random_forest", framework="none", only=("sandbox_reports",)
    ),
}

#: The module that joins a framework to a kind of dataset.
ENGINES = {
    ("torch", "arrays"): "workflow.engines.torch_arrays",
    ("torch", "documents"): "workflow.engines.torch_documents",
    ("tensorflow", "arrays"): "workflow.engines.tensorflow_arrays",
}
