"""The methods. Planning reads only this list; docs/extending.md shows how to add one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Method:
    label: str
    module: str  # or for a user's own, FILE.py:NAME
    settings: Mapping[str, Any] = field(default_factory=dict)  # its own, with their defaults
    #: "torch": it is a loss. "none": the module's `score(folder, settings)` gives the test scores.
    framework: str = "torch"
    only: tuple[str, ...] = ()  # the datasets, or kinds of dataset, that it is limited to
    at_top: bool = False  # whether it optimises the very top; otherwise `tau` is its target
    seeded: bool = True
    cost: float = 1.0  # of a step, against BaseLine's; only for estimating time
    as_in_paper: Mapping[str, Any] = field(default_factory=dict)  # for the paper's timing
    #: The values that a search may try for settings of its own. The preset's are tried too.
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    large_batch: int = 512  # of the half of its trials that take Adam
    fixed: tuple[str, ...] = ()  # the settings that its label names, which no config changes
    by_default: bool = True  # if False, it runs only where `methods` names it
    loss: str = ""  # its class, which is given the settings that it names; or else `make_loss`
    most_seeds: int | None = None  # if it is only a side check, and so gets fewer

    @property
    def is_own(self) -> bool:
        return ":" in self.module


_QUADRATIC = {"surrogate": "quadratic"}
_SURROGATES = {"surrogate": ("quadratic", "hinge")}

# fmt: off
METHODS = {
    "baseline": Method("BaseLine", "dtp.losses.cross_entropy", loss="BalancedCrossEntropy"),
    "deeptoppush": Method("DeepTopPush", "dtp.deeptoppush", _QUADRATIC, loss="DeepTopPush",
        grid=_SURROGATES, at_top=True, cost=0.8),
    "patmat_np": Method("Pat&Mat-NP", "dtp.losses.at_top", {"tau": 0.01, **_QUADRATIC},
        loss="PatMatNP", grid=_SURROGATES, cost=0.8),
    "tfco": Method("TFCO", "baselines.tfco", {"tau": 0.01, "dual_scale": 100.0}, loss="TFCO",
        grid={"dual_scale": (0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0)}, cost=1.2),
    "ap_perf": Method("AP-Perf", "baselines.ap_perf", {"tau": 0.01, "ap_solver": "exact"},
        grid={"tau": (1e-5, 1e-4, 1e-3, 0.01, 0.1, 0.5)}, only=("arrays",), cost=1.2,
        loss="APPerf", large_batch=32, as_in_paper={"ap_solver": "package"}),
    "patmat_np_1e-3": Method("Pat&Mat-NP (0.1%)", "dtp.losses.at_top",
        {"tau": 0.001, **_QUADRATIC}, loss="PatMatNP", fixed=("tau",), only=("documents",)),
    "pretrained": Method("Pretrained", "baselines.pretrained",
        framework="none", only=("imagenet",), seeded=False),
    "random_forest": Method("Random forest", "baselines.random_forest",
        framework="none", only=("sandbox_reports",)),
    "patmat_np_smooth": Method("Pat&Mat-NP (smooth)", "baselines.patmat_np_smooth",
        {"tau": 0.01, "theta": 0.1, "surrogate": "hinge"}, loss="SmoothPatMatNP",
        grid={"theta": (1e-5, 1e-4, 1e-3, 0.01, 0.1, 1.0, 10.0)}, by_default=False),
    "ico": Method("ICO", "baselines.ico", {"tau": 0.01, "sharpness": 1.0}, loss="ICO",
        grid={"sharpness": (1e-3, 0.01, 0.1, 1.0, 10.0, 100.0)}, by_default=False, cost=1.6),
    "sopa": Method("SOPA", "baselines.sopa", {"beta": 0.2}, loss="SOPA",
        grid={"beta": (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)}, by_default=False),
    "sopa_s": Method("SOPA-s", "baselines.sopa", {"temperature": 1.0}, loss="SoftSOPA",
        grid={"temperature": (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)}, by_default=False),
    "gradient_boosting": Method("Gradient boosting", "baselines.gradient_boosting",
        framework="none", only=("arrays",), by_default=False),
    "tfco_authors": Method("TFCO (authors' settings)", "baselines.tfco",
        {"tau": 0.01, "dual_scale": 1.0, "penalty": 0.0}, fixed=("dual_scale", "penalty"),
        loss="TFCO", by_default=False, cost=1.2, most_seeds=5),
    "weighted_baseline": Method("Weighted cross-entropy", "dtp.losses.cross_entropy",
        {"negative_weight": 10.0}, loss="BalancedCrossEntropy", by_default=False,
        grid={"negative_weight": (1.0, 3.0, 10.0, 30.0, 100.0, 300.0)}),
}
# fmt: on
