"""The tables, the figures and the report. Planning reads only this list."""

from dataclasses import dataclass
from typing import Any

SUFFIXES = {"tables": ("csv", "md", "tex"), "figures": ("pdf", "png", "csv"), "": ("html",)}


@dataclass(frozen=True)
class Output:
    module: str  # has `make(results: Results, stem: Path) -> None`, which writes every suffix
    folder: str  # a key of SUFFIXES
    needs: tuple[str, ...] = ()  # the kinds of entry that it reads; see figures/results.py
    per_dataset: bool = False  # one for each dataset, as <name>_<dataset>
    datasets: tuple[str, ...] = ()  # if any are named, it is made only from these
    methods: tuple[str, ...] = ()  # likewise
    publishable: bool = True
    title: str = ""  # in reports; its name, unless given
    caption: str = ""  # the docstring of its module, unless given
    folded: bool = False  # the report hides it until it is asked for


_FIGURE_5 = ("tracking", "trained_tracking")
_CLAIMED = ("dataset", "run", "timing", "batch_timing", *_FIGURE_5, "bias", "search")


def _table(module: str, title: str, *needs: str, **more: Any) -> Output:
    return Output(f"figures.tables.{module}", "tables", needs, title=title, **more)


def _plot(module: str, title: str, *needs: str, **more: Any) -> Output:
    return Output(f"figures.plots.{module}", "figures", needs, title=title, **more)


#: In the order in which the report shows them.
OUTPUTS = {
    "leads": _plot("leads", "Our differences beside the paper's", "run"),
    "claims": _table("claims", "Every claim", *_CLAIMED),
    "tpr_at_fpr": _table("tpr_at_fpr", "Accuracy at the top", "run"),
    "roc": _plot("roc", "ROC curves", "run", per_dataset=True),
    "top_negatives": _plot(
        "top_negatives",
        "The negatives that decide the top",
        "run",
        per_dataset=True,
        datasets=("fashion_mnist", "cifar100", "svhn"),
    ),
    "sweep": _table("sweep", "The sweep", "sweep"),
    "sweep_plot": _plot("sweep_plot", "The sweep, by its first setting", "sweep", per_dataset=True),
    "leaderboard": _table("leaderboard", "Leaderboard", "run", "timing", "search"),
    "leaderboard_chart": _plot("leaderboard_chart", "The leaderboard, run by run", "run", "search"),
    "search": _table("search", "The search for settings", "search"),
    "timing": _table("timing", "Time per epoch", "timing"),
    "timing_by_batch": _plot("timing_by_batch", "Time against the batch size", "batch_timing"),
    "threshold_tracking": _plot("threshold_tracking", "The delayed sample", *_FIGURE_5),
    "threshold_by_rate": _plot("threshold_by_rate", "The delayed sample by rate", "rate_tracking"),
    "bias_by_batch": _plot("bias_by_batch", "Larger batches", "bias"),
    "molecules": _plot(
        "molecules",
        "Molecules",
        "run",
        datasets=("3a4", "3a4_sample"),
        methods=("deeptoppush",),
        publishable=False,
    ),
    "quantile_bias": _plot("quantile_bias", "The bias of a sampled threshold"),
    "accuracy_vs_top": _plot("accuracy_vs_top", "Accuracy is not accuracy at the top"),
    "datasets": _table("datasets", "Datasets", "dataset"),
    "learning": _plot("learning", "Learning curves", "run", per_dataset=True, folded=True),
    "runs": _table("runs", "Every run", "run", folded=True),
    "report": Output("figures.report.page", "", (*_CLAIMED, "rate_tracking", "sweep")),
}
